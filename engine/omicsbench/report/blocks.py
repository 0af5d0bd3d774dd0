"""What a page of the report is made of."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from omicsbench.report.sentences import number
from omicsbench.report.vega import Spec
from omicsbench.results.results import Results

_MOST_ROWS = 400


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    spec: Spec


class Cell(NamedTuple):
    text: str
    value: Any  # for sorting and export


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    data: pd.DataFrame
    columns: dict[str, str]  # headings, by column
    filters: tuple[str, ...] = ()
    folded: bool = False

    @property
    def hidden_rows(self) -> int:
        return 0 if self.filters and not self.folded else max(len(self.data) - _MOST_ROWS, 0)

    def is_numeric(self, column: str) -> bool:
        return self.data[column].dtype.kind in "iuf"

    def rows(self) -> list[list[Cell]]:
        shown = self.data[: len(self.data) - self.hidden_rows]
        return [[_cell(key, row[key]) for key in self.columns] for row in shown.to_dict("records")]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class CohortView:
    """One cohort's rows of the results."""

    results: Results
    name: str

    @property
    def facts(self) -> dict[str, Any]:
        return self.results.manifest["cohorts"][self.name]

    @property
    def study(self) -> dict[str, Any]:
        return self.results.manifest["study"]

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
    if not isinstance(value, float):
        return Cell(str(value), None)
    is_p = column == "p" or column.startswith("p_")
    text = (
        "<0.001" if is_p and value < 0.001 else number(value, ".1f" if abs(value) >= 10 else ".3f")
    )
    return Cell(text, float(f"{value:.6g}"))
