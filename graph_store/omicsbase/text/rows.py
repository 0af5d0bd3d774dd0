"""Splits lines of delimited text into rows of cells."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from statistics import mode
from typing import TYPE_CHECKING, NamedTuple

from omicsbase.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

# In order of trust: commas and spaces also occur inside the cells of files split by the others.
_SEPARATORS = "\t;, |"
_LINES_TO_INSPECT = 30


class TextRow(NamedTuple):
    line: int  # from 1
    cells: list[str]


def find_separator(origin: object, lines: Iterable[str]) -> str:
    """The one that splits the most lines in succession.

    A mark that is in every cell, such as a decimal comma, still loses by the header.
    """
    content = (line for line in lines if line.strip() and not line.startswith(("#", "sep=")))
    head = [*islice(content, _LINES_TO_INSPECT)]
    runs = dict.fromkeys(_SEPARATORS, 0)
    for separator in (one for one in _SEPARATORS if any(one in line for line in head)):
        with suppress(csv.Error):
            widths = [len(next(_cells([line], separator, strict=False))) for line in head]
            # Any prose splits on spaces, so there only lines of the usual width count.
            usual = mode([n for n in widths[::-1] if n > 1] or [0])
            split = [n == usual if separator == " " else n > 1 for n in widths]
            runs[separator] = max(sum(same) for _, same in groupby(split))
    if not max(runs.values()):
        raise InputError(
            f"{origin} holds no table: it needs two or more columns, "
            "separated by commas, tabs or semicolons"
        )
    return max(runs, key=runs.__getitem__)


def split_rows(origin: object, lines: list[str], separator: str) -> Iterator[TextRow]:
    """The rows that are not blank."""
    reader, done = _cells(lines, separator, strict=False), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 or (cells and cells[-1].endswith("\n")):
                # A cell may span lines, but a stray quote must not swallow the rows below it.
                list(_cells(lines[done : reader.line_num], separator, strict=True))
            if any(map(str.strip, cells)):
                yield TextRow(done + 1, cells)
            done = reader.line_num
    except csv.Error as error:
        where = f"{origin}, line {done + 1}"
        raise InputError(f"{where}: is a quote left open? ({error!s:.60})") from None


def _cells(lines: list[str], separator: str, *, strict: bool) -> "Reader":
    # Trailing spaces would make an extra column where spaces are the separator.
    trimmed = (line.rstrip(" ") + "\n" for line in lines)
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
