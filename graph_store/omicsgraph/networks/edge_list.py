"""Reads an edge list: two columns of gene ids, then optionally a weight."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsbase.errors import InputError, suggest
from omicsbase.text.numbers import NumberReader, parse_number
from omicsbase.text.rows import TextRow, read_rows
from omicsgraph.graphs.graph import Graph
from omicsgraph.networks.ids import placeholders

_HEADING = re.compile(
    r"gene|protein|node|source|target|interact|symbol|name|bait|prey|regulator|ligand|receptor|"
    r"uniprot|entrez|ensembl|^(from|to|tf|mirna|[ab]|(id|v|x|var|col|column)[ _.]?[12ab])$",
    re.IGNORECASE,
)


def read_edge_list(
    path: Path, genes: Sequence[str], columns: Sequence[str] | None, *, weighted: bool
) -> Graph:
    """`columns` picks the two or three to use, by heading or by number from 1."""
    written = read_rows(path, ragged=True)
    rows = [TextRow(line, [cell.strip() for cell in cells]) for line, cells in written]
    rows = _without_row_names(rows, set(genes))
    if columns:
        rows = _pick_columns(path, rows, columns)
    rows = [row for row in rows if not row.cells[0].startswith("#")]
    if rows and _is_header(rows, set(genes)):
        rows = rows[1:]
    unnamed = placeholders(genes)
    rows = [row for row in rows if unnamed.isdisjoint(row.cells[:2])]
    if not rows:
        raise InputError(f"{path} holds no edges")
    for line, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(f"{path}, line {line}: an edge needs two gene ids")

    has_weights = weighted and any(any(row.cells[2:]) for row in rows)
    weight = _weights(path, rows) if has_weights else np.ones(len(rows))
    node = sorted({gene for row in rows for gene in row.cells[:2]})
    position = {gene: index for index, gene in enumerate(node)}
    ends = np.array([[position[row.cells[end]] for row in rows] for end in (0, 1)])
    return Graph.from_pairs(node, ends[0, weight > 0], ends[1, weight > 0], weight[weight > 0])


def _without_row_names(rows: list[TextRow], genes: set[str]) -> list[TextRow]:
    """R and pandas write row names first, under a blank heading or under none."""
    header, *body = rows
    unheaded = not genes.issuperset(header.cells[:2]) and all(
        len(cells) == len(header.cells) + 1 and cells[0].isdecimal() for _, cells in body
    )
    unheaded = unheaded and len({cells[0] for _, cells in body}) == len(body)
    if not body or (header.cells[0] and not unheaded):
        return rows
    headings = header.cells if unheaded else header.cells[1:]
    edges = [TextRow(line, cells[1:] or [""]) for line, cells in body]
    return [TextRow(header.line, headings), *edges]


def _pick_columns(path: Path, rows: list[TextRow], columns: Sequence[str]) -> list[TextRow]:
    headings = [cell.lstrip("# ") for cell in rows[0].cells]
    positions = []
    for column in (column.lstrip("# ") for column in columns):
        if column in headings:
            positions.append(headings.index(column))
        elif column.isdecimal() and 1 <= int(column) <= len(headings):
            positions.append(int(column) - 1)
        else:
            raise InputError(f"{path} has no column {column!r}; {suggest(column, headings)}")
    by_heading = not all(column.isdecimal() for column in columns)
    return [
        TextRow(line, ["".join(cells[position : position + 1]) for position in positions])
        for line, cells in rows[by_heading:]
        if not cells[0].startswith("#")
    ]


def _is_header(rows: list[TextRow], genes: set[str]) -> bool:
    """Whether the first row names no two genes, and has text above numbers or reads as headings."""
    first, *others = (row.cells for row in rows)
    known = genes.union(*(cells[:2] for cells in others))
    if known.issuperset(first[:2]):
        return False
    third = [parse_number("".join(cells[2:3])) for cells in (first, *others[:1])]
    above_number = third[-1] is not None and not np.isnan(third[-1])
    if third[0] is None and above_number and not first[2][0].isdigit():
        return True
    worded = all(map(_HEADING.search, first[:2])) or first[:2] == ["0", "1"]
    return worded and known.isdisjoint(first[:2])


def _weights(path: Path, rows: list[TextRow]) -> np.ndarray:
    advice = "pick the columns with columns (1,3 for SIF), or the first two with weighted: false"
    numbers, weights = NumberReader(path), []
    for line, cells in rows:
        if any(cells[3:]):
            raise InputError(f"{path}, line {line}: more than three columns; {advice}")
        cell = "".join(cells[2:3])
        value = parse_number(cell)
        if value is None or not 0 <= value < np.finfo(np.float32).max:
            raise InputError(
                f"{path}, line {line}: the weight {cell!r} is not a number of 0 or more; {advice}"
            )
        weights.append(numbers.read([cell], line, ["weight"])[0][0])
    numbers.finish()
    return np.array(weights)
