"""Reads an edge list: two columns of gene ids and perhaps a weight, or SIF, MITAB or an export."""

import re
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

import numpy as np

from omicsbase.errors import InputError, suggest
from omicsbase.text.lines import read_lines
from omicsbase.text.numbers import NumberStyle, decimal_mark, parse_number
from omicsbase.text.rows import TextRow, find_separator, split_rows
from omicsgraph.graphs.graph import Graph
from omicsgraph.networks import layouts
from omicsgraph.networks.gmt import is_gmt
from omicsgraph.networks.ids import all_forms, placeholders

_HEADING = re.compile(
    r"gene|protein|node|source|target|interact|participant|symbol|name|bait|prey|regulator|ligand|receptor|"
    r"uniprot|entrez|ensembl|^(from|to|tf|mirna|[ab]|(id|v|x|var|col|column)[ _.]?[12ab])$",
    re.IGNORECASE,
)
_P_VALUE = re.compile(
    r"^(?!.*log).*(fdr|(?<![a-z])(adj)?[pq][ _.-]?(val(ue)?s?|adj(ust(ed)?)?)?$)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\s,;|]+")
_WEIGHTS_TO_INSPECT = 10_000


def read_edge_list(
    path: Path, genes: Sequence[str], columns: Sequence[str] | None, *, weighted: bool
) -> Graph:
    """`columns` picks the two or three to use, by heading or by number from 1."""
    lines, known = read_lines(path), all_forms(genes)
    # SIF gives a node without edges a line of one word, and may begin with many of them.
    written = split_rows(path, lines, find_separator(path, filterfalse(_WORD.fullmatch, lines)))
    rows = [TextRow(line, [cell.strip() for cell in cells]) for line, cells in written]
    # Titles and comments go, but a heading may start with a # too.
    rows = [row for row in rows if any(row.cells[1:])] or rows
    rows = _without_row_names(rows, known)
    if columns := columns or layouts.known_columns(rows[0].cells):
        rows = _pick_columns(path, rows, columns)
    elif is_gmt(path, lines, known):
        raise InputError(f"{path} holds gene sets in GMT format; give it the kind pathways")
    else:
        rows = [row for row in rows if not row.cells[0].startswith("#")]
        rows = layouts.from_mitab(rows) or layouts.from_sif(path, rows, known) or rows
    if rows and _is_header(rows, known):
        if weighted and not columns and _P_VALUE.search(third := "".join(rows[0].cells[2:3])):
            raise InputError(
                f"{path}: as weights, {third!r} would favour the least certain edges; keep only "
                "the edges that you want, and set weighted to false"
            )
        rows = rows[1:]
    unnamed = placeholders(genes)
    if not (rows := [row for row in rows if unnamed.isdisjoint(row.cells[:2])]):
        raise InputError(f"{path} holds no edges")
    for line, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(f"{path}, line {line}: an edge needs two gene ids")

    has_weights = weighted and any(any(row.cells[2:]) for row in rows)
    weight = _weights(path, rows) if has_weights else np.ones(len(rows))
    node, ends = np.unique([row.cells[:2] for row in rows], return_inverse=True)
    source, target = ends.reshape(-1, 2)[weight > 0].T
    return Graph.from_pairs(node.tolist(), source, target, weight[weight > 0])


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
        if column.isdecimal() and 1 <= int(column) <= len(headings):
            positions.append(int(column) - 1)
        elif column in headings:
            positions.append(headings.index(column))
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
    advice = "name the two columns of genes, and any of weights, with columns"
    cells = [row.cells[2:3] for row in rows]
    mark = decimal_mark(path, cells[:_WEIGHTS_TO_INSPECT], "save the weights with decimal points")
    weights = [NumberStyle(mark).parse("".join(cell)) for cell in cells]
    for (line, (_, _, *rest)), weight in zip(rows, weights, strict=True):
        if any(rest[1:]):
            raise InputError(f"{path}, line {line}: more than three columns; {advice}")
        if weight is None or not 0 <= weight < np.finfo(np.float32).max:
            cell = "".join(rest)
            raise InputError(
                f"{path}, line {line}: the weight {cell!r} is not a number of 0 or more; {advice}"
            )
    return np.array(weights)
