"""Pearson correlation. With gaps it equals R's `cor(use = "pairwise.complete.obs")`."""

import numpy as np

from omicsgraph.measures import cosine

TILE = 1024


def prepare(genes: np.ndarray) -> np.ndarray:
    return cosine.around_median(genes)


def tile(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if not cosine.has_gaps(rows, columns):
        left = _standardise(rows)
        return left @ (left if columns is rows else _standardise(columns)).T

    # Each pair has its own patients, and so its own two means.
    (a, in_a), (b, in_b) = cosine.filled_and_observed(rows), cosine.filled_and_observed(columns)
    shared, sum_a, sum_b = np.maximum(in_a @ in_b.T, 1), a @ in_b.T, in_a @ b.T
    ab, aa, bb = cosine.shared_sums(rows, columns)
    return cosine.from_sums(
        ab - sum_a * sum_b / shared, _spread(aa, sum_a, shared), _spread(bb, sum_b, shared)
    )


def _standardise(block: np.ndarray) -> np.ndarray:
    return cosine.unit_length(block - block.mean(axis=1, keepdims=True))


def _spread(squares: np.ndarray, total: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The centred sum of squares; zero where it is only rounding error of a constant."""
    spread = squares - total**2 / count
    return np.where(spread > 1e-12 * squares, spread, 0)
