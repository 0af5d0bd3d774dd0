"""Topological overlap, as `TOMsimilarity` of R's WGCNA 1.72 with its defaults.

TOM_ij = (Σ_u a_iu a_uj + a_ij) / (min(k_i, k_j) + 1 - a_ij), where k_i = Σ_u a_iu.
"""

from functools import partial

import numpy as np
from dask.delayed import Delayed

from omicsbase.hashing import content_id
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Chunks, Matrix
from omicsgraph.storage.tiles import Scheduler, Tile, tile_task
from omicsgraph.wgcna.adjacency import Adjacency

ALGORITHM_VERSION = 1


def overlap_matrix(
    store: Storage, matrix: Matrix, adjacency: Adjacency, scheduler: Scheduler
) -> Matrix:
    recipe = {
        "measure": "overlap",
        "of": matrix.attrs["recipe"],
        "network": adjacency.network,
        "power": adjacency.power,
        "version": ALGORITHM_VERSION,
    }

    def tasks(chunks: Chunks, tiles: list[Tile]) -> list[Delayed]:
        return [tile_task(partial(_write_tile, chunks, adjacency), tile) for tile in tiles]

    return store.fill_matrix(
        f"overlap-{content_id(recipe, matrix.attrs['input_hash'])}",
        matrix.genes,
        tasks,
        recipe=recipe,
        input_hash=matrix.attrs["input_hash"],
        side=matrix.chunks.side,
        scheduler=scheduler,
    )


def _write_tile(chunks: Chunks, adjacency: Adjacency, tile: Tile) -> None:
    def of_tile(one: Tile) -> np.ndarray:
        return adjacency.of(adjacency.strength(one))

    direct = of_tile(tile)
    shared, k_rows, k_columns = direct.copy(), np.zeros(len(direct)), np.zeros(direct.shape[1])
    for through in chunks.spans():
        left = of_tile(Tile(tile.rows, through))
        right = left if tile.on_diagonal else of_tile(Tile(tile.columns, through))
        shared += left @ right.T
        k_rows += left.sum(axis=1)
        k_columns += right.sum(axis=1)
    chunks.write(tile, shared / (np.minimum.outer(k_rows, k_columns) + 1 - direct))
