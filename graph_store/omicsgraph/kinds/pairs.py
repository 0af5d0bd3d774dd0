"""Picks pairs out of a stored matrix exactly, without holding it in memory.

A pair of strength 0 is never picked. Ties go to the pair that comes first in gene order.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from omicsgraph.storage.tiles import Scheduler, Tile, map_tiles
from omicsgraph.wgcna.adjacency import Adjacency

# Positive float32 values sort as their bit patterns do, so the top bits make histogram bins.
_DROPPED_BITS = 16
_BINS = (int(np.float32(1).view(np.int32)) >> _DROPPED_BITS) + 1
_POSITION_MASK = 2**32 - 1


class Pairs(NamedTuple):
    edge_index: np.ndarray  # int32 [2, pairs], source < target, sorted
    strength: np.ndarray


def strongest_pairs(adjacency: Adjacency, count: int, scheduler: Scheduler) -> Pairs:
    """The `count` strongest. One pass finds roughly where they end, and a second collects them."""
    histograms = map_tiles(partial(_histogram, adjacency), adjacency.chunks.tiles(), scheduler)
    from_top = np.cumsum(np.sum(histograms, axis=0)[::-1])
    lowest_bin = max(_BINS - 1 - int(np.searchsorted(from_top, count)), 0)
    floor = np.int32(lowest_bin << _DROPPED_BITS).view(np.float32)
    edge_index, strength = _collect(adjacency, partial(np.less_equal, floor), scheduler)
    if len(strength) <= count:
        return Pairs(edge_index, strength)
    best_left_out = np.partition(strength, -count - 1)[-count - 1]
    keep = strength > best_left_out
    keep[np.flatnonzero(strength == best_left_out)[: count - keep.sum()]] = True
    return Pairs(np.compress(keep, edge_index, axis=1), strength[keep])


def pairs_above(adjacency: Adjacency, threshold: float, scheduler: Scheduler) -> Pairs:
    return _collect(adjacency, partial(_above, adjacency, threshold), scheduler)


def count_above(adjacency: Adjacency, threshold: float, scheduler: Scheduler) -> int:
    task = partial(_count, adjacency, threshold)
    return sum(map_tiles(task, adjacency.chunks.tiles(), scheduler))


def nearest_pairs(adjacency: Adjacency, k: int, scheduler: Scheduler) -> Pairs:
    """The pairs in which either gene is among the other's `k` strongest."""
    size = adjacency.chunks.size
    bands = [Tile(rows, slice(0, size)) for rows in adjacency.chunks.spans()]
    ranks = np.concatenate(map_tiles(partial(_nearest, adjacency, k), bands, scheduler))
    gene, place = np.nonzero(ranks > _POSITION_MASK)
    partner = _POSITION_MASK - (ranks[gene, place] & _POSITION_MASK)
    strength = (ranks[gene, place] >> 32).astype(np.int32).view(np.float32)
    edge_index, first = np.unique(np.sort([gene, partner], axis=0), axis=1, return_index=True)
    return Pairs(edge_index.astype(np.int32), strength[first])


def _histogram(adjacency: Adjacency, tile: Tile) -> np.ndarray:
    bits = adjacency.strength_once(tile).view(np.int32).ravel()
    return np.bincount(np.maximum(bits, 0) >> _DROPPED_BITS, minlength=_BINS)


def _above(adjacency: Adjacency, threshold: float, strength: np.ndarray) -> np.ndarray:
    return adjacency.of(strength) > threshold


def _count(adjacency: Adjacency, threshold: float, tile: Tile) -> int:
    return int(_above(adjacency, threshold, adjacency.strength_once(tile)).sum())


def _collect(
    adjacency: Adjacency, wanted: Callable[[np.ndarray], np.ndarray], scheduler: Scheduler
) -> Pairs:
    tiles = adjacency.chunks.tiles()
    found = map_tiles(partial(_from_tile, adjacency, wanted), tiles, scheduler)
    total = sum(len(pairs.strength) for pairs in found)
    result, start = Pairs(np.empty((2, total), np.int32), np.empty(total, np.float32)), 0
    # Tiles come band by band, left to right, so sorting a band by source alone sorts its pairs.
    for tiles_in_band in range(len(adjacency.chunks.spans()), 0, -1):
        band, found = found[:tiles_in_band], found[tiles_in_band:]
        edge_index = np.concatenate([pairs.edge_index for pairs in band], axis=1)
        order = np.argsort(edge_index[0], kind="stable")
        place = slice(start, start := start + len(order))
        result.edge_index[:, place] = edge_index[:, order]
        result.strength[place] = np.concatenate([pairs.strength for pairs in band])[order]
    return result


def _from_tile(
    adjacency: Adjacency, wanted: Callable[[np.ndarray], np.ndarray], tile: Tile
) -> Pairs:
    block = adjacency.strength_once(tile)
    flat = np.flatnonzero(wanted(block) & (block > 0))
    rows, columns = np.divmod(flat.astype(np.int32), block.shape[1])
    ends = np.array([rows + tile.rows.start, columns + tile.columns.start])
    return Pairs(ends, block.ravel()[flat])


def _nearest(adjacency: Adjacency, k: int, band: Tile) -> np.ndarray:
    """Each gene's top ranks: integers of a strength's bits, then the position counted backwards."""
    best = np.empty((band.rows.stop - band.rows.start, 0), np.int64)
    for columns in adjacency.chunks.spans():
        bits = adjacency.strength(Tile(band.rows, columns)).view(np.int32).astype(np.int64)
        ranks = (bits << 32) | (_POSITION_MASK - np.arange(columns.start, columns.stop))
        best = np.concatenate([best, ranks], axis=1)
        if best.shape[1] > k:
            best = np.partition(best, -k, axis=1)[:, -k:].copy()
    return best
