"""Reads gene sets in GMT format: per line a name, a description and the genes, between tabs."""

from pathlib import Path

from omicsbase.errors import InputError
from omicsbase.text.rows import read_text


def read_gmt(path: Path) -> dict[str, frozenset[str]]:
    sets: dict[str, frozenset[str]] = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        # The format has no quoting, though spreadsheets add some.
        cells = [cell.strip().strip('"').strip() for cell in line.split("\t")]
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2:
            raise InputError(
                f"{path}, line {number}: a GMT line holds a name, a description and genes, "
                "separated by tabs"
            )
        members = frozenset(filter(None, cells[2:]))
        if sets.setdefault(cells[0], members) != members:
            sets[f"{cells[0]} (line {number})"] = members
    if not sets:
        raise InputError(f"{path} holds no gene set")
    return sets
