"""Finds exactly the strongest pairs of a stored matrix, without holding it in memory."""

from functools import partial

import numpy as np
import zarr

from omicsgraph.graph import pair_keys
from omicsgraph.matrix import Matrix, read_tile
from omicsgraph.tiles import Scheduler, Tile, map_tiles

# Positive float32 values sort as their bit patterns do, so the top bits make histogram bins.
_DROPPED_BITS = 16
_BINS = (int(np.float32(1).view(np.int32)) >> _DROPPED_BITS) + 1


def strongest_pairs(
    matrix: Matrix, count: int, *, scheduler: Scheduler = "threads"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Source, target and value of the `count` largest positive pairs; fewer if there are fewer.

    Ties go to the pair that comes first in gene order.
    """
    tiles = matrix.tiles()
    histogram = np.sum(map_tiles(partial(_histogram, matrix.values), tiles, scheduler), axis=0)
    from_top = np.cumsum(histogram[::-1])
    lowest_bin = max(_BINS - 1 - int(np.searchsorted(from_top, count)), 0)
    floor = np.int32(lowest_bin << _DROPPED_BITS).view(np.float32)
    found = map_tiles(partial(_pairs_from, matrix.values, floor), tiles, scheduler)
    source, target, value = (np.concatenate(column) for column in zip(*found, strict=True))
    keep = np.lexsort((pair_keys(source, target, len(matrix.genes)), -value))[:count]
    return source[keep], target[keep], value[keep]


def _each_pair_once(values: zarr.Array, tile: Tile) -> np.ndarray:
    block = read_tile(values, tile)
    return np.triu(block, 1) if tile.on_diagonal else block


def _histogram(values: zarr.Array, tile: Tile) -> np.ndarray:
    block = _each_pair_once(values, tile)
    return np.bincount(block[block > 0].view(np.int32) >> _DROPPED_BITS, minlength=_BINS)


def _pairs_from(values: zarr.Array, floor: np.float32, tile: Tile) -> tuple[np.ndarray, ...]:
    block = _each_pair_once(values, tile)
    rows, columns = np.nonzero((block >= floor) & (block > 0))
    source, target = rows + tile.rows.start, columns + tile.columns.start
    return source.astype(np.int32), target.astype(np.int32), block[rows, columns]
