"""WGCNA's choice of power.

Matches `pickSoftThreshold` of R's WGCNA 1.72 (Zhang and Horvath 2005; Langfelder and Horvath 2008).
"""

from functools import partial

import numpy as np

from omicsbase.batches import spans
from omicsgraph.storage.tiles import Scheduler, Tile, sum_by_gene
from omicsgraph.wgcna.adjacency import Adjacency

POWERS = (*range(1, 11), *range(12, 21, 2))
_BINS = 10
# Fewer would fit a smaller cache, but with such short steps threads wait for each other.
_ROWS_IN_CACHE = 128


def scan_powers(adjacency: Adjacency, scheduler: Scheduler) -> list[dict[str, float]]:
    """A row per candidate power: the scale-free fit and the connectivities it gives."""
    tiles = adjacency.chunks.tiles()
    connectivity = sum_by_gene(partial(_tile_connectivity, adjacency), tiles, scheduler)
    return [
        {
            "power": power,
            **_scale_free_fit(k),
            "mean_k": float(k.mean()),
            "median_k": float(np.median(k)),
            "max_k": float(k.max()),
        }
        for power, k in zip(POWERS, connectivity, strict=True)
    ]


def choose_power(table: list[dict[str, float]], r2_cut: float) -> tuple[int, bool]:
    """The first power over the R² cut, else the best-fitting one; and whether it is over."""
    over = [row for row in table if row["r2"] > r2_cut]
    chosen = over[0] if over else max(table, key=lambda row: row["r2"])
    return int(chosen["power"]), bool(over)


def _tile_connectivity(adjacency: Adjacency, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
    strength = adjacency.strength(tile)
    of_rows, of_columns = (np.zeros((len(POWERS), size)) for size in strength.shape)
    down, across = np.ones(_ROWS_IN_CACHE), np.ones(strength.shape[1])
    for rows in spans(len(strength), _ROWS_IN_CACHE):
        base = strength[rows].astype(np.float64)
        factors, raised = {1: base, 2: base * base}, np.ones_like(base)
        for position, step in enumerate(np.diff(POWERS, prepend=0)):
            raised *= factors[step]
            # Products with ones are sums, at BLAS's speed.
            of_rows[position, rows] = raised @ across
            of_columns[position] += down[: len(raised)] @ raised
    return of_rows, of_columns


def _scale_free_fit(k: np.ndarray) -> dict[str, float]:
    """Regress log share on log mean connectivity over equal-width bins."""
    if np.ptp(k) <= 1e-9 * k.max():
        return {"r2": 0.0, "slope": 0.0}
    edges = np.linspace(k.min(), k.max(), _BINS + 1)
    bins = np.searchsorted(edges[1:-1], k, side="left")
    counts = np.bincount(bins, minlength=_BINS)
    means = np.bincount(bins, weights=k, minlength=_BINS) / np.maximum(counts, 1)
    x = np.log10(np.where(means > 0, means, (edges[:-1] + edges[1:]) / 2))
    y = np.log10(counts / len(k) + 1e-9)
    (xx, xy), (_, yy) = np.cov(x, y)
    return {"r2": float(xy**2 / (xx * yy)) if np.ptp(counts) else 0.0, "slope": float(xy / xx)}
