"""Distance correlation (Székely, Rizzo and Bakirov 2007), as `dcor.distance_correlation`.

Its square is the cosine of two genes' double-centred distance matrices. Flattened, those make a
tile one matrix product. They are made a few thousand patient pairs at a time, so memory grows with
the patients and not with their square.
"""

from collections.abc import Iterator

import numpy as np

from omicsgraph.measures.scaling import around_median

TILE = 768

_PAIRS_PER_BLOCK = 2048
# The root magnifies float32's rounding near zero, so smaller squares are redone in float64.
_LEAST_FLOAT32_SQUARE = 1e-4


def mean_distances(genes: np.ndarray) -> np.ndarray:
    """Each value's mean distance to all of its gene's values, from one sort."""
    order = np.argsort(genes, axis=1)
    ordered = np.take_along_axis(genes, order, axis=1)
    count = genes.shape[1]
    up_to = np.cumsum(ordered, axis=1)
    rank = np.arange(1, count + 1)
    means = np.empty_like(genes)
    totals = (2 * rank - count) * ordered + up_to[:, -1:] - 2 * up_to
    np.put_along_axis(means, order, totals / count, axis=1)
    return means


def distance_variance(genes: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The mean square of each double-centred distance matrix, given its `mean_distances`."""
    mean = np.mean
    variance = 2 * np.var(genes, axis=1) - 2 * mean(means**2, axis=1) + mean(means, axis=1) ** 2
    return np.maximum(variance, 0)


def prepare(genes: np.ndarray) -> np.ndarray:
    """Scale each gene so that its flattened matrix has unit length."""
    centred = around_median(genes)
    length = genes.shape[1] * np.sqrt(distance_variance(centred, mean_distances(centred)) / 2)
    return centred / np.where(length > 0, length, 1)[:, None]


def tile(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    squares = _squares(rows, columns, np.float32)
    varies = [np.count_nonzero(block, axis=1) > 0 for block in (rows, columns)]
    coarse = (squares < _LEAST_FLOAT32_SQUARE) & np.outer(*varies)
    if coarse.any():
        some_rows, some_columns = coarse.any(axis=1), coarse.any(axis=0)
        exact = _squares(rows[some_rows], columns[some_columns], np.float64)
        squares[coarse] = exact[coarse[np.ix_(some_rows, some_columns)]]
    return np.sqrt(np.maximum(squares, 0))


def _squares(rows: np.ndarray, columns: np.ndarray, dtype: type[np.floating]) -> np.ndarray:
    blocks = (
        ((block, block) for block in _flattened(rows, dtype))
        if columns is rows
        else zip(_flattened(rows, dtype), _flattened(columns, dtype), strict=True)
    )
    squares = np.zeros((len(rows), len(columns)))
    for a, b in blocks:
        squares += a @ b.T
    return squares


def _flattened(genes: np.ndarray, dtype: type[np.floating]) -> Iterator[np.ndarray]:
    """Blocks [genes, patient pairs] of one triangle of the matrices. Each overwrites the last."""
    means = mean_distances(genes)
    margins = means - np.mean(means, axis=1, keepdims=True) / 2
    # An entry is |x_k - x_l| - m_k - m_l. The diagonal, -2m, has no mirror image and counts half.
    yield (np.sqrt(2) * margins).astype(dtype)

    # As |a - b| = 2 max(a, b) - a - b, the entry takes three passes over memory and not four.
    doubled, offsets = (
        np.ascontiguousarray(values.T, dtype=dtype) for values in (2 * genes, genes + margins)
    )
    patients, used = len(doubled), 0
    buffer = np.empty((_PAIRS_PER_BLOCK + patients, len(genes)), dtype)
    for k in range(1, patients):
        entries = buffer[used : used + k]
        np.maximum(doubled[:k], doubled[k], out=entries)
        entries -= offsets[:k]
        entries -= offsets[k]
        used += k
        if used >= _PAIRS_PER_BLOCK or k == patients - 1:
            yield buffer[:used].T
            used = 0
