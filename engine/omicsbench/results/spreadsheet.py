"""CSV in which users' names stay text, in a spreadsheet and on the way back."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from omicsgraph.text.formulas import as_text, from_text

_TEXT = (
    *("cohort", "model", "graph", "control", "verdict", "reason"),
    "baseline",
)


def to_csv(table: pd.DataFrame) -> bytes:
    return _map_text(table, as_text).to_csv(index=False, lineterminator="\n").encode()


def read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values=[""],
    )
    return _map_text(table, from_text)


def _map_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    text = table.columns.intersection(_TEXT)
    return table.assign(**{name: table[name].map(change, na_action="ignore") for name in text})
