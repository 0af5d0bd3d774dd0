"""Questions about a store's matrices and graphs, answered as DataFrames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, require_known
from omicsgraph.graphs.graph import Graph
from omicsgraph.storage.entries import ENTRY_TYPES, Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.wgcna.adjacency import NETWORKS, Adjacency

THRESHOLDS = tuple(tenth / 10 for tenth in range(1, 10))


def listing(store: Storage) -> pd.DataFrame:
    rows = []
    for entry_type in ENTRY_TYPES:
        for name, attrs in store.entries(entry_type).items():
            recipe, complete = attrs["recipe"], attrs["complete"]
            what = (ENTRY_TYPES[entry_type], recipe.get("kind", ""), recipe.get("measure", ""))
            genes = store.gene_count(entry_type, name) if complete else None
            rows.append((name, *what, genes, attrs.get("statistics", {}).get("edges"), complete))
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
    from omicsgraph.store.thresholds import sweep  # loads SciPy, which the other queries do without

    adjacency = Adjacency(entry.chunks, network or "unsigned", power or 1)
    return pd.DataFrame(sweep(adjacency, thresholds, scheduler))


def _above(graph: Graph, threshold: float) -> Graph:
    keep = graph.weight > threshold
    return replace(graph, edge_index=graph.edge_index[:, keep], weight=graph.weight[keep])
