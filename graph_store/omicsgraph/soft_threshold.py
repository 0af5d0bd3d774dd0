"""WGCNA's choice of power for a signed hybrid network.

Matches `pickSoftThreshold` of R's WGCNA 1.72 (Zhang and Horvath 2005; Langfelder and Horvath 2008).
"""

from functools import partial

import numpy as np
import zarr

from omicsgraph.matrix import Matrix, read_tile
from omicsgraph.tiles import Scheduler, Tile, map_tiles

POWERS = (*range(1, 11), *range(12, 21, 2))
R2_CUT = 0.85
_BINS = 10


def scan_powers(matrix: Matrix, *, scheduler: Scheduler = "threads") -> list[dict[str, float]]:
    """A row per candidate power: the scale-free fit and the connectivities it gives."""
    tiles = matrix.tiles()
    connectivity = np.zeros((len(POWERS), len(matrix.genes)))
    sums = map_tiles(partial(_tile_connectivity, matrix.values), tiles, scheduler)
    for tile, (of_rows, of_columns) in zip(tiles, sums, strict=True):
        connectivity[:, tile.rows] += of_rows
        if not tile.on_diagonal:
            connectivity[:, tile.columns] += of_columns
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


def choose_power(table: list[dict[str, float]]) -> tuple[int, bool]:
    """The first power over the R² cut, else the best-fitting one; and whether it is over."""
    over = [row for row in table if row["r2"] > R2_CUT]
    chosen = over[0] if over else max(table, key=lambda row: row["r2"])
    return int(chosen["power"]), bool(over)


def _tile_connectivity(values: zarr.Array, tile: Tile) -> tuple[np.ndarray, np.ndarray]:
    similarity = np.maximum(read_tile(values, tile), 0, dtype=np.float64)
    if tile.on_diagonal:
        np.fill_diagonal(similarity, 0)
    adjacency, of_rows, of_columns = np.ones_like(similarity), [], []
    for step in np.diff(POWERS, prepend=0):
        for _ in range(step):
            adjacency *= similarity
        of_rows.append(adjacency.sum(axis=1))
        of_columns.append(adjacency.sum(axis=0))
    return np.array(of_rows), np.array(of_columns)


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
