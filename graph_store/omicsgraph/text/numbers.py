"""Turns cells into numbers, with one decimal mark for the whole file."""

import re
from pathlib import Path

import numpy as np

from omicsgraph.errors import InputError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})

_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse_number(cell: str) -> float | None:
    """The cell's value with either decimal mark, NaN if it is missing, None if it is text."""
    text = cell.strip()
    if text.casefold() in MISSING:
        return np.nan
    try:
        return None if "_" in text else float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


class NumberReader:
    """Reads a file's numbers row by row. `finish` then checks that its commas were decimal."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first_comma: str | None = None
        self._has_point = False
        self._comma_is_decimal = False

    def read(self, cells: list[str], line: int, columns: list[str]) -> np.ndarray:
        joined = "".join(cells)
        self._has_point |= "." in joined
        try:
            if "_" in joined:  # which Python would take for a digit separator
                raise ValueError
            values = np.array(cells, dtype=np.float64)
        except ValueError:
            values = np.array([self._read_cell(cells, line, columns, i) for i in range(len(cells))])
        if np.isinf(values).any():
            where = self._describe(cells, line, columns, int(np.isinf(values).argmax()))
            raise InputError(f"{where} is infinite; was a zero logged? Leave the cell blank")
        return values

    def finish(self) -> None:
        if self._first_comma and (self._has_point or not self._comma_is_decimal):
            raise InputError(
                f"{self._first_comma} may hold a decimal comma or a thousands separator; "
                "save the numbers with decimal points and no separators"
            )

    def _read_cell(self, cells: list[str], line: int, columns: list[str], position: int) -> float:
        cell = cells[position]
        value = parse_number(cell)
        if value is None:
            raise InputError(f"{self._describe(cells, line, columns, position)} is not a number")
        if "," in cell and not self._comma_is_decimal:
            self._first_comma = self._first_comma or self._describe(cells, line, columns, position)
            self._comma_is_decimal = not _COULD_BE_THOUSANDS.fullmatch(cell.strip())
        return value

    def _describe(self, cells: list[str], line: int, columns: list[str], position: int) -> str:
        column, cell = columns[position][:40], cells[position][:40]
        return f"{self._path}, line {line}, column {column!r}: {cell!r}"
