"""Reads gene sets in GMT format: per line a name, a description and the genes, between tabs."""

import re
from pathlib import Path

from omicsbase.errors import InputError
from omicsbase.text.lines import read_lines


def read_gmt(path: Path) -> dict[str, frozenset[str]]:
    sets: dict[str, frozenset[str]] = {}
    for number, cells in enumerate(map(_cells, read_lines(path)), start=1):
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


def is_gmt(path: Path, lines: list[str]) -> bool:
    """Whether each line has a name of its own, and from its third cell on nothing but genes."""
    rows = [cells for cells in map(_cells, lines[:200]) if any(cells) and "#" not in cells[0][:1]]
    names, members = {cells[0] for cells in rows}, [[*filter(None, c[2:])] for c in rows]
    genes = {gene for own in members for gene in own}
    # An edge list's further columns hold scores and blanks, or the same few words.
    is_plain = not any(re.fullmatch(r"-|-?\d*\.\d+", gene) for gene in genes)
    is_varied = all(
        len({*column}) > max(len(rows) / 5, 1) for column in zip(*members, strict=False)
    )
    is_wide = max(map(len, members), default=0) > 1 and len(names) == len(rows)
    by_content = is_wide and is_plain and is_varied and names.isdisjoint(genes)
    return ".gmt" in path.name.lower() or (by_content and ".sif" not in path.name.lower())


def _cells(line: str) -> list[str]:
    # The format has no quoting, though spreadsheets add some.
    return [cell.strip().strip('"').strip() for cell in line.split("\t")]
