"""How a file writes its numbers."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from omicsbase.errors import InputError

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
BOOLEANS = {"true": 1.0, "false": 0.0}

_WITH_MARK = re.compile(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?")
_IN_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s]\d{3})+([.,]\d+)?")
_ONE_THOUSAND_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_HUNDREDS = re.compile(r"[1-9]\d\d")


class NumberStyle(NamedTuple):
    decimal: str = "."
    thousands: str = ""
    missing: frozenset[str] = MISSING  # in lower case
    has_booleans: bool = False  # for 1 and 0

    @classmethod
    def with_thousands(cls, decimal: str) -> "NumberStyle":
        return cls(decimal, thousands="," if decimal == "." else ".")

    def parse(self, cell: str) -> float | None:
        """The cell's value, NaN if it is missing, or None if it is a word."""
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        if text.casefold() in self.missing:
            return math.nan
        if self.has_booleans and text.casefold() in BOOLEANS:
            return BOOLEANS[text.casefold()]
        if self.thousands and _IN_THOUSANDS.fullmatch(text):
            text = re.sub(rf"[{self.thousands}'\s](?=\d{{3}})", "", text)
        if "_" in text or (self.decimal == "," and "." in text):  # which `float` would take
            return None
        try:
            return float(text.replace(self.decimal, "."))
        except ValueError:
            return None

    def also_missing(self, *markers: str) -> "NumberStyle":
        return self._replace(missing=self.missing | {one.casefold() for one in markers})


def parse_number(cell: str) -> float | None:
    """For a cell on its own, which may have either decimal mark."""
    return NumberStyle("," if "," in cell else ".").parse(cell)


def decimal_mark(origin: object, rows: Sequence[Sequence[str]], remedy: str) -> str:
    """The mark that most of these cells have, unless it could as well separate thousands."""
    marked: dict[str, list[tuple[int, int, str]]] = {".": [], ",": []}
    hundreds = []
    for row, cells in enumerate(rows):
        for column, cell in enumerate(map(str.strip, cells)):
            if found := _WITH_MARK.fullmatch(cell):
                marked[found[1]].append((row, column, cell))
            elif _HUNDREDS.fullmatch(cell):
                hundreds.append((row, column))
    mark = max(marked, key=lambda one: len(marked[one]))
    if marked[mark] and all(_ONE_THOUSAND_MARK.fullmatch(cell) for *_, cell in marked[mark]):
        # Counts have 999 beside 4.588 both along and across. A column of ids does so only one way.
        ways = (0, 1) if max(map(len, rows)) > 1 else (1,)
        among_counts = all(
            {one[way] for one in hundreds} & {one[way] for one in marked[mark]} for way in ways
        )
        if mark == "," or among_counts:
            raise InputError(
                f"{origin}: {marked[mark][0][2]!r} may hold a decimal "
                f"{'comma' if mark == ',' else 'point'} or a thousands separator; {remedy}"
            )
    return mark
