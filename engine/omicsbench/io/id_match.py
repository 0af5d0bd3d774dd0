"""Chooses the ids by which a data table and its sample table are joined, or refuses to guess."""

from collections.abc import Iterator
from typing import NamedTuple

from omicsbase.errors import InputError, some
from omicsbench.io.formats.orientation import gene_column
from omicsbench.io.formats.table import RawTable, find_heading, folded, is_row_numbers
from omicsbench.io.keys import Layout
from omicsbench.io.names import (
    cut,
    idle_row_numbers,
    is_id_heading,
    is_patient_heading,
    listed_columns,
    match_ids,
)
from omicsbench.io.sample_table import SampleTable


class Match(NamedTuple):
    """One way to join the tables."""

    column: int | None  # of the data; None for its header
    heading: str  # of the sample table
    ids: list[str | None]  # what each cell of the column stands for there
    found: int  # how many different ones
    alike: bool  # whether both columns have one name
    by_row_number: bool


def best_match(table: RawTable, samples: SampleTable, side: str | None, keys: Layout) -> Match:
    """The columns that share the most ids. Any rival must pair the rows in the same way."""
    listed: dict[str, list[str]] = samples.frame.to_dict("list")
    idle = idle_row_numbers(listed)
    headings = [name for name in listed if name not in idle]
    if keys.sample_id:
        headings = [[*listed][find_heading(keys.sample_id, [*listed], samples.origin)]]
    matches = [*_matches(table, {name: listed[name] for name in headings}, side, keys)]
    if not matches:
        raise InputError(
            f"{table.origin} and {samples.origin} share no sample id: the data's rows start "
            f"{some(table.cells(gene_column(table))[:2])}, its columns {some(table.header[-2:])}, "
            f"and the sample table's ids {some(listed[headings[0]][:2])}; if the data's names "
            "contain the ids, cut them out with sample_pattern. Letter case matters, and "
            "unnamed row numbers do not count"
        )
    # Row numbers match fully whatever the order, so they give way to a column that both share.
    if any(one.alike and not one.by_row_number and one.found > 1 for one in matches):
        matches = [one for one in matches if not one.by_row_number]
    most = max(one.found for one in matches)
    rivals = [m for m in matches if m.found > most / 2 or (m.alike and is_id_heading(m.heading))]
    # A column of ages may match as well as ids do.
    rivals = [one for one in rivals if _is_unique(listed[one.heading])] or rivals
    by_name = {one.heading: one.found for one in rivals if one.alike}
    rivals = [
        m for m in rivals if m.alike or m.column is None or m.found > by_name.get(m.heading, 0)
    ]
    best = max(rivals, key=lambda one: one.found)

    if any((one.column is None) != (best.column is None) for one in rivals):
        raise InputError(
            f"both the rows and the columns of {table.origin} look like samples; "
            "set features: rows or features: columns to say where the genes are"
        )
    others = [one for one in rivals if _disagree(one, best, listed)]
    if any(one.heading != best.heading for one in others):
        raise InputError(
            f"several columns of {samples.origin} could hold the sample ids; "
            "name one with sample_id"
        )
    if others:
        names = some(table.header[one.column or 0] for one in (best, *others))
        raise InputError(
            f"the columns {names} of {table.origin} could each hold the sample ids; "
            "remove those that do not, or give the right one the heading that the sample table has"
        )
    return best


def _matches(
    table: RawTable, listed: dict[str, list[str]], side: str | None, keys: Layout
) -> Iterator[Match]:
    places: dict[int | None, list[str]] = {} if side == "columns" else {None: table.header}
    places |= {} if side == "rows" else _id_candidates(table, set(map(folded, listed)), keys)
    for column, names in places.items():
        own = "" if column is None else table.header[column]
        numbered = column is not None and is_row_numbers(own, names)
        names = cut(names, keys.sample_pattern) if keys.sample_pattern else names
        for heading, cells in listed.items():
            ids, alike = match_ids(names, cells), bool(own) and folded(own) == folded(heading)
            if found := len(set(ids) - {None}):
                by_number = numbered and is_row_numbers(heading, cells)
                yield Match(column, heading, ids, found, alike, by_number)


def _id_candidates(table: RawTable, shared: set[str], keys: Layout) -> dict[int | None, list[str]]:
    """The data's columns that may name its samples, or their patients."""
    header = table.header
    likely = {
        column: table.cells(column)
        for column, name in enumerate(header)
        if column < 2 or column in table.text or folded(name) in shared or is_id_heading(name)
    }
    idle = idle_row_numbers({header[column]: cells for column, cells in likely.items()})
    named = listed_columns(filter(None, [keys.sample_id]), header)
    unwanted = listed_columns(keys.ignore, header) | {c for c in likely if header[c] in idle}
    return {
        column: cells
        for column, cells in likely.items()
        if column in named
        or (
            column not in unwanted
            and (column == 0 or _is_unique(cells) or is_patient_heading(header[column]))
        )
    }


def _is_unique(cells: list[str]) -> bool:
    return len(set(cells) - {""}) == len(cells) - cells.count("")


def _disagree(one: Match, other: Match, listed: dict[str, list[str]]) -> bool:
    """Whether they give some sample two ids that stand in no row of the sample table together."""
    together = set(zip(listed[one.heading], listed[other.heading], strict=True))
    return any(all(pair) and pair not in together for pair in zip(one.ids, other.ids, strict=True))
