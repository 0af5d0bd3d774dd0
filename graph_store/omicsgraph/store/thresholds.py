"""The statistics of the graphs that a range of thresholds would cut from a stored matrix."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from omicsgraph.graphs.graph import summarise
from omicsgraph.storage.tiles import Scheduler, Tile, map_tiles
from omicsgraph.wgcna.adjacency import Adjacency


def sweep(
    adjacency: Adjacency, thresholds: Sequence[float], scheduler: Scheduler
) -> list[dict[str, float]]:
    """No graph is built: each tile gives its degrees, and a few links with the same components."""
    size, tiles = adjacency.chunks.size, adjacency.chunks.tiles()
    found = map_tiles(partial(_reduce_tile, adjacency, tuple(thresholds)), tiles, scheduler)
    rows = []
    for threshold, of_tiles in zip(thresholds, zip(*found, strict=True), strict=True):
        genes, degrees, leaders = np.concatenate(of_tiles, axis=1)
        links = sparse.coo_array((np.ones(len(genes)), (genes, leaders)), shape=(size, size))
        membership = connected_components(links, directed=False)[1]
        statistics = summarise(np.bincount(genes, degrees, size).astype(np.int64), membership)
        rows.append({"threshold": threshold, **statistics})
    return rows


def _reduce_tile(
    adjacency: Adjacency, thresholds: tuple[float, ...], tile: Tile
) -> list[np.ndarray]:
    """Per threshold: the tile's genes, their degrees in it, and their component's first gene."""
    values = adjacency.of(adjacency.strength_once(tile))
    genes, reduced = np.r_[tile.rows, tile.columns], []
    for threshold in thresholds:
        above = values > threshold
        degrees = np.concatenate([above.sum(axis=1), above.sum(axis=0)])
        row_ends = np.r_[0, np.cumsum(degrees[: len(above)]), [above.sum()] * above.shape[1]]
        columns = np.flatnonzero(above) % above.shape[1] + len(above)
        links = sparse.csr_array((np.ones(len(columns)), columns, row_ends), (len(genes),) * 2)
        membership = connected_components(links, directed=False)[1]
        leaders = genes[np.unique(membership, return_index=True)[1]][membership]
        reduced.append(np.array([genes, degrees, leaders], np.int32))
    return reduced
