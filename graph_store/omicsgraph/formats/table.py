"""The cells of a data file, before it is known which of them are measurements."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from omicsgraph.errors import InputError, suggest
from omicsgraph.text.numbers import number_text, parse_number

Columns = dict[str, list[str]]  # a table of text, by heading
Side = Literal["rows", "columns"]


@dataclass(frozen=True, eq=False)
class Table:
    origin: str
    header: list[str]
    values: np.ndarray  # float64 [rows, columns], NaN where missing or a word
    # By column and then row: every word, and the cells that may be ids, as they were written.
    written: dict[int, dict[int, str]]
    place: Callable[[int, int], str]  # where a row and column are in the file

    # What the format itself says.
    features: Side | None = None
    scale: Literal["counts", "intensities"] | None = None
    samples: Columns | None = None  # the first column names them as the table does
    gene_ids: dict[str, str] = field(default_factory=dict)  # further ids, for networks
    ordered: bool = False  # whether a table without ids may be matched by its order
    notes: tuple[str, ...] = ()

    def cells(self, column: int) -> list[str]:
        written, values = self.written.get(column, {}), self.values[:, column]
        return [
            written[row] if row in written else number_text(values[row])
            for row in range(len(values))
        ]

    def words(self, column: int) -> dict[int, str]:
        """The cells that are neither numbers nor missing, by row."""
        written = self.written.get(column, {})
        return {row: cell for row, cell in written.items() if parse_number(cell) is None}

    def is_text(self, column: int) -> bool:
        words = len(self.words(column))
        return bool(words) and words >= int(np.isfinite(self.values[:, column]).sum())

    def position(self, name: str) -> int:
        return find_heading(name, self.header, self.origin)

    def select(self, columns: Sequence[int]) -> "Table":
        place = self.place
        return replace(
            self,
            header=[self.header[column] for column in columns],
            values=self.values[:, list(columns)],
            written={
                new: self.written[old] for new, old in enumerate(columns) if old in self.written
            },
            place=lambda row, column: place(row, columns[column]),
        )

    def select_rows(self, rows: Sequence[int]) -> "Table":
        place, moved = self.place, {old: new for new, old in enumerate(rows)}
        return replace(
            self,
            values=self.values[list(rows)],
            written={
                column: {moved[row]: cell for row, cell in cells.items() if row in moved}
                for column, cells in self.written.items()
            },
            place=lambda row, column: place(rows[row], column),
        )

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))


def matching_headings(name: str, headings: Iterable[str]) -> list[int]:
    """The exact matches or, without any, those that differ in case and spaces."""
    listed = list(headings)
    exact = [position for position, heading in enumerate(listed) if heading == name]
    return exact or [n for n, heading in enumerate(listed) if folded(heading) == folded(name)]


def find_heading(name: str, headings: Sequence[str], origin: str) -> int:
    found = matching_headings(name, headings)
    if len(found) > 1:
        raise InputError(f"{origin} repeats the column {name!r}; keep one, or rename the others")
    if not found:
        raise InputError(f"{origin} has no column {name!r}; {suggest(name, headings)}")
    return found[0]


def folded(name: str) -> str:
    return " ".join(name.casefold().split())


def is_counter(cells: Sequence[str]) -> bool:
    """Whether the cells only number the rows, from 0 or from 1."""
    return cells[0] in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(cells, int(cells[0]))
    )
