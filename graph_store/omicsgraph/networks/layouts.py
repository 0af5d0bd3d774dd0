"""The layouts in which databases and Cytoscape write networks, as plain pairs of ids."""

import re
from pathlib import Path

from omicsbase.text.rows import TextRow

# Of STRING's API and web export, and of BioGRID's tables.
_KNOWN_COLUMNS = (
    ("preferredName_A", "preferredName_B", "score"),
    ("node1", "node2", "combined_score"),
    ("Official Symbol Interactor A", "Official Symbol Interactor B"),
)
_MITAB_COLUMNS, _MITAB_NEGATIVE = 15, slice(35, 36)
_MITAB_ID = re.compile(r'(?:^|\|)[^:|]+:"?([^|("]+)')
_MITAB_SYMBOL = re.compile(
    r"(?:^|\|)(?:[^:|]+:([^|(]+)\(gene name\)|[^:|]+/locuslink:([^|(]+)(?=\||$))"
)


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

    return [
        TextRow(line, [end(*cells[0:6:2]), end(*cells[1:6:2])])
        for line, cells in rows
        if cells[_MITAB_NEGATIVE] != ["true"]
    ]


def from_sif(path: Path, rows: list[TextRow], genes: set[str]) -> list[TextRow] | None:
    """SIF has a source, a word for the type of interaction, and any number of targets."""
    full = [row.cells for row in rows if len(row.cells) > 2]
    sources, types, targets = ({cells[column] for cells in full} for column in range(3))
    nodes = sources | genes
    like_sif = types.isdisjoint(nodes | targets) and len(targets & nodes) > len(targets) / 5
    if not (".sif" in path.name.lower() or (like_sif and not any(map(str.isdigit, types)))):
        return None
    # Further cells that hold no node are notes, as in Pathway Commons' files.
    further = {cell for cells in full for cell in cells[3:] if cell}
    is_ragged = len({*map(len, full)}) > 1 and len(full[0]) < max(map(len, full))
    end = None if is_ragged or not further.isdisjoint(nodes | targets) else 3
    return [TextRow(line, [cells[0], one]) for line, cells in rows for one in cells[2:end] if one]
