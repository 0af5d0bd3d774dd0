"""All that a cohort's files say of each sample, but for its measurements."""

from collections.abc import Sequence

import pandas as pd

from omicsbench.io.formats.table import folded
from omicsbench.io.join import Joined

SAMPLE_NAMES = "the samples' names"  # the heading of the column that has them


def descriptions(
    joined: Joined, rows: Sequence[int], others: Sequence[int], outcome: Sequence[str]
) -> pd.DataFrame:
    """These rows of the sample table and of the data's columns `others`, but for the `outcome`."""
    table = joined.table
    own = {table.header[column]: table.cells(column) for column in others}
    names = [one or "" for one in joined.ids]
    columns = own | joined.described.to_dict("list") | {SAMPLE_NAMES: names}
    kept = [name for name in columns if folded(name) not in map(folded, outcome)]
    return pd.DataFrame(columns, joined.runs)[kept].iloc[list(rows)]
