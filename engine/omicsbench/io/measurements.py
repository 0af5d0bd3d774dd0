"""A table's measurements, under one name per gene."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.core.layer import merge_columns
from omicsbench.io.formats.table import RawTable
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout
from omicsbench.io.oddities import blank_markers, empty_samples
from omicsgraph.measures.measurements import Measurements

EMPTY = "with no measured value, or next to none"

_MONTH = "(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d+)?|(mar|sep|dec|oct|nov|feb|apr)[- ]\d\d"
    r"|\d{4}-\d\d-\d\d( 00:00:00)?|\d\d?[/.]\d\d?[/.](\d\d|\d{4})",
    re.IGNORECASE,
)
# What HTSeq and STAR write about the reads that they gave to no gene.
_UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)
_TOTAL = re.compile(
    r"(grand[ _.]?)?(totals?|sum)([ _.]?(reads|counts?|intensity))?:?|lib(rary)?[ _.]?size",
    re.IGNORECASE,
)
# Probes of one gene share a name. Panels, chromosomes and types are shared by far more.
_MOST_PER_NAME = 4


def is_summary(name: str) -> bool:
    """Whether the feature sums up a sample, and so is always left out."""
    return bool(_UNASSIGNED.fullmatch(name) or _TOTAL.fullmatch(name))


def measurements_of(
    table: RawTable,
    samples: list[str],
    genes: Sequence[int],
    merge: str | None,
    *,
    alone: bool = False,
) -> Measurements:
    """`table` has a row for each of `samples`, and `genes` are its columns of measurements.

    Features of one name are merged by `merge`. Without it they are averaged, unless they are many.
    With `alone`, markers such as -999 are found in each sample by itself.
    """
    notes, uses = list(table.notes), Counter(table.header[column] for column in genes)
    dates = [name for name in uses if _DATE.fullmatch(name)]
    if "" in uses and table.features != "rows":
        column = next(column for column in genes if not table.header[column])
        raise InputError(f"{table.origin}: column {column + 1} holds numbers but has no name")
    left_out = {
        "without a name": [""] if "" in uses else [],
        "of reads that belong to no gene": [name for name in uses if _UNASSIGNED.fullmatch(name)],
        "of totals": [name for name in uses if _TOTAL.fullmatch(name)],
        "whose names a spreadsheet made into one date": [d for d in dates if uses[d] > 1],
    }
    for why, names in left_out.items():
        if count := sum(uses.pop(name) for name in names):
            listed = f": {some(names)}" if any(names) else ""
            notes.append(f"Left out {counted(count, 'feature')} {why}{listed}.")
    if kept_dates := [name for name in dates if name in uses]:
        notes.append(
            f"A spreadsheet seems to have made gene names into dates: {some(kept_dates)}. "
            "They stay as features under those names, and match no network."
        )
    kept = [column for column in genes if table.header[column] in uses]
    if not kept:
        raise InputError(f"{table.origin} holds no measurements")
    names, values = [table.header[column] for column in kept], table.measurements(kept, samples)
    parts = values if alone else [values]
    if markers := sorted({marker for part in parts for marker in blank_markers(part)}):
        listed = " and ".join(f"{marker:g}" for marker in markers)
        notes.append(f"Took {listed} for missing, since no measurement comes near.")
    repeated = [name for name, count in uses.items() if count > 1]
    if len(kept) > _MOST_PER_NAME * len(uses) and not merge:
        key = "column with gene_id" if table.features == "rows" else "row with header_row"
        raise InputError(
            f"{table.origin} has {len(kept):,} features under only {counted(len(uses), 'name')}, "
            f"such as {some(repeated, 2)}; give the {key} that names the features, even if this one"
        )
    if repeated:
        merge = merge or "mean"
        notes.append(f"Took the {merge} of the features that share the name {some(repeated)}.")
        names, values = merge_columns(names, values, merge)
    others = tuple((name, f"a feature {why}") for why, own in left_out.items() for name in own)
    return Measurements(samples, names, values, tuple(notes), others)


def without_empty_samples(
    joined: Joined, rows: list[int], genes: list[int], keys: Layout, merge: str | None
) -> tuple[Measurements, list[int]]:
    merge = merge or ("mean" if keys.gene_id or keys.header_row else None)
    read = measurements_of(joined.table.take(rows), [joined.runs[r] for r in rows], genes, merge)
    if not (empty := empty_samples(read.values)).any():
        return read, rows
    if empty.all():
        raise InputError(f"{joined.table.origin} has no measured value")
    rows = np.array(rows)[~empty].tolist()
    return replace(read, rows=[joined.runs[row] for row in rows], values=read.values[~empty]), rows
