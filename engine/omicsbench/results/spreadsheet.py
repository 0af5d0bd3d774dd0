"""CSV in which users' names stay text, in a spreadsheet and on the way back."""

from pathlib import Path

import pandas as pd

_TEXT = (
    *("cohort", "model", "graph", "control", "verdict", "reason"),
    "baseline",
)
# A leading apostrophe stops a formula. It is itself escaped, so that reading can undo it.
_NEEDS_ESCAPE = r"^(?=[=+\-@'])"


def to_csv(table: pd.DataFrame) -> bytes:
    text = table.columns.intersection(_TEXT)
    escaped = table.assign(
        **{
            name: table[name].astype("string").str.replace(_NEEDS_ESCAPE, "'", regex=True)
            for name in text
        }
    )
    return escaped.to_csv(index=False, lineterminator="\n").encode()


def read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT, str),
        keep_default_na=False,
        na_values=[""],
    )
    text = table.columns.intersection(_TEXT)
    return table.assign(**{name: table[name].str.removeprefix("'") for name in text})
