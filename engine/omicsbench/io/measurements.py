"""A table's measurements, under one name per gene."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from omicsbase.errors import InputError, counted, some
from omicsbench.core.layer import merge_columns
from omicsbench.io.formats.table import RawTable
from omicsbench.io.oddities import blank_markers
from omicsgraph.measures.measurements import Measurements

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
_MOST_PER_NAME, _FEW_NAMES = 4, 100


def is_summary(name: str) -> bool:
    """Whether the feature sums up a sample, and so is always left out."""
    return bool(_UNASSIGNED.fullmatch(name) or _TOTAL.fullmatch(name))


def measurements_of(
    table: RawTable, samples: list[str], genes: Sequence[int], merge: str = "mean"
) -> Measurements:
    """`table` has a row for each of `samples`, and `genes` are its columns of measurements."""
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
    repeated = [name for name, count in uses.items() if count > 1]
    if len(kept) > _MOST_PER_NAME * len(uses) and len(uses) < _FEW_NAMES:
        key = "column with gene_id" if table.features == "rows" else "row with header_row"
        raise InputError(
            f"{table.origin} has {len(kept):,} features under only {counted(len(uses), 'name')}, "
            f"such as {some(repeated, 2)}; point to the features' own names: give their {key}"
        )
    if repeated:
        notes.append(f"Took the {merge} of the features that share the name {some(repeated)}.")
    names, values = [table.header[column] for column in kept], _numbers(table, samples, kept)
    if markers := blank_markers(values):
        listed = " and ".join(f"{marker:g}" for marker in markers)
        notes.append(f"Took {listed} for missing, since no measurement comes near.")
    if repeated:
        names, values = merge_columns(names, values, merge)
    return Measurements(samples, names, values, tuple(notes))


def _numbers(table: RawTable, samples: list[str], genes: list[int]) -> np.ndarray:
    values, is_word = table.numbers(genes)
    faults = {
        "is not a number; if it means no value, list it under missing, and if the commas are "
        "decimal or separate thousands, set decimal": is_word,
        "is infinite; was a zero logged? List it under missing": np.isinf(values),
    }
    for fault, where in faults.items():
        if where.any():
            row, position = np.argwhere(where)[0]
            gene, cell = table.header[genes[position]], table.cells(genes[position])[row]
            place = f"{table.origin}, sample {samples[row][:60]!r}, feature {gene[:40]!r}"
            raise InputError(f"{place}: {cell[:40]!r} {fault}")
    return values
