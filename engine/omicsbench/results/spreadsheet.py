"""CSV in which users' names stay text, in a spreadsheet and on the way back."""

from collections.abc import Callable
from typing import IO

import pandas as pd

from omicsbase.text.formulas import as_text, from_text
from omicsbench.results.tables import TEXT_COLUMNS


def to_csv(table: pd.DataFrame) -> bytes:
    named = _map_text(table, as_text).rename(columns=as_text)
    return named.to_csv(index=False, lineterminator="\n").encode()


def read_csv(file: IO[bytes]) -> pd.DataFrame:
    types = dict.fromkeys(TEXT_COLUMNS, str)
    table = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=[""])
    return _map_text(table, from_text)


def _map_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    text = table.select_dtypes(exclude="number").columns.intersection(TEXT_COLUMNS)
    return table.assign(**{name: table[name].map(change, na_action="ignore") for name in text})
