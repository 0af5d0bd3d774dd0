"""The cohorts that ship in the package."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.files import read_cohort
from omicsbench.cohorts.planted import planted


@dataclass(frozen=True)
class BuiltIn:
    load: Callable[[], Cohort]
    source: str
    has_true_graph: bool = False


def _leukemia() -> Cohort:
    folder = Path(__file__).with_name("leukemia")
    return read_cohort(folder / "expression.csv.gz", folder / "samples.csv", label="subtype")


BUILT_IN = {
    "leukemia": BuiltIn(
        _leukemia,
        "Adult B-cell acute lymphoblastic leukemia, from Chiaretti et al., Blood 103(7), 2004, "
        "through Bioconductor's ALL package (Artistic-2.0).",
    ),
    "planted": BuiltIn(
        planted,
        "A simulated positive control: the label shows only in how neighbours on true_graph vary "
        "together.",
        has_true_graph=True,
    ),
}
