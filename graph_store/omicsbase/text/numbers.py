"""Turns cells into numbers, with one decimal mark for the whole file."""

import re
from pathlib import Path

import numpy as np

from omicsbase.errors import InputError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})

_MISSING_AS_WRITTEN = MISSING | {word.upper() for word in MISSING}
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_COULD_BE_THOUSANDS_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")


def parse_number(cell: str) -> float | None:
    """The cell's value with either decimal mark, NaN if it is missing, None if it is text."""
    text = cell.strip()
    if text.casefold() in MISSING:
        return np.nan
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def number_text(value: float) -> str:
    """As a person would have typed it: 7 for 7.0, and nothing for a missing value."""
    return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")


class NumberReader:
    """Reads a file's numbers row by row. `finish` then checks that its marks were decimal."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_comma: str | None = None
        self._has_point = False
        self._comma_is_decimal = False
        self._point_is_decimal = False
        # Where numbers such as 4.588 stand with whole ones such as 999. A column of ids or a
        # clinical row does so in one direction only; counts do in both.
        self._first_point_among_hundreds: str | None = None
        self._columns_with_points: set[int] = set()
        self._columns_with_hundreds: set[int] = set()

    def read(self, cells: list[str], line: int, columns: list[str]) -> tuple[np.ndarray, list[int]]:
        """The values, and the positions of the cells that hold words instead."""
        joined, words = "".join(cells), []
        try:
            if "_" in joined:  # which Python would take for a digit separator
                raise ValueError
            values = np.array(["nan" if c in _MISSING_AS_WRITTEN else c for c in cells], np.float64)
            self._has_point |= "." in joined
        except ValueError:
            parsed = [self._read_cell(cells, line, columns, i) for i in range(len(cells))]
            words = [position for position, value in enumerate(parsed) if value is None]
            values = np.array(parsed, np.float64)
        if not self._point_is_decimal:
            self._watch_points(cells, values, line, columns, "." in joined)
        return values, words

    def finish(self) -> None:
        if self._first_comma and (self._has_point or not self._comma_is_decimal):
            raise InputError(
                f"{self._first_comma} may hold a decimal comma or a thousands separator; "
                "save the numbers with decimal points and no separators"
            )
        mixed = self._columns_with_points & self._columns_with_hundreds
        if self._first_point_among_hundreds and mixed and not self._point_is_decimal:
            raise InputError(
                f"{self._first_point_among_hundreds} may hold a decimal point or a thousands "
                "separator; save the numbers without separators"
            )

    def _watch_points(
        self, cells: list[str], values: np.ndarray, line: int, columns: list[str], has_point: bool
    ) -> None:
        numbers = np.flatnonzero(np.isfinite(values)).tolist() if has_point else []
        points = [position for position in numbers if "." in cells[position]]
        if not all(_COULD_BE_THOUSANDS_POINT.fullmatch(cells[p].strip()) for p in points):
            self._point_is_decimal = True
            return
        hundreds = set(np.flatnonzero((values >= 100) & (values < 1000)).tolist()) - set(points)
        self._columns_with_points.update(points)
        self._columns_with_hundreds |= hundreds
        if points and (hundreds or len(cells) == 1) and not self._first_point_among_hundreds:
            self._first_point_among_hundreds = self._describe(cells, line, columns, points[0])

    def _read_cell(
        self, cells: list[str], line: int, columns: list[str], position: int
    ) -> float | None:
        cell = cells[position]
        if (value := parse_number(cell)) is None:
            return None
        self._has_point |= "." in cell
        if "," in cell and not self._comma_is_decimal:
            self._first_comma = self._first_comma or self._describe(cells, line, columns, position)
            self._comma_is_decimal = not _COULD_BE_THOUSANDS.fullmatch(cell.strip())
        return value

    def _describe(self, cells: list[str], line: int, columns: list[str], position: int) -> str:
        column, cell = columns[position][:40], cells[position][:40]
        return f"{self._path}, line {line}, column {column!r}: {cell!r}"
