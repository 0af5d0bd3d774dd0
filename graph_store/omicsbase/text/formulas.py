"""Keeps names from running as formulas when a table is opened in a spreadsheet."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def as_text(name: str) -> str:
    """A leading apostrophe stops a formula. It is itself escaped, so that `from_text` undoes it."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "'", "\t", "\r")) else name


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


def map_text(table: "pd.DataFrame", change: Callable[[str], str]) -> "pd.DataFrame":
    """A copy with every heading and cell changed that is text. Headings may repeat."""

    def changed(cell: object) -> object:
        return change(cell) if isinstance(cell, str) else cell

    table = table.rename(columns=changed)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            table.isetitem(position, table.iloc[:, position].map(changed))
    return table
