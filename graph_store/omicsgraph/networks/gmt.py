"""Reads gene sets in GMT format: per line a name, a description and the genes, between tabs."""

import re
from pathlib import Path

from omicsbase.errors import InputError
from omicsbase.text.lines import read_lines

_WEIGHT = re.compile(r",\d+\.\d+$")  # Enrichr writes TP53,1.0
_LAYOUT = "a GMT line holds a name, a description and genes, separated by tabs"


def read_gmt(path: Path) -> dict[str, frozenset[str]]:
    sets: dict[str, frozenset[str]] = {}
    for number, cells in enumerate(map(_cells, read_lines(path)), start=1):
        if not any(cells) or cells[0].startswith("#"):
            continue
        if len(cells) < 2:
            raise InputError(f"{path}, line {number}: {_LAYOUT}")
        members = frozenset(_WEIGHT.sub("", cell) for cell in cells[2:] if cell)
        if sets.setdefault(cells[0], members) != members:
            sets[f"{cells[0]} (line {number})"] = members
    if not any(sets.values()):
        raise InputError(f"{path} holds no gene set; {_LAYOUT}")
    return sets


def is_gmt(path: Path, lines: list[str], genes: set[str]) -> bool:
    """Whether the cohort's genes stand in several cells from the third on, after a set's name."""
    rows = [cells for cells in map(_cells, lines[:2000]) if len(cells) > 2]
    places = [place for cells in rows for place, cell in enumerate(cells) if cell in genes]
    # A set may be named after a gene, and then only its description tells it from SIF.
    is_described = all(re.match(r"(na)?$|http", cells[1], re.IGNORECASE) for cells in rows)
    is_named = is_described or places.count(0) + places.count(1) < len(places) / 20
    return ".gmt" in path.name.lower() or (is_named and len({*places} - {0, 1}) > 1)


def _cells(line: str) -> list[str]:
    # The format has no quoting, though spreadsheets add some.
    return [cell.strip().strip('"').strip() for cell in line.split("\t")]
