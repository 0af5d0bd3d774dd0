"""Reads a cohort's sample tables into one."""

from dataclasses import dataclass
from functools import reduce

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbase.limits import require_size
from omicsbench.io.formats.files import read_text_table
from omicsbench.io.formats.gct import CLS_COLUMN
from omicsbench.io.formats.table import is_row_numbers
from omicsbench.io.keys import Layout
from omicsbench.io.names import idle_row_numbers, is_id_heading
from omicsbench.io.sources import container


@dataclass(frozen=True)
class SampleTable:
    origin: str
    name: str
    frame: pd.DataFrame  # of text
    ordered: bool = False  # whether it may be matched by order, if it has no ids

    @property
    def is_cls(self) -> bool:
        return not self.ordered and [*self.frame] == [CLS_COLUMN]


def read_sample_tables(keys: Layout) -> SampleTable | None:
    tables = []
    for source in keys.samples:
        kind = container(source)
        sheet = keys.samples_sheet if kind == "workbook" or len(keys.samples) == 1 else None
        frame = read_text_table(source, keys.label or keys.sample_id, sheet=sheet)
        tables.append(SampleTable(str(source), source.name, frame, kind == "frame"))
    # cBioPortal's table of samples goes before that of patients.
    tables.sort(key=lambda table: "SAMPLE_ID" not in table.frame)
    return reduce(_merged, tables) if tables else None


def _merged(table: SampleTable, other: SampleTable) -> SampleTable:
    """Each row of `table`, once for every row of `other` that has its id."""
    left, right, both = table.frame, other.frame, f"{table.origin} and {other.origin}"
    idle = idle_row_numbers(left.to_dict("list")) | idle_row_numbers(right.to_dict("list"))
    shared = {
        name: count
        for name in left.columns.intersection(right.columns).difference([*idle], sort=False)
        if left[name].is_unique or right[name].is_unique or is_id_heading(name)
        if (count := len(set(left[name]) & set(right[name]) - {""}))
    }
    keys = [name for name in shared if not is_row_numbers(name, right[name].tolist())] or [*shared]
    if not keys:
        advice = "; row numbers do not count" if idle else ""
        raise InputError(f"{both} share no column of ids to join them by{advice}")
    key = max(keys, key=shared.__getitem__)
    pairs = left[key].value_counts().mul(right[key].value_counts()).drop("", errors="ignore").sum()
    require_size(f"the join of {both}", int(pairs), left.shape[1] + right.shape[1])
    merged = left.merge(right[right[key] != ""], "left", key, suffixes=("", "\0")).fillna("")
    for name in set(keys) - {key}:
        ours, theirs = merged[name], merged[f"{name}\0"]
        if ((ours != theirs) & (ours != "") & (theirs != "")).any():
            raise InputError(
                f"{both} could be joined by {some(keys)}, which pair their rows differently; "
                "rename those that are not the shared id"
            )
    names = (f"{table.origin} with {other.origin}", f"{table.name} with {other.name}")
    return SampleTable(*names, merged[left.columns.union(right.columns, sort=False)])
