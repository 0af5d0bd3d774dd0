"""The cohorts that a study can name: two in the package, and OgBench's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.files import read_cohort
from omicsbench.cohorts.planted import planted
from omicsbench.cohorts.spec import CohortFiles
from omicsbench.paper import processed
from omicsbench.paper.cohorts import CITATION, COHORTS


@dataclass(frozen=True)
class BuiltIn:
    patients: int
    genes: int
    classes: tuple[str, ...]
    source: str
    licence: str
    citation: str
    files: Callable[[], dict[str, Any]] | None  # None for the simulated cohort
    is_at_hand: Callable[[], bool] = lambda: True
    caveats: tuple[str, ...] = ()

    def load(self, **keys: Any) -> Cohort:
        """`keys` are those of a cohort from files, such as `id_map`."""
        if self.files is None:
            return planted()
        spec = CohortFiles.model_validate(self.files()).model_copy(update=keys)
        cohort = read_cohort(spec, classes=None if spec.classes else self.classes)
        return replace(cohort, notes=(*cohort.notes, *self.caveats))


def _leukemia() -> dict[str, Any]:
    folder = Path(__file__).with_name("leukemia")
    data, samples = folder / "expression.csv.gz", folder / "samples.csv"
    return {"data": data, "samples": samples, "label": "subtype"}


def _from_paper(name: str) -> BuiltIn:
    facts = COHORTS[name]
    caveat = f"In OgBench's files, {facts.adjusted} with all patients in view, held-out ones too."
    return BuiltIn(
        facts.patients,
        facts.genes,
        facts.classes,
        f"OgBench's processed files of {facts.source}.",
        facts.licence,
        f"{facts.citation}; {CITATION}",
        partial(processed.cohort_keys, name),
        partial(processed.is_at_hand, name),
        (caveat,) if facts.adjusted else (),
    )


BUILT_IN = {
    "leukemia": BuiltIn(
        79,
        12_625,
        ("BCR/ABL", "NEG"),
        "Adult B-cell acute lymphoblastic leukemia, through Bioconductor's ALL package.",
        "Artistic-2.0",
        "Chiaretti et al., Blood 103(7), 2004",
        _leukemia,
    ),
    "planted": BuiltIn(
        240,
        120,
        ("coupled", "independent"),
        "A simulated positive control: the label shows only in how neighbours on true_graph vary "
        "together.",
        "MIT",
        "omicsbench",
        None,
    ),
    **{name: _from_paper(name) for name in COHORTS},
}
