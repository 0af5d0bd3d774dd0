"""The cells of a data file, before it is known which of them are measurements."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from omicsbase.errors import InputError, suggest
from omicsbase.text.numbers import number_text, parse_number

Columns = dict[str, list[str]]  # a table of text, by heading
Side = Literal["rows", "columns"]

# Words that stand for a measurement: separated thousands, and values past a detection limit.
_FAILED_NUMBER = re.compile(
    r"[+-]?\d{1,3}([,.'\s]\d{3})+([.,]\d+)?|[<>]\s*[lu]?lo[dq]|bdl|blq", re.IGNORECASE
)
_BOUND = re.compile(r"[<>]\s*\d[\d.,]*")
_NO_HEADING = re.compile(r"|index|level_0|row\.?names|unnamed: 0|\.\.\.1|x", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RawTable:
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
        """Whether the column is meant as text, and not as numbers of which some are unreadable."""
        if not (words := self.words(column).values()):
            return False
        numbers = int(np.isfinite(self.values[:, column]).sum())
        # Bounds alone are categories, such as <50 and >50.
        meant = (
            _FAILED_NUMBER.fullmatch(word) or (numbers and _BOUND.fullmatch(word)) for word in words
        )
        return len(words) >= numbers and not all(meant)

    def first_word(self, columns: Iterable[int]) -> str | None:
        """The complaint about the first cell of these columns that is no number."""
        for column in sorted(self.written.keys() & set(columns)):
            for row, word in self.words(column).items():
                return f"{self.place(row, column)}: {word[:40]!r} is not a number"
        return None

    def position(self, name: str) -> int:
        return find_heading(name, self.header, self.origin)

    def select(self, columns: Sequence[int]) -> "RawTable":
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

    def select_rows(self, rows: Sequence[int]) -> "RawTable":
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

    def noting(self, *notes: str) -> "RawTable":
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


def is_row_numbers(heading: str, cells: Sequence[str]) -> bool:
    """Whether pandas or R may have added the column, perhaps before a sort or a filter."""
    if not _NO_HEADING.fullmatch(heading):
        return False
    filled = [cell for cell in cells if cell]
    return all(re.fullmatch(r"0|[1-9]\d{0,8}", n) and int(n) <= 2 * len(cells) for n in filled)


def is_counter(cells: Sequence[str]) -> bool:
    """Whether the cells only number the rows, from 0 or from 1."""
    return cells[0] in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(cells, int(cells[0]))
    )
