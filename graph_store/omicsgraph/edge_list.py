"""Reads a network from an edge list: two columns of gene ids, then optionally a weight."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from omicsgraph.errors import InputError, some
from omicsgraph.graph import Graph
from omicsgraph.text.numbers import NumberReader, parse_number
from omicsgraph.text.rows import Row, read_rows

_LEAST_MATCHED_SHARE = 0.01


def read_edge_list(path: Path, genes: Sequence[str], *, weighted: bool = True) -> Graph:
    """The file's edges among `genes`, matched exactly. `matched_genes` counts those it names.

    A header needs no detection unless it names the weights: its cells match no gene.
    """
    rows = [
        Row(line, [cell.strip() for cell in cells])
        for line, cells in read_rows(path)
        if not cells[0].startswith("#")
    ]
    for line, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise InputError(f"{path}, line {line}: an edge needs two gene ids")
    weight = np.ones(len(rows))
    if weighted and any(any(row.cells[2:]) for row in rows):
        if parse_number("".join(rows[0].cells[2:3])) is None and len(rows) > 1:
            rows = rows[1:]
        weight = _weights(path, rows)

    position = {gene: index for index, gene in enumerate(genes)}
    ends = np.array([[position.get(row.cells[end], -1) for row in rows] for end in (0, 1)], int)
    named = dict.fromkeys(gene for row in rows for gene in row.cells[:2])
    matched = sum(gene in position for gene in named)
    if matched < max(2, _LEAST_MATCHED_SHARE * min(len(named), len(genes))):
        raise InputError(
            f"{path} names only {matched} of the {len(genes):,} genes: its ids look like "
            f"{some(list(named)[-3:])} and the data's like {some(genes[:3])}. "
            "Is it another species, or another kind of id?"
        )
    kept = (ends >= 0).all(axis=0) & (weight > 0)
    if not kept.any():
        raise InputError(
            f"no row of {path} joins two of the data's genes; are the ids in its first two columns?"
        )
    return Graph.from_pairs(
        genes, ends[0, kept], ends[1, kept], weight[kept], matched_genes=matched
    )


def _weights(path: Path, rows: list[Row]) -> np.ndarray:
    advice = "to use the first two columns alone, set weighted: false"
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
        weights.append(numbers.read([cell], line, ["weight"])[0])
    numbers.finish()
    return np.array(weights)
