"""Finds the data's columns that a study lists, and those that hold ids."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from omicsbench.io.formats.table import RawTable, is_counter, is_row_numbers, matching_headings
from omicsbench.io.names import has_fractions, is_id_heading

_LONGEST_SYMBOL = 3  # run, PID and MRN also name genes
_NEIGHBOURS = 5


def listed_columns(names: Iterable[str], header: list[str]) -> set[int]:
    """The columns with these names, in which * stands for any text."""
    columns = set()
    for name in names:
        wildcard = name.replace("[", "[[]").replace("?", "[?]")
        columns.update(
            matching_headings(name, header)
            or [column for column, heading in enumerate(header) if fnmatchcase(heading, wildcard)]
        )
    return columns


def id_columns(table: RawTable, keep: Iterable[str]) -> set[int]:
    """The columns of ids or row numbers. A gene that is only named like one is not among them."""
    found = {c for c, name in enumerate(table.header) if is_id_heading(name) and _are_ids(table, c)}
    found |= {0} if is_counter(table.cells(0)) else set()
    return found - listed_columns(keep, table.header)


def _are_ids(table: RawTable, column: int) -> bool:
    heading, cells = table.header[column], table.cells(column)
    if not heading:
        return any(cells) and is_row_numbers(heading, cells) and len(set(cells)) == len(cells)
    if table.is_text(column):
        return True
    return not has_fractions(cells) and not (
        len(heading) <= _LONGEST_SYMBOL and _among_counts(table, column)
    )


def _among_counts(table: RawTable, column: int) -> bool:
    around = range(column - _NEIGHBOURS, column + _NEIGHBOURS + 1)
    return all(
        0 <= one < len(table.header)
        and not table.is_text(one)
        and not (table.values[:, one] % 1 > 0).any()
        for one in around
    )
