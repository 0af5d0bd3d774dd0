"""The cohorts that a study can name: two in the package, and OgBench's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from omicsbench.datasets.ogbench import processed
from omicsbench.datasets.ogbench.cohorts import CITATION, OGBENCH_COHORTS


@dataclass(frozen=True)
class Dataset:
    shape: tuple[int, int]  # patients and genes
    classes: tuple[str, ...]
    source: str
    licence: str
    citation: str
    keys: Callable[[], dict[str, Any]] | None = None  # as from files; None if simulated
    is_at_hand: Callable[[], bool] = lambda: True
    caveats: tuple[str, ...] = ()


def _leukemia() -> dict[str, Any]:
    folder = Path(__file__).with_name("leukemia")
    data, samples = folder / "expression.csv.gz", folder / "samples.csv"
    return {"data": data, "samples": samples, "label": "subtype"}


def _from_paper(name: str) -> Dataset:
    facts = OGBENCH_COHORTS[name]
    caveat = f"In OgBench's files, {facts.adjusted} with all patients in view, held-out ones too."
    return Dataset(
        facts.shape,
        facts.classes,
        f"OgBench's processed files of {facts.source}.",
        facts.licence,
        f"{facts.citation}; {CITATION}",
        partial(processed.cohort_keys, name),
        partial(processed.is_at_hand, name),
        (caveat,) if facts.adjusted else (),
    )


DATASETS = {
    "leukemia": Dataset(
        (79, 12_625),
        ("BCR/ABL", "NEG"),
        "Adult B-cell acute lymphoblastic leukemia, through Bioconductor's ALL package.",
        "Artistic-2.0",
        "Chiaretti et al., Blood 103(7), 2004",
        _leukemia,
    ),
    "planted": Dataset(
        (240, 120),
        ("coupled", "independent"),
        "A simulated positive control: the label shows only in how neighbours on true_graph vary "
        "together.",
        "MIT",
        "omicsbench",
    ),
    **{name: _from_paper(name) for name in OGBENCH_COHORTS},
}
