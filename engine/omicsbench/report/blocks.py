"""What a page of the report is made of."""

import re
from dataclasses import dataclass, field
from itertools import starmap
from typing import Any, NamedTuple

import pandas as pd

from omicsbench.core.metrics import METRICS, Metric
from omicsbench.report.sentences import number
from omicsbench.report.vega import Spec
from omicsbench.results.manifest import CohortFacts, StoredStudy
from omicsbench.results.results import Results

_MOST_ROWS = 400
_HEADINGS = {
    "p": "p",
    "part": "Test part",
    "label": "Class",
    "view": "By",
    "difference": "Ahead by",
    "degree": "Mean degree",
    "selected": "Share of splits",
    "p_holm": "p, Holm",
    "seed_sd": "SD of seeds",
    "smallest_detectable": "Detectable",
    "upper_bound": "At most",
    "patients_needed": "Patients",
    "flagged_trials": "Flagged",
    "baseline": "Best graph-free",
    "vs_baseline": "Against it",
    "brier": "Brier score",
    "null_importance": "Null",
    "null_recurrence": "Null",
    "passes_null": "Passes",
    "other_gene": "With",
    "collection": "Gene sets",
    "gene_sets": "Sets",
    "voting_auroc": "Voting AUROC",
    "degree_auroc": "Null: degree",
    "null_edges_inside": "Null: rewired",
    "enrichment": "Ratio",
}


class Figure(NamedTuple):
    name: str
    caption: str
    spec: Spec


class Cell(NamedTuple):
    text: str
    value: Any  # for sorting and export


@dataclass(frozen=True, eq=False)
class HtmlTable:
    name: str
    data: pd.DataFrame
    shown: str  # columns of `data`, between spaces
    filters: tuple[str, ...] = ()
    folded: bool = False
    headings: dict[str, str] = field(default_factory=dict)  # in place of the usual ones
    rest_in: str = ""  # where the rows are that a page has no room for, if not among the analyses

    @property
    def columns(self) -> dict[str, str]:
        return {one: self.headings.get(one) or _heading(one) for one in self.shown.split()}

    @property
    def hidden_rows(self) -> int:
        return 0 if self.filters and not self.folded else max(len(self.data) - _MOST_ROWS, 0)

    def is_numeric(self, column: str) -> bool:
        return self.data[column].dtype.kind in "iuf"

    def rows(self) -> list[list[Cell]]:
        shown = self.data[: len(self.data) - self.hidden_rows]
        return [[*starmap(_cell, row.items())] for row in shown[[*self.columns]].to_dict("records")]


class Section:
    def __init__(self, title: str, text: str, *parts: Figure | HtmlTable) -> None:
        self.title, self.text = title, text
        self.figures = [part for part in parts if isinstance(part, Figure)]
        self.tables = [part for part in parts if isinstance(part, HtmlTable)]


@dataclass(frozen=True, eq=False)
class CohortView:
    """One cohort's rows of the results."""

    results: Results
    name: str

    @property
    def facts(self) -> CohortFacts:
        return self.results.typed_manifest.cohorts[self.name]

    @property
    def study(self) -> StoredStudy:
        return self.results.typed_manifest.study

    @property
    def metric(self) -> Metric:
        return self.facts.task.metric

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Empty where the study gave no such analysis."""
        whole = self.results.analyses.get(table, getattr(self.results, table, None))
        return pd.DataFrame() if whole is None else whole[whole["cohort"] == self.name]


def _cell(column: str, value: Any) -> Cell:
    if isinstance(value, bool):
        return Cell("yes" if value else "no", None)
    if isinstance(value, int):
        return Cell(f"{value:,}", value)
    if pd.isna(value):
        return Cell("", None)
    if column == "patients_needed":
        return Cell(f"{value:,.0f}", value)
    if not isinstance(value, float):
        return Cell(str(value), None)
    is_tiny_p = (column in ("p", "fdr") or column.startswith("p_")) and value < 0.001
    text = "<0.001" if is_tiny_p else number(value, ".1f" if abs(value) >= 10 else ".3f")
    return Cell(text, float(f"{value:.6g}"))


def with_interval(column: str) -> str:
    return f"{column} {column}_low {column}_high"


def _heading(column: str) -> str:
    if column in METRICS:
        return METRICS[column].heading
    if column.endswith(("_low", "_high")):
        return "95% from" if column.endswith("_low") else "to"
    return (
        _HEADINGS.get(column) or re.sub("^vs_", "against ", column).replace("_", " ").capitalize()
    )
