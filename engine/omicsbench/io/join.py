"""Finds a data table's samples, and gives each its row of the sample table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from omicsbase.errors import InputError, counted, require_unique, some, suggest
from omicsbench.io.columns import id_columns
from omicsbench.io.formats.orientation import by_sample, gene_column
from omicsbench.io.formats.table import Columns, RawTable, is_counter, matching_headings
from omicsbench.io.id_match import Match, best_match, is_unique
from omicsbench.io.keys import Layout
from omicsbench.io.names import (
    SAMPLE_HEADING,
    cut,
    holds_patients,
    is_id_heading,
    is_patient_heading,
)
from omicsbench.io.sample_table import SampleTable


@dataclass(frozen=True, eq=False)
class Joined:
    table: RawTable  # with its samples in rows
    runs: list[str]  # each row's name
    ids: list[str | None]  # its sample, which several rows may share; None if it has none
    id_columns: set[int]  # of `table`
    described: Columns = field(default_factory=dict)  # the sample table, in the rows of `table`
    described_in: str = ""
    unmeasured: list[str] = field(default_factory=list)  # the sample table's other samples

    def column(self, name: str) -> list[str]:
        """From the sample table or, failing that, from the data."""
        if len(found := matching_headings(name, self.described)) == 1:
            return [*self.described.values()][found[0]]
        if not self.described or matching_headings(name, self.table.header):
            return self.table.cells(self.table.position(name))
        raise InputError(
            f"{self.described_in} has no column {name!r}; {suggest(name, self.described)}"
        )


def join(table: RawTable, samples: SampleTable | None, spec: Layout, used: Sequence[str]) -> Joined:
    """`used` are the clinical columns that the study needs."""
    if table.features and spec.features not in (None, table.features):
        raise InputError(f"the format of {table.origin} has its genes in {table.features}")
    side = spec.features or table.features
    if samples is None:
        joined = _alone(table, side, spec)
    elif samples.is_cls or (table.ordered and samples.ordered and not _id_like(table, samples)):
        joined = _by_order(table, samples, side, spec)
    else:
        joined = _by_id(table, samples, side, spec, used)
    if "" in joined.runs:
        where = joined.table.place(joined.runs.index(""), max(joined.id_columns))
        raise InputError(f"{where}: the cell holds no sample id")
    require_unique(joined.runs, f"{table.origin} repeats the sample")
    if table.samples:
        line_of = {run: line for line, run in enumerate(next(iter(table.samples.values())))}
        for name, cells in table.samples.items():
            own = [cells[line_of[run]] if run in line_of else "" for run in joined.runs]
            if not matching_headings(name, joined.described):
                joined.described[name] = own
    return joined


def _alone(table: RawTable, side: str | None, spec: Layout) -> Joined:
    """The label is one of the table's columns or rows, or comes with its format."""
    if side is None:
        label = spec.label or ""
        in_rows = matching_headings(label, table.cells(gene_column(table)))
        side = "rows" if in_rows and not matching_headings(label, table.header) else "columns"
    if side == "rows":
        table = by_sample(table, spec.gene_id)
    column = 0 if side == "rows" or table.samples else _own_id_column(table, spec)
    if column is None:
        runs = _row_numbers(len(table.values))
        table = table.noting("The table has no sample ids, so its rows were numbered.")
    else:
        runs = table.cells(column)
    ids = _cut_all(runs, spec.sample_pattern) if spec.sample_pattern else runs
    return Joined(
        table, runs, [*ids], set() if column is None else {column}, described_in=table.origin
    )


def _own_id_column(table: RawTable, spec: Layout) -> int | None:
    if spec.sample_id:
        return table.position(spec.sample_id)
    ids = id_columns(table, spec.keep)
    roles = [spec.label, spec.batch, *spec.covariates]
    taken = {c for role in roles if role for c in matching_headings(role, table.header)}
    named = [c for c, name in enumerate(table.header) if SAMPLE_HEADING.fullmatch(name)]
    # The first columns may hold ids such as 1.1; further on, such a column is a gene.
    named = [c for c in named if c not in taken and (c in ids or c < 2 or table.is_text(c))]
    for column in named:
        if not is_counter(table.cells(column)) and table.header[column] != spec.group:
            return column
    for column in sorted(table.written.keys() - taken):
        could_be = (column in ids and is_patient_heading(table.header[column])) or (
            column < 2 and (table.is_text(column) or is_counter(table.cells(column)))
        )
        if could_be and len(set(table.cells(column)) - {""}) == len(table.values):
            return column
    return None


