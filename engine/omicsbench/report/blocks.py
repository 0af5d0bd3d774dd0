"""What a page of the report is made of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from omicsbench.core.arms import REAL
from omicsbench.core.metrics import METRICS, Metric
from omicsbench.report.figure import Figure
from omicsbench.report.phrasing import SMALLEST_P
from omicsbench.report.sentences import Statement, amount, arm_names, number
from omicsbench.results.manifest import CohortFacts, Keys, Manifest, StoredStudy
from omicsbench.results.results import StoredResults

_MOST_ROWS = 400  # of a table on the page; the rest is only in its file
_MOST_ROWS_WITH_MENUS = 5000  # of an unfolded table whose menus narrow it down
_ONE_DECIMAL_FROM = 10  # smaller numbers show three decimals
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
    "edge_share": "Edges seen",
    "flagged_trials": "Flagged",
    "baseline": "Best graph-free",
    "vs_baseline": "Against it",
    "brier": "Brier score",
    "symbol": "Gene",
    "listed": "In the list",
    "fdr": "FDR",
    "genes_found": "Genes",
    "null_recurrence": "Null",
    "passes_null": "Passes",
    "other_symbol": "With",
    "collection": "Gene sets",
    "gene_sets": "Sets",
    "voting_auroc": "Voting AUROC",
    "degree_auroc": "Null: degree",
    "null_edges_inside": "Null: rewired",
    "enrichment": "Ratio",
}


class Menu(NamedTuple):
    """It keeps the rows that have the chosen option in any of its columns."""

    heading: str
    columns: list[int]
    options: list[str]


class Cell(NamedTuple):
    text: str
    value: Any  # for sorting and export


@dataclass(frozen=True, eq=False)
class HtmlTable:
    name: str
    data: pd.DataFrame
    shown: str  # columns of `data`, between spaces
    filters: tuple[str, ...] = ()  # each has one or more columns, between spaces
    folded: bool = False
    headings: dict[str, str] = field(default_factory=dict)  # in place of the usual ones
    rest_in: str = ""  # where the rows are that a page has no room for, if not among the analyses

    @property
    def columns(self) -> dict[str, str]:
        return {name: self.headings.get(name) or _heading(name) for name in self.shown.split()}

    @property
    def hidden_rows(self) -> int:
        most = _MOST_ROWS_WITH_MENUS if self.filters and not self.folded else _MOST_ROWS
        return max(len(self.data) - most, 0)

    def menus(self) -> list[Menu]:
        menus = []
        for names in self.filters:
            columns = names.split()
            values = self.data[columns].to_numpy().ravel()
            options = sorted({str(value) for value in values})
            if len(options) > 1:
                places = [list(self.columns).index(column) for column in columns]
                menus.append(Menu(self.columns[columns[0]], places, options))
        return menus

    def is_numeric(self, column: str) -> bool:
        return self.data[column].dtype.kind in "iuf"

    def rows(self) -> list[list[Cell]]:
        shown = self.data[: len(self.data) - self.hidden_rows]
        records = shown[list(self.columns)].to_dict("records")
        return [[_cell(column, value) for column, value in row.items()] for row in records]


class Section:
    """It starts with its conclusion, as `statements` or as `text`, and ends with `how` to read it.

    `folded` are further statements, and `key` is for links to it.
    """

    def __init__(
        self,
        title: str,
        text: str,
        *parts: Figure | HtmlTable | None,
        statements: Sequence[Statement] = (),
        folded: Sequence[Statement] = (),
        how: str = "",
        key: str = "",
    ) -> None:
        self.title = title
        self.text = text
        self.how = how
        self.key = key
        self.statements = statements
        self.folded = folded
        self.figures = [part for part in parts if isinstance(part, Figure)]
        self.tables = [part for part in parts if isinstance(part, HtmlTable)]


@dataclass(frozen=True, eq=False)
class CohortView:
    """One cohort's rows of the results."""

    results: StoredResults
    name: str

    @property
    def manifest(self) -> Manifest:
        return self.results.typed_manifest

    @cached_property
    def keys(self) -> Keys:
        """Its entry in the study."""
        return self.study.cohort(self.name).model_dump()

    @cached_property
    def arms(self) -> list[str]:
        """The names of the real ones: the recommended first, and then by their scores."""
        board = self["leaderboard"]
        recommended = arm_names(self["recommendations"].dropna(subset="model"))
        by_score = arm_names(board[board["control"] == REAL])
        return list(dict.fromkeys(recommended + by_score))

    def by_arm(self, table: str) -> pd.DataFrame:
        """The rows of the real arms, in the order of `arms`, with their names under `arm`."""
        rows = self[table]
        if "control" in rows:
            rows = rows[rows["control"] == REAL]
        place = {arm: position for position, arm in enumerate(self.arms)}
        named = rows.assign(arm=arm_names(rows)).drop(columns=["cohort", "model", "graph"])
        return named.sort_values("arm", key=lambda arms: arms.map(place), kind="stable")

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
    return Cell(_float_text(column, value), float(f"{value:.6g}"))


def _float_text(column: str, value: float) -> str:
    if column in METRICS and METRICS[column].has_unit:
        return amount(value)
    is_p = column in ("p", "fdr") or column.startswith("p_")
    if is_p and value < SMALLEST_P:
        return f"<{SMALLEST_P}"
    return number(value, ".1f" if abs(value) >= _ONE_DECIMAL_FROM else ".3f")


def with_interval(column: str) -> str:
    return f"{column} {column}_low {column}_high"


def _heading(column: str) -> str:
    if column in METRICS:
        return METRICS[column].heading
    if column.endswith("_low"):
        return "95% from"
    if column.endswith("_high"):
        return "to"
    if column in _HEADINGS:
        return _HEADINGS[column]
    return re.sub("^vs_", "against ", column).replace("_", " ").capitalize()
