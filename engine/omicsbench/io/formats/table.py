"""A data file's cells, before it is known which of them are measurements."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, suggest
from omicsbase.text.numbers import NumberStyle

Side = Literal["rows", "columns"]

# Words that stand for a measurement: separated thousands, and values past a detection limit.
_FAILED_NUMBER = re.compile(
    r"[+-]?\d{1,3}([,.'\s]\d{3})+([.,]\d+)?|[<>]\s*[lu]?lo[dq]|bdl|blq", re.IGNORECASE
)
# What programs call a column that had no heading.
INDEX_HEADING = r"|index|__index_level_0__|row\.?names|unnamed: 0|\.\.\.1"
_NO_HEADING = re.compile(rf"{INDEX_HEADING}|level_0|x", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RawTable:
    origin: str
    frame: pd.DataFrame  # its headings are text, and may repeat
    style: NumberStyle = field(default_factory=NumberStyle)

    # What the format itself says.
    features: Side | None = None
    scale: Literal["counts", "intensities"] | None = None
    samples: pd.DataFrame | None = None  # of text; the first column names them as the table does
    gene_ids: dict[str, str] = field(default_factory=dict)  # further ids, for networks
    ordered: bool = False  # whether a table without ids may be matched by its order
    notes: tuple[str, ...] = ()

    @cached_property
    def header(self) -> list[str]:
        return self.frame.columns.tolist()

    @cached_property
    def text(self) -> set[int]:
        """The columns that are meant as text, and not as numbers of which some are unreadable."""
        return {column for column in self._unparsed if self._is_text(column)}

    @cached_property
    def _unparsed(self) -> set[int]:
        return {c for c, dtype in enumerate(self.frame.dtypes) if dtype.kind not in "iuf"}

    def cells(self, column: int) -> list[str]:
        return as_cells(self.frame.iloc[:, column])

    def numbers(self, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """[rows, columns]: the values, NaN where missing or a word; and where the words are."""
        unparsed = np.array([column in self._unparsed for column in columns], bool)
        values = np.empty((len(self.frame), len(columns)), order="F")
        is_word, positions = np.zeros_like(values, bool), np.array(columns, int)
        values[:, ~unparsed] = self.frame.iloc[:, positions[~unparsed]].to_numpy(
            float, na_value=np.nan
        )
        parsed = np.frompyfunc(self._parse, 1, 1)(
            self.frame.iloc[:, positions[unparsed]].to_numpy()
        )
        values[:, unparsed], is_word[:, unparsed] = parsed, np.equal(parsed, np.array(None))
        for marker in map(NumberStyle().parse, self.style.missing - NumberStyle().missing):
            values[values == marker] = np.nan
        return values, is_word

    def measurements(self, columns: Sequence[int], samples: Sequence[str]) -> np.ndarray:
        """As `numbers`, for columns that may hold no word and no infinity. `samples` name rows."""
        values, is_word = self.numbers(columns)
        for row, n in np.argwhere(is_word | np.isinf(values))[:1]:
            cell, heading = self.cells(columns[n])[row], self.header[columns[n]]
            raise InputError(
                f"{self.origin}, sample {samples[row][:60]!r}, feature {heading[:40]!r}: "
                f"{cell[:40]!r} is {'not a number' if is_word[row, n] else 'infinite'}; if it "
                "means no value, list it under missing, and if it has separators, set decimal"
            )
        return values

    def position(self, name: str) -> int:
        return find_heading(name, self.header, self.origin)

    def named(self, *names: str | None) -> list[int]:
        return [column for name in names if name for column in matching_headings(name, self.header)]

    def select(self, columns: Sequence[int]) -> "RawTable":
        is_all = len(columns) == len(self.header)
        return self if is_all else replace(self, frame=self.frame.iloc[:, list(columns)])

    def take(self, rows: Sequence[int]) -> "RawTable":
        is_all = len(rows) == len(self.frame)
        return self if is_all else replace(self, frame=self.frame.iloc[list(rows)])

    def noting(self, *notes: str) -> "RawTable":
        return replace(self, notes=(*self.notes, *notes))

    def _parse(self, cell: object) -> float | None:
        if isinstance(cell, float):
            return cell
        return np.nan if cell is None or cell is pd.NA else self.style.parse(str(cell))

    def _is_text(self, column: int) -> bool:
        cells = self.frame.iloc[:, column].tolist()
        parsed = [*map(self._parse, cells)]
        words = [str(cell) for cell, value in zip(cells, parsed, strict=True) if value is None]
        numbers = [value for value in parsed if value is not None and np.isfinite(value)]
        # One word among measurements, however often, marks the missing ones.
        is_marker = len(set(words)) == 1 and any(value % 1 for value in numbers)
        failed = all(_FAILED_NUMBER.fullmatch(word.strip()) for word in words)
        return len(words) >= len(numbers) and not (is_marker or failed)


def as_cells(column: pd.Series) -> list[str]:
    """As a person would have typed them: 7 for 7.0, and nothing for a missing value."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if blank else _typed(cell) for cell, blank in cells]


def _typed(cell: object) -> str:
    if isinstance(cell, bytes):  # as some writers of parquet store text
        cell = cell.decode(errors="replace")
    return repr(cell).removesuffix(".0") if type(cell) is float else str(cell).strip()


def matching_headings(name: str, headings: Iterable[str]) -> list[int]:
    """The exact matches or, without any, those that differ in case and spaces."""
    listed, wanted = list(headings), folded(name)
    exact = [position for position, heading in enumerate(listed) if heading == name]
    return exact or [n for n, heading in enumerate(listed) if folded(heading) == wanted]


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
    numbers = (n.isdecimal() and str(int(n)) == n and int(n) <= 2 * len(cells) for n in cells if n)
    return bool(_NO_HEADING.fullmatch(heading)) and all(numbers)


def is_counter(cells: Sequence[str]) -> bool:
    """Whether the cells only number the rows, from 0 or from 1."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))
