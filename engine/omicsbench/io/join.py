"""Finds a data table's samples, and gives each its row of the sample table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted, some, suggest
from omicsbench.io.formats.orientation import by_sample, gene_column
from omicsbench.io.formats.table import RawTable, is_counter, is_row_numbers, matching_headings
from omicsbench.io.id_match import best_match
from omicsbench.io.keys import Layout
from omicsbench.io.names import (
    SAMPLE_HEADING,
    cut,
    holds_patients,
    id_columns,
    is_id_heading,
    is_patient_heading,
    listed_columns,
)
from omicsbench.io.sample_table import SampleTable


@dataclass(frozen=True, eq=False)
class Joined:
    table: RawTable  # with its samples in rows
    runs: list[str]  # each row's name
    ids: list[str | None]  # its sample, which several rows may share; None if it has none
    id_columns: set[int]  # of `table`
    described: pd.DataFrame = field(default_factory=pd.DataFrame)  # the sample table, in these rows
    described_in: str = ""
    unmeasured: list[str] = field(default_factory=list)  # the sample table's other samples
    joined_by: str | None = None  # its column of `ids`
    listed_in: str = ""  # its name, without the folder

    def column(self, name: str) -> list[str]:
        """From the sample table or, failing that, from the data."""
        if len(found := matching_headings(name, self.described)) == 1:
            return self.described.iloc[:, found[0]].tolist()
        if matching_headings(name, self.table.header):
            return self.table.cells(self.table.position(name))
        advice = suggest(name, self.table.header if self.described.empty else self.described)
        if self.described.empty:
            advice = f"if another file has it, give that as samples; {advice}"
        raise InputError(f"{self.described_in} has no column {name!r}; {advice}")


def join(table: RawTable, samples: SampleTable | None, keys: Layout, used: Sequence[str]) -> Joined:
    """`used` are the clinical columns that the study needs."""
    if table.features and keys.features not in (None, table.features):
        raise InputError(f"the format of {table.origin} has its genes in {table.features}")
    side = keys.features or table.features
    if samples is None:
        joined = _alone(table, side, keys, used)
    elif samples.is_cls or (table.ordered and samples.ordered and not _has_ids(table, samples)):
        joined = _by_order(table, samples, side, keys, used)
    else:
        joined = _by_id(table, samples, side, keys, used)
    if "" in joined.runs:
        row = joined.runs.index("") + 1
        raise InputError(f"{table.origin}: row {row:,} below the header has no sample id")
    if repeated := some(run for run, count in Counter(joined.runs).items() if count > 1):
        raise InputError(
            f"{table.origin} repeats the sample {repeated}; keep one of each, list a column that "
            "is no sample under ignore or, in a long table, name the measurements with quantity"
        )
    if table.samples is None:
        return joined
    own = _rows_for(joined.runs, table.samples, table.samples.columns[0], used, table.origin)
    own = own[[name for name in own if not matching_headings(name, joined.described)]]
    return replace(joined, described=pd.concat([joined.described, own], axis=1))


def matching_rows(
    first: Joined, rows: Sequence[int], other: Joined, other_rows: Sequence[int]
) -> np.ndarray:
    """For each of `rows`, the place in `other_rows` of the same run or else sample, or -1."""
    for one in (first, other):
        if one.runs == _row_numbers(one.table):
            raise InputError(f"{one.table.origin} has no sample ids, by which layers are joined")
    ids = [one or "" for one in other.ids]
    if first.joined_by != other.joined_by and first.joined_by in other.described:
        ids = other.described[first.joined_by].tolist()  # each layer has its own column of ids
    by_run = {(ids[row], other.runs[row]): place for place, row in enumerate(other_rows)}
    by_id = {ids[row]: place for place, row in enumerate(other_rows) if ids[row]}
    uses = Counter(ids[row] for row in other_rows if ids[row])
    wanted = [(first.ids[row] or "", first.runs[row]) for row in rows]
    if torn := [one for one, run in wanted if uses[one] > 1 and (one, run) not in by_run]:
        raise InputError(
            f"{other.table.origin} has several runs of the sample {some(torn, 3)}; keep one, or "
            "give that layer first"
        )
    return np.array([by_run.get((one, run), by_id.get(one, -1)) for one, run in wanted], int)


def _alone(table: RawTable, side: str | None, keys: Layout, used: Sequence[str]) -> Joined:
    """The label is one of the table's columns or rows, or comes with its format."""
    if side is None:
        label = keys.label or ""
        in_rows = matching_headings(label, table.cells(gene_column(table)))
        side = "rows" if in_rows and not matching_headings(label, table.header) else "columns"
    if side == "rows":
        table = _turned(table, keys, used)
    column = 0 if side == "rows" or table.samples is not None else _own_ids(table, keys)
    if column is None:
        table = table.noting("The table has no sample ids, so its rows were numbered.")
    runs = _row_numbers(table) if column is None else table.cells(column)
    ids = cut(runs, keys.sample_pattern) if keys.sample_pattern else runs
    if missed := [run for run, sample in zip(runs, ids, strict=True) if run and not sample]:
        raise InputError(f"sample_pattern finds nothing in {some(missed, 3)}")
    taken = set() if column is None else {column}
    return Joined(table, runs, [*ids], taken, described_in=table.origin)


