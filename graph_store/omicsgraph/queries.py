"""Questions about a store's matrices and graphs, answered as DataFrames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from omicsgraph.adjacency import NETWORKS, Adjacency
from omicsgraph.errors import InputError, require_known
from omicsgraph.graph import Graph
from omicsgraph.matrix import Matrix
from omicsgraph.storage import SECTIONS, Storage
from omicsgraph.tiles import Scheduler

THRESHOLDS = tuple(tenth / 10 for tenth in range(1, 10))


def listing(store: Storage) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for section in SECTIONS:
        for name, attrs in store.entries(section).items():
            rows.append(
                {
                    "name": name,
                    "type": SECTIONS[section],
                    "kind": attrs["recipe"].get("kind", ""),
                    "measure": attrs["recipe"].get("measure", ""),
                    "genes": store.gene_count(section, name) if attrs["complete"] else None,
                    "edges": attrs.get("statistics", {}).get("edges"),
                    "complete": attrs["complete"],
                }
            )
    columns = ["name", "type", "kind", "measure", "genes", "edges", "complete"]
    return pd.DataFrame(rows, columns=columns).astype({"genes": "Int64", "edges": "Int64"})


def neighbors(entry: Matrix | Graph, gene: str, k: int, source: Matrix | None) -> pd.DataFrame:
    """`source` is the matrix that a graph was cut from. It ranks edges of equal weight."""
    if k < 1:
        raise InputError(f"k is {k}; ask for one neighbour or more")
    (position,) = entry.positions([gene])
    if isinstance(entry, Matrix):
        names, others = entry.genes, np.delete(np.arange(len(entry.genes)), position)
        columns = {"association": entry.chunks.row(position)[others]}
    else:
        names, (others, weight) = entry.node, entry.neighbours(position)
        columns = {"weight": weight}
        if source:
            heading = "overlap" if "overlap_matrix" in entry.attrs else "association"
            columns[heading] = source.chunks.row(position)[others]
    order = np.lexsort([-np.abs(column) for column in reversed(columns.values())])[:k]
    ranked = {heading: column[order] for heading, column in columns.items()}
    return pd.DataFrame({"gene": [names[other] for other in others[order]], **ranked})


def submatrix(matrix: Matrix, rows: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    wanted = np.array(matrix.positions(columns), dtype=np.int64)
    values = [matrix.chunks.row(position)[wanted] for position in matrix.positions(rows)]
    return pd.DataFrame(values, pd.Index(rows, name="gene"), list(columns))


def across_thresholds(
    entry: Matrix | Graph,
    thresholds: Sequence[float] | None,
    network: str | None,
    power: int | None,
    scheduler: Scheduler,
) -> pd.DataFrame:
    thresholds = THRESHOLDS if thresholds is None else thresholds
    if not len(thresholds) or not all(threshold >= 0 for threshold in thresholds):
        raise InputError("thresholds must be one or more numbers of 0 or more")
    if isinstance(entry, Graph):
        if network or power or (entry.weight == 1).all():
            raise InputError(
                "thresholds on a graph cut its weights, so it must be weighted and takes no "
                "network or power; otherwise ask about the matrix that it was cut from"
            )
        return pd.DataFrame([{"threshold": t, **_above(entry, t).statistics()} for t in thresholds])
    if network is not None:
        require_known(network, NETWORKS, "network")
    if power is not None and power < 1:
        raise InputError(f"power is {power}; it is a whole number from 1 up")
    from omicsgraph.thresholds import sweep  # loads SciPy, which the other queries do without

    adjacency = Adjacency(entry.chunks, network or "unsigned", power or 1)
    return pd.DataFrame(sweep(adjacency, thresholds, scheduler))


def _above(graph: Graph, threshold: float) -> Graph:
    keep = graph.weight > threshold
    return replace(graph, edge_index=graph.edge_index[:, keep], weight=graph.weight[keep])
