"""The layouts in which databases and Cytoscape write networks, as plain pairs of ids."""

import re
from pathlib import Path

from omicsbase.text.rows import TextRow

# Of STRING's web export and of BioGRID's tables.
_KNOWN_COLUMNS = (
    ("node1", "node2", "combined_score"),
    ("Official Symbol Interactor A", "Official Symbol Interactor B"),
)
_MITAB_COLUMNS = 15
_MITAB_ID = re.compile(r'(?:^|\|)[^:|]+:"?([^|("]+)')
_MITAB_SYMBOL = re.compile(
    r"(?:^|\|)(?:[^:|]+:([^|(]+)\(gene name\)|[^:|]+/locuslink:([^|(]+)(?=\||$))"
)
_MOST_INTERACTION_TYPES = 30


def known_columns(header: list[str]) -> tuple[str, ...] | None:
    headings = {cell.lstrip("# ") for cell in header}
    return next((columns for columns in _KNOWN_COLUMNS if headings.issuperset(columns)), None)


def from_mitab(rows: list[TextRow]) -> list[TextRow] | None:
    """Each end by its ids and gene names, without their databases' prefixes."""
    if not (rows and len(rows[-1].cells) >= _MITAB_COLUMNS and _MITAB_ID.match(rows[-1].cells[0])):
        return None

    def end(ids: str, *other_names: str) -> str:
        symbols = map("".join, _MITAB_SYMBOL.findall("|".join(other_names)))
        return "|".join(dict.fromkeys([*_MITAB_ID.findall(ids), *symbols])) or "-"

    return [TextRow(line, [end(*cells[0:6:2]), end(*cells[1:6:2])]) for line, cells in rows]


def from_sif(path: Path, rows: list[TextRow], genes: set[str]) -> list[TextRow] | None:
    """SIF has a source, one of a few types of interaction, and any number of targets."""
    edges = [TextRow(line, [cells[0], one]) for line, cells in rows for one in cells[2:] if one]
    types = {cell for row in rows for cell in row.cells[1:2]}
    sources, targets = ({row.cells[end] for row in edges} for end in (0, 1))
    numbers = [one for one in targets if re.fullmatch(r"[-+.,\de]*\d", one)]
    like_sif = (
        len(types) <= _MOST_INTERACTION_TYPES
        and (len(types) < len(targets) or not genes.isdisjoint(targets))
        and types.isdisjoint(sources | targets | genes)
        and (not numbers or bool(sources.intersection(numbers)))
    )
    return edges if like_sif or ".sif" in map(str.lower, path.suffixes) else None
