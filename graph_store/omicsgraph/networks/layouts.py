"""The layouts in which databases and Cytoscape write networks, as plain pairs of ids."""

import re
from pathlib import Path

from omicsbase.text.numbers import parse_number
from omicsbase.text.rows import TextRow

# Of STRING's API and web export, BioGRID, networkx and Gephi, igraph, and WGCNA; in lower case.
_KNOWN_COLUMNS = (
    ("preferredname_a", "preferredname_b", "score"),
    ("node1", "node2", "combined_score"),
    ("official symbol interactor a", "official symbol interactor b"),
    ("source", "target", "weight"),
    ("from", "to", "weight"),
    ("fromnode", "tonode", "weight"),
)
_MITAB_COLUMNS, _MITAB_NEGATIVE = 15, slice(35, 36)
_MITAB_ID = re.compile(r'(?:^|\|)[^:|]+:"?([^|("]+)')
_MITAB_SYMBOL = re.compile(
    r"(?:^|\|)(?:[^:|]+:([^|(]+)\(gene name\)|[^:|]+/locuslink:([^|(]+)(?=\||$))"
)


def known_columns(header: list[str]) -> list[str] | None:
    headings = {cell.lstrip("# ").casefold(): cell for cell in header}
    # A comment that is split at its spaces has a cell more than the rows.
    known = (names for names in _KNOWN_COLUMNS if headings.keys() >= {*names} and header[0] != "#")
    return next(([headings[name] for name in names] for names in known), None)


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
    like_sif = like_sif and all(parse_number(one) is None for one in types if one)
    if not (like_sif or ".sif" in path.name.lower()):
        return None
    # Further cells that hold no node are notes, as in Pathway Commons' files.
    further = {cell for cells in full for cell in cells[3:] if cell}
    is_ragged = len({*map(len, full)}) > 1 and len(full[0]) < max(map(len, full))
    end = None if is_ragged or not further.isdisjoint(nodes | targets) else 3
    return [TextRow(line, [cells[0], one]) for line, cells in rows for one in cells[2:end] if one]