def _turned(
    table: RawTable, keys: Layout, used: Sequence[str], samples: Collection[str] = ()
) -> RawTable:
    """What `ignore` and `keep` list, and is no gene, says which columns are samples."""
    genes = table.cells(gene_column(table))
    ignored, kept = (
        listed_columns([name for name in names if not listed_columns([name], genes)], table.header)
        for names in (keys.ignore, keys.keep)
    )
    samples = {*samples, *(table.header[column] for column in kept - table.text)}
    table = table.select([column for column in range(len(table.header)) if column not in ignored])
    return by_sample(table, keys.gene_id, samples, used)


def _own_ids(table: RawTable, keys: Layout) -> int | None:
    """The column that is headed as sample ids are, or else one that names each row once."""
    if keys.sample_id:
        return table.position(keys.sample_id)
    header, ids = table.header, id_columns(table, keys.keep)
    named = [*keys.outcome_columns(), keys.batch, *keys.covariates, *keys.clinical]
    roles = listed_columns(filter(None, named), header)
    # The first columns may hold ids such as 1.1; further on, such a column is a gene.
    columns = {c: table.cells(c) for c in sorted({*range(len(header))[:2], *ids} - roles)}
    headed = [
        column
        for column, cells in columns.items()
        if SAMPLE_HEADING.fullmatch(header[column]) and header[column] != keys.group
        if not is_counter(cells)
    ]
    distinct = [c for c, cells in columns.items() if len(set(cells) - {""}) == len(cells)]
    naming = [column for column in distinct if column in ids or column in table.text]
    # Row numbers without a heading serve only if nothing else does.
    named_by = [c for c in (*headed, *naming) if not is_row_numbers(header[c], columns[c])]
    return next(iter(named_by or naming), None)


def _by_order(
    table: RawTable, samples: SampleTable, side: str | None, keys: Layout, used: Sequence[str]
) -> Joined:
    count = len(samples.frame)
    side = side or ("columns" if not samples.is_cls or count == len(table.frame) else "rows")
    joined = _alone(table, side, keys, used)
    if len(joined.runs) != count:
        raise InputError(
            f"{samples.origin} has no sample ids, so it is matched by order; but it has "
            f"{counted(count, 'sample')}, and {table.origin} has {len(joined.runs):,}"
        )
    table = joined.table.noting(f"{samples.name} has no sample ids, and was matched by order.")
    described = (
        samples.frame.set_axis([keys.label or ""], axis=1) if samples.is_cls else samples.frame
    )
    return replace(joined, table=table, described=described, described_in=samples.origin)


def _has_ids(table: RawTable, samples: SampleTable) -> bool:
    """Whether either table may hold ids, in which case order must not be trusted."""
    headings = [*(table.header[column] for column in id_columns(table)), *samples.frame]
    unique = (cells for _, cells in samples.frame.items() if cells.is_unique)
    named = any(not cells.str.fullmatch(r"-?\d*\.\d+").any() for cells in unique)
    return named or any(map(is_id_heading, headings)) or "" in table.header or bool(table.text)


def _by_id(
    table: RawTable, samples: SampleTable, side: str | None, keys: Layout, used: Sequence[str]
) -> Joined:
    best = best_match(table, samples, side, keys)
    ids, column = best.ids, best.column or 0
    if best.column is None:
        id_of = dict(zip(table.header, ids, strict=True))
        table = _turned(table, keys, used, {run for run, sample in id_of.items() if sample})
        ids = [id_of[run] for run in table.cells(0)]
    runs, heading, taken = table.cells(column), table.header[column], {column}
    named = cut(runs, keys.sample_pattern) if keys.sample_pattern else runs
    if loose := sum(sample not in (None, name) for sample, name in zip(ids, named, strict=True)):
        table = table.noting(f"Matched {counted(loose, 'sample')} by a tool's spelling of the id.")
    if best.by_row_number:
        table = table.noting("Neither table has sample ids, so they were joined by row number.")
    is_chosen = keys.sample_id and best.alike and not SAMPLE_HEADING.fullmatch(heading)
    if len(set(runs)) < len(runs) and (is_chosen or is_patient_heading(heading)):
        own = _own_ids(table, keys.model_copy(update={"sample_id": None}))
        runs = _row_numbers(table) if own is None else table.cells(own)
        taken |= set() if own is None else {own}
        table = table.noting(f"Each sample took its patient's row of {samples.name}.")

    unmeasured = sorted(set(samples.frame[best.heading]).difference(ids))
    described = _rows_for(ids, samples.frame, best.heading, used, samples.origin)
    return Joined(
        table, runs, ids, taken, described, samples.origin, unmeasured, best.heading, samples.name
    )


def _rows_for(
    ids: Sequence[str | None], frame: pd.DataFrame, heading: str, used: Sequence[str], origin: str
) -> pd.DataFrame:
    """Each id's row. Where it has several, they must agree on all that matters."""
    by_id = frame[frame[heading].isin(ids)].set_index(heading, drop=False).rename_axis(None)
    for name, cells in by_id.items():
        if matching_headings(name, used) or holds_patients(name, cells.tolist()):
            values = cells.groupby(level=0).nunique()
            if torn := some(values.index[values > 1]):
                raise InputError(
                    f"{origin} repeats the sample {torn} with different values of {name!r}; "
                    "keep one of each"
                )
    return by_id[~by_id.index.duplicated()].reindex(ids, fill_value="").reset_index(drop=True)


def _row_numbers(table: RawTable) -> list[str]:
    count = len(table.frame)
    return [f"row {number:0{len(str(count))}}" for number in range(1, count + 1)]
