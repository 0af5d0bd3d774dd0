"""Chooses the ids by which a data table and its sample table are joined, or refuses to guess."""

from typing import NamedTuple

from omicsbase.errors import InputError, some
from omicsbench.io.columns import listed_columns
from omicsbench.io.formats.table import RawTable, folded, is_row_numbers, matching_headings
from omicsbench.io.keys import Layout
from omicsbench.io.names import (
    SAMPLE_HEADING,
    cut,
    idle_row_numbers,
    is_id_heading,
    is_patient_heading,
    match_ids,
)
from omicsbench.io.sample_table import SampleTable


class Match(NamedTuple):
    found: int
    column: int | None  # of the data; None for its header
    heading: str  # of the sample table
    ids: list[str | None]
    alike: bool  # whether both columns have one name
    by_row_number: bool


def best_match(table: RawTable, samples: SampleTable, side: str | None, spec: Layout) -> Match:
    headings = _id_headings(samples, spec)
    places: dict[int | None, list[str]] = {}
    if side != "columns":
        places[None] = table.header
    if side != "rows":
        places |= _id_candidates(table, samples, spec)
    matches = _matches(table, samples, places, headings, spec)
    if side != "rows" and all(match.by_row_number for match in matches):
        matches = _matches_by_patient(table, samples, headings, spec) or matches
    if not matches:
        raise InputError(_nothing_shared(table, samples, headings[0]))
    # Row numbers match fully whatever the order, so they give way to a column that both share.
    if any(match.alike and not match.by_row_number and match.found > 1 for match in matches):
        matches = [match for match in matches if not match.by_row_number]
    if spec.sample_id and any(match.alike for match in matches):
        matches = [match for match in matches if match.alike or match.column is None]

    most = max(match.found for match in matches)
    rivals = [m for m in matches if m.found > most / 2 or (m.alike and is_id_heading(m.heading))]
    # A column of ages may match as well as ids do.
    rivals = [match for match in rivals if is_unique(samples.columns[match.heading])] or rivals
    by_name = {match.heading: match.found for match in rivals if match.alike}
    rivals = [
        match
        for match in rivals
        if match.alike or match.column is None or match.found > by_name.get(match.heading, 0)
    ]
    best = max(rivals, key=lambda match: match.found)
    _require_agreement(best, rivals, table, samples)
    return best


def is_unique(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(set(filled)) == len(filled)


def _id_headings(samples: SampleTable, spec: Layout) -> list[str]:
    headings = [*samples.columns]
    if spec.sample_id:
        samples.column(spec.sample_id)
        return [headings[matching_headings(spec.sample_id, headings)[0]]]
    idle = idle_row_numbers(samples.columns)
    return [heading for heading in headings if heading not in idle]


def _id_candidates(
    table: RawTable, samples: SampleTable, spec: Layout
) -> dict[int | None, list[str]]:
    header, shared = table.header, set(map(folded, samples.columns))
    likely = {
        column: table.cells(column)
        for column, name in enumerate(header)
        if column < 2
        or folded(name) in shared
        or SAMPLE_HEADING.fullmatch(name)
        or table.is_text(column)
    }
    idle = idle_row_numbers({header[column]: cells for column, cells in likely.items()})
    named = set(matching_headings(spec.sample_id, header)) if spec.sample_id else set()
    unwanted = listed_columns(spec.ignore, header) | {c for c in likely if header[c] in idle}
    return {
        column: cells
        for column, cells in likely.items()
        if column not in unwanted - named
        and (is_unique(cells) or (column == 0 and not is_patient_heading(header[0])))
    }


def _matches(
    table: RawTable,
    samples: SampleTable,
    places: dict[int | None, list[str]],
    headings: list[str],
    spec: Layout,
) -> list[Match]:
    numbering = {name for name in headings if is_row_numbers(name, samples.columns[name])}
    matches = []
    for column, names in places.items():
        own = "" if column is None else table.header[column]
        numbered = column is not None and is_row_numbers(own, names)
        names = cut(names, spec.sample_pattern) if spec.sample_pattern else names
        for heading in headings:
            ids = match_ids(names, samples.columns[heading])
            alike = bool(own) and folded(own) == folded(heading)
            if found := len(set(ids) - {None}):
                by_number = numbered and heading in numbering
                matches.append(Match(found, column, heading, ids, alike, by_number))
    return matches


def _matches_by_patient(
    table: RawTable, samples: SampleTable, headings: list[str], spec: Layout
) -> list[Match]:
    """For a sample table with one row per patient, and data that repeats its patients."""
    if not spec.sample_id and any(name and SAMPLE_HEADING.fullmatch(name) for name in headings):
        return []
    patients = [
        name
        for name in headings
        if (spec.sample_id or is_patient_heading(name)) and is_unique(samples.columns[name])
    ]
    columns = {column for name in patients for column in matching_headings(name, table.header)}
    columns = columns or {c for c, name in enumerate(table.header) if is_patient_heading(name)}
    return _matches(table, samples, {c: table.cells(c) for c in sorted(columns)}, patients, spec)


def _nothing_shared(table: RawTable, samples: SampleTable, heading: str) -> str:
    numbered = is_row_numbers(table.header[0], table.cells(0))
    first = int(numbered and len(table.header) > 1 and table.is_text(1))
    advice = ""
    if numbered or idle_row_numbers(samples.columns):
        advice = "; unnamed row numbers do not count, so give them a heading if they are the ids"
    return (
        f"{table.origin} and {samples.origin} share no sample id: the data's rows start "
        f"{some(table.cells(first)[:2])}, its columns {some(table.header[-2:])}, and the sample "
        f"table's ids {some(samples.columns[heading][:2])}; if the data's names contain "
        f"the ids, cut them out with sample_pattern{advice}"
    )


def _require_agreement(
    best: Match, rivals: list[Match], table: RawTable, samples: SampleTable
) -> None:
    if any((match.column is None) != (best.column is None) for match in rivals):
        raise InputError(
            f"both the rows and the columns of {table.origin} look like samples; "
            "set features: rows or features: columns to say where the genes are"
        )
    others = [match for match in rivals if _disagree(match, best, samples)]
    if any(match.heading != best.heading for match in others):
        raise InputError(
            f"several columns of {samples.origin} could hold the sample ids; "
            "name one with sample_id"
        )
    if others:
        names = some(table.header[match.column or 0] for match in (best, *others))
        raise InputError(
            f"the columns {names} of {table.origin} could each hold the sample ids; "
            "list those that do not under ignore"
        )


def _disagree(one: Match, other: Match, samples: SampleTable) -> bool:
    def lines(match: Match) -> list[int | None]:
        line_of = {sample: line for line, sample in enumerate(samples.columns[match.heading])}
        return [line_of[sample] if sample else None for sample in match.ids]

    return any(
        None not in pair and pair[0] != pair[1]
        for pair in zip(lines(one), lines(other), strict=True)
    )
