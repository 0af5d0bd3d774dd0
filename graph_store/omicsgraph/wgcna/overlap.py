"""Topological overlap, as `TOMsimilarity` of R's WGCNA 1.72 with its defaults.

TOM_ij = (Σ_u a_iu a_uj + a_ij) / (min(k_i, k_j) + 1 - a_ij), where k_i = Σ_u a_iu.
In the signed overlap, the numerator is the size of that sum with each correlation's sign.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed

from omicsbase.hashing import content_id
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Chunks, Matrix
from omicsgraph.storage.tiles import Scheduler, Tile, tile_task
from omicsgraph.wgcna.adjacency import Adjacency

ALGORITHM_VERSION = 1

# Products of smaller adjacencies would be subnormal in float32, which is slow on many processors.
_NEGLIGIBLE = 1e-18


def overlap_matrix(
    store: Storage,
    matrix: Matrix,
    adjacency: Adjacency,
    scheduler: Scheduler,
    *,
    in_memory: bool = False,
    signed: bool = False,
) -> Matrix:
    """With `in_memory` the tiles share the adjacency, and otherwise each computes its own rows."""
    recipe = {
        "measure": "overlap",
        "of": matrix.attrs["recipe"],
        "network": adjacency.network,
        "power": adjacency.power,
        "version": ALGORITHM_VERSION,
    }
    recipe |= {"signed": True} if signed else {}
    band_of = partial(_band, adjacency, signed)

    def tasks(chunks: Chunks, tiles: list[Tile]) -> list[Delayed]:
        if not in_memory:
            return [tile_task(partial(_read_and_write, chunks, band_of), tile) for tile in tiles]
        band = {s.start: dask.delayed(partial(band_of, s))() for s in chunks.spans()}
        write = partial(_write_tile, chunks)
        return [tile_task(write, t, band[t.rows.start], band[t.columns.start]) for t in tiles]

    return store.fill_matrix(
        f"overlap-{content_id(recipe, matrix.attrs['input_hash'])}",
        matrix.genes,
        tasks,
        recipe=recipe,
        input_hash=matrix.attrs["input_hash"],
        side=matrix.chunks.side,
        scheduler=scheduler,
    )


class _Band(NamedTuple):
    adjacency: np.ndarray  # float32 [some genes, all genes]
    connectivity: np.ndarray


def _band(adjacency: Adjacency, signed: bool, rows: slice) -> _Band:
    values = np.empty((rows.stop - rows.start, adjacency.chunks.size), np.float32)
    for columns in adjacency.chunks.spans():
        block = adjacency.of(adjacency.strength(Tile(rows, columns)), np.float32)
        np.multiply(block, block > _NEGLIGIBLE, out=values[:, columns])
    connectivity = values.sum(axis=1)
    return _Band(
        np.copysign(values, adjacency.chunks.band(rows)) if signed else values, connectivity
    )


def _read_and_write(chunks: Chunks, band_of: Callable[[slice], _Band], tile: Tile) -> None:
    left = band_of(tile.rows)
    _write_tile(chunks, tile, left, left if tile.on_diagonal else band_of(tile.columns))


def _write_tile(chunks: Chunks, tile: Tile, left: _Band, right: _Band) -> None:
    direct = left.adjacency[:, tile.columns]
    shared = left.adjacency @ right.adjacency.T
    shared += direct
    most = np.minimum.outer(left.connectivity + 1, right.connectivity + 1)
    most -= np.abs(direct)
    shared /= most
    chunks.write(tile, np.abs(shared, out=shared))
