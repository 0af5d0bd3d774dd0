"""Tells a table's measurements from the clinical columns beside them, or refuses to guess."""

import re
import warnings
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np

from omicsbench.cohorts.join import Joined
from omicsbench.cohorts.names import PATIENT_HEADING, SAMPLE_HEADING
from omicsbench.cohorts.spec import Layout
from omicsgraph.errors import InputError, some, suggest
from omicsgraph.formats.table import Table, folded, is_counter, matching_headings

_CLINICAL = re.compile(
    r"(age|sex|gender|bmi|weight|height|race|ethnicity|smok(er|ing)|(tumou?r.)?(stage|grade|purity)"
    r"|batch|plate|site|cent(er|re)|survival|time|days|months|event|status|outcome|diagnosis"
    r"|label|target|class|group|condition|response|treatment|follow.?up|visit|mmse|moca|rin|pmi"
    r"|(os|pfs|dfs|dss|rfs|vital).(time|months|days|status|event))"
    r"([_.]\w+| ?[(\[].*| at .*| in .*| score)?",
    re.IGNORECASE,
)
_WORDY = re.compile(r"(?!orf)[a-z]{3}|[ (\[%]")
_LARGEST_BLOCK = 100
_RARE = 1 / 3


def gene_columns(joined: Joined, spec: Layout, used: Sequence[str]) -> tuple[list[int], list[str]]:
    """The columns of measurements, and notes on the others. The study needs those in `used`."""
    table, header = joined.table, joined.table.header
    kept = named_by(spec.keep, header, "keep", table.origin)
    ignored = named_by(spec.ignore, header, "ignore", table.origin)
    roles = {column for name in used for column in matching_headings(name, header)}
    ids = joined.id_columns | {
        column
        for column, name in enumerate(header)
        if PATIENT_HEADING.fullmatch(name)
        or (SAMPLE_HEADING.fullmatch(name) and (name or is_counter(table.cells(column))))
    }
    ids |= {0} if is_counter(table.cells(0)) else set()
    text = {column for column in table.written if table.is_text(column)} - ids
    described = {folded(name) for name in joined.described} - {""}
    marks = {header[column][:1] for column in roles} & set("_#@$*.")
    left_out = {
        "also in the sample table": {c for c, n in enumerate(header) if folded(n) in described},
        "listed under ignore": ignored,
        "marked like the label as clinical": {c for c, n in enumerate(header) if n[:1] in marks},
        "text": text,
    }
    notes, clinical = [], set(ids)
    for why, columns in left_out.items():
        if columns := columns - clinical - (set() if why == "text" else kept - roles):
            clinical |= columns
            if names := [header[c] for c in sorted(columns) if described or c not in roles]:
                notes.append(f"Left out {some(names, 12)} of the data: {why}.")
    clinical |= roles
    genes = [column for column in range(len(header)) if column not in clinical]
    if not genes:
        raise InputError(
            f"no column of {table.origin} is left as a measurement; if it holds the label too, "
            "leave out samples"
        )

    doubtful = {column for column in genes if _CLINICAL.fullmatch(header[column])}
    if anchors := (roles | text | ignored) - ids:
        doubtful |= _beside(anchors | doubtful, genes, table)
    if doubtful := doubtful - kept:
        names = [header[column] for column in sorted(doubtful)]
        raise InputError(
            f"{table.origin} has columns that may be clinical, and must then not become features: "
            f"{some(names, 40)}; list each under ignore, or under keep if it is a measurement"
        )
    return genes, notes


def named_by(names: Iterable[str], header: list[str], key: str, origin: str) -> set[int]:
    """The columns with these names, in which * stands for any text."""
    columns = set()
    for name in names:
        wildcard = name.replace("[", "[[]").replace("?", "[?]")
        found = matching_headings(name, header) or [
            column for column, heading in enumerate(header) if fnmatchcase(heading, wildcard)
        ]
        if not found:
            raise InputError(f"{key}: {origin} has no column {name!r}; {suggest(name, header)}")
        columns.update(found)
    return columns


def _beside(anchors: set[int], genes: list[int], table: Table) -> set[int]:
    """Clinical columns come in blocks, mostly at a table's ends, and look unlike measurements."""
    width = len(table.header)
    found: set[int] = set()
    for anchor in anchors:
        before, after = range(anchor), range(anchor + 1, width)
        if len(block := min(before, after, key=len)) <= min(_LARGEST_BLOCK, width / 2):
            found.update(block if len(set(block).intersection(genes)) < len(genes) * _RARE else ())
    odd = dict(zip(genes, _unlike_the_rest(table, genes), strict=True))
    for start in (-1, *anchors, width):
        for step in (-1, 1):
            column = start + step
            while 0 <= column < width and odd.get(column, True):
                found.add(column)
                column += step
    return found.intersection(genes)


def _unlike_the_rest(table: Table, genes: list[int]) -> np.ndarray:
    values = table.values[:200][:, genes]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
        centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        low, high = np.nanquantile(centre, [0.25, 0.75])
        reach = 10 * (np.nanquantile(spread, 0.75) + high - low)
        whole = ~(values % 1 > 0).any(axis=0) & (spread > 0) & (np.nanmedian(values, axis=0) != 0)
        binary = np.isin(values, (0, 1)).all(axis=0) & (spread > 0.2)
        off_scale = (centre < low - reach) | (centre > high + reach) | (spread > reach)
    wordy = np.array([bool(_WORDY.search(table.header[column])) for column in genes])
    # Raw intensities span orders of magnitude, so there scale tells nothing.
    signs = ((whole, _RARE / 2), (binary, _RARE / 2), (wordy, _RARE), (off_scale, 0.01))
    rare = [sign for sign, share in signs if sign.sum() <= max(share * len(genes), 1)]
    return np.any([np.zeros(len(genes), bool), *rare], axis=0)