def _by_order(table: RawTable, samples: SampleTable, side: str | None, spec: Layout) -> Joined:
    if side is None:
        side = "columns" if not samples.is_cls or len(samples) == len(table.values) else "rows"
    joined = _alone(table, side, spec)
    if len(joined.runs) != len(samples):
        raise InputError(
            f"{samples.origin} has no sample ids, so it is matched by order; but it has "
            f"{counted(len(samples), 'sample')}, and {table.origin} has {len(joined.runs):,}"
        )
    table = joined.table.noting(f"{samples.name} has no sample ids, and was matched by order.")
    described = {spec.label or "": samples.column("class")} if samples.is_cls else samples.columns
    return Joined(table, joined.runs, joined.ids, joined.id_columns, {**described}, samples.origin)


def _id_like(table: RawTable, samples: SampleTable) -> bool:
    """Whether either table may hold ids, in which case order must not be trusted."""
    headings = [*(table.header[column] for column in id_columns(table, ())), *samples.columns]
    return (
        any(map(is_id_heading, headings))
        or "" in table.header
        or any(
            len(set(cells)) == len(cells) and _all_ids(cells) for cells in samples.columns.values()
        )
        or any(map(table.is_text, table.written))
    )


def _all_ids(cells: list[str]) -> bool:
    return not any(cell.replace(".", "", 1).lstrip("-").isdigit() and "." in cell for cell in cells)


def _by_id(
    table: RawTable, samples: SampleTable, side: str | None, spec: Layout, used: Sequence[str]
) -> Joined:
    best = best_match(table, samples, side, spec)
    listed, ids = samples.columns[best.heading], best.ids
    if best.column is None:
        id_of = dict(zip(table.header, ids, strict=True))
        table = by_sample(table, spec.gene_id, {run for run, one in id_of.items() if one})
        runs = table.cells(0)
        ids = [id_of[run] for run in runs]
    else:
        runs = table.cells(best.column)
    named = cut(runs, spec.sample_pattern) if spec.sample_pattern else runs
    if loose := sum(sample not in (None, name) for sample, name in zip(ids, named, strict=True)):
        table = table.noting(f"Matched {counted(loose, 'sample')} by a file name or R's spelling.")
    if best.by_row_number:
        table = table.noting("Neither table has sample ids, so they were joined by row number.")
    taken = {best.column or 0}
    if best.column is not None and not is_unique(runs) and _by_patient(best, table, spec):
        own = _own_id_column(table, spec.model_copy(update={"sample_id": None}))
        runs = _row_numbers(len(runs)) if own is None else table.cells(own)
        taken |= set() if own is None else {own}
        table = table.noting(f"Each sample took its patient's row of {samples.name}.")

    lines = defaultdict(list)
    for line, sample in enumerate(listed):
        lines[sample].append(line)
    relevant = [name for name, cells in samples.columns.items() if holds_patients(name, cells)]
    relevant += [name for name in samples.columns if matching_headings(name, used)]
    for name in relevant:
        cells = samples.columns[name]
        if torn := [s for s in set(ids) if s and len({cells[line] for line in lines[s]}) > 1]:
            raise InputError(
                f"{samples.origin} repeats the sample {some(sorted(torn))} with different values "
                f"of {name!r}; keep one of each"
            )
    described = {
        name: [cells[lines[sample][0]] if sample else "" for sample in ids]
        for name, cells in samples.columns.items()
    }
    unmeasured = sorted(lines.keys() - set(ids))
    return Joined(table, runs, ids, taken, described, samples.origin, unmeasured)


def _by_patient(match: Match, table: RawTable, spec: Layout) -> bool:
    heading = table.header[match.column or 0]
    chosen = bool(spec.sample_id) and match.alike and not SAMPLE_HEADING.fullmatch(heading)
    return chosen or is_patient_heading(heading)


def _cut_all(runs: list[str], pattern: str) -> list[str]:
    ids = cut(runs, pattern)
    if missed := [run for run, sample in zip(runs, ids, strict=True) if not sample]:
        raise InputError(f"sample_pattern finds nothing in {some(missed, 3)}")
    return ids


def _row_numbers(count: int) -> list[str]:
    return [f"row {number:0{len(str(count))}}" for number in range(1, count + 1)]
