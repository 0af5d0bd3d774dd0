"""The cohorts that a study can name: two in the package, and OgBench's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from omicsbench.datasets.files import BuiltInFiles
from omicsbench.datasets.ogbench import processed
from omicsbench.datasets.ogbench.cohorts import CITATION, OGBENCH_COHORTS


@dataclass(frozen=True)
class Dataset:
    shape: tuple[int, int]  # patients and genes
    classes: tuple[str, ...]
    source: str
    licence: str
    citation: str
    # These two take the cohort's key `as_published`. A simulated cohort has no files.
    files: Callable[[bool], BuiltInFiles] | None = None
    is_at_hand: Callable[[bool], bool] = lambda as_published: True
    species: int | None = None  # if it is not human


def _leukemia(as_published: bool) -> BuiltInFiles:
    folder = Path(__file__).with_name("leukemia")
    data, samples = folder / "expression.csv.gz", folder / "samples.csv"
    return BuiltInFiles({"data": data, "samples": samples, "label": "subtype"})


def _from_paper(name: str) -> Dataset:
    facts = OGBENCH_COHORTS[name]
    return Dataset(
        facts.shape,
        facts.classes,
        f"OgBench's processed files of {facts.source}.",
        facts.licence,
        f"{facts.citation}; {CITATION}",
        partial(processed.cohort_files, name),
        partial(processed.is_at_hand, name),
        facts.species,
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
