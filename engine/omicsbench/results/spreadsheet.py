"""CSV in which users' names stay text, in a spreadsheet and on the way back."""

from typing import IO

import pandas as pd

from omicsbase.text.formulas import as_text, from_text, map_text
from omicsbench.results.tables import TEXT_COLUMNS


def to_csv(table: pd.DataFrame) -> bytes:
    return map_text(table, as_text).to_csv(index=False, lineterminator="\n").encode()


def read_csv(file: IO[bytes]) -> pd.DataFrame:
    types = dict.fromkeys(TEXT_COLUMNS, str)
    table = pd.read_csv(file, dtype=types, keep_default_na=False, na_values=[""])
    return map_text(table, from_text)
