"""Pairs with missing values: each measure computed anew on the patients that both genes have.

Ranks, medians and mean distances then differ for every pair, so no matrix product can do this.
Each gene is sorted once, which leaves linear work per pair, or quadratic for `dcor`.
"""

import numba
import numpy as np

from omicsgraph.measures import MEASURES

Array = np.ndarray

_PEARSON, _SPEARMAN, _DCOR = map(MEASURES.index, ("pearson", "spearman", "dcor"))
_compiled = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


def fill_pairs(
    measure: str, rows: Array, columns: Array, wanted: Array, least_shared: float, out: Array
) -> None:
    """Set `out` where `wanted`. `rows` and `columns` are [genes, patients], NaN where missing."""
    by_row, by_column = (np.argsort(block, axis=1) for block in (rows, columns))
    _fill(MEASURES.index(measure), rows, columns, by_row, by_column, wanted, least_shared, out)


@_compiled
def _fill(
    measure: int,
    rows: Array,
    columns: Array,
    row_orders: Array,
    column_orders: Array,
    wanted: Array,
    least_shared: float,
    out: Array,
) -> None:
    patients = rows.shape[1]
    values, scores = np.empty((2, patients + 1)), np.empty((2, patients))
    orders, place = np.empty((2, patients + 1), np.int64), np.empty(patients, np.int64)
    for i, j in np.argwhere(wanted):
        count = 0
        for k in range(patients):
            shared = not (np.isnan(rows[i, k]) or np.isnan(columns[j, k]))
            values[0, count], values[1, count] = rows[i, k], columns[j, k]
            place[k] = count if shared else -1
            count += shared
        if count < least_shared:
            continue
        x, y, a, b = values[0, :count], values[1, :count], scores[0, :count], scores[1, :count]
        _transform(measure, x, _among_shared(row_orders[i], place, orders[0]), a)
        _transform(measure, y, _among_shared(column_orders[j], place, orders[1]), b)
        out[i, j] = _dcor(x, y, a, b) if measure == _DCOR else _cosine(a, b)


@_compiled
def _among_shared(order: Array, place: Array, buffer: Array) -> Array:
    count = 0
    for patient in order:
        buffer[count] = place[patient]
        count += place[patient] >= 0
    return buffer[:count]


@_compiled
def _transform(measure: int, x: Array, order: Array, scores: Array) -> None:
    """Centre `x` on its median, and fill `scores` with what the measure compares."""
    count = len(x)
    x -= (x[order[count // 2]] + x[order[(count - 1) // 2]]) / 2
    if measure == _SPEARMAN:
        start = 0
        for stop in range(1, count + 1):
            if stop == count or x[order[stop]] != x[order[start]]:
                for tied in range(start, stop):
                    scores[order[tied]] = start + stop - count
                start = stop
    elif measure == _DCOR:  # each value's mean distance to all
        up_to, total = 0.0, x.sum()
        for rank, k in enumerate(order):
            up_to += x[k]
            scores[k] = ((2 * rank + 2 - count) * x[k] + total - 2 * up_to) / count
    else:
        spread, mean = 0.0 if measure == _PEARSON else 9 * _median_deviation(x, order), x.mean()
        for k in range(count):
            scores[k] = x[k] * max(1 - (x[k] / spread) ** 2, 0) ** 2 if spread else x[k] - mean


@_compiled
def _median_deviation(centred: Array, order: Array) -> float:
    """Deviations fall from both ends of the sorted values, so walk inwards to the middle one."""
    low, high, previous, current = 0, len(order) - 1, 0.0, 0.0
    for _ in range(len(order) // 2 + 1):
        left, right = abs(centred[order[low]]), abs(centred[order[high]])
        previous, current = current, max(left, right)
        low, high = (low + 1, high) if left > right else (low, high - 1)
    return current if len(order) % 2 else (previous + current) / 2


@_compiled
def _inner(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@_compiled
def _cosine(a: Array, b: Array) -> float:
    lengths = np.sqrt(_inner(a, a)) * np.sqrt(_inner(b, b))
    return _inner(a, b) / lengths if lengths > 0 else 0.0


@_compiled
def _dcor(x: Array, y: Array, means_x: Array, means_y: Array) -> float:
    count, products = len(x), 0.0
    for k in range(count):
        for other in range(k):
            products += abs((x[k] - x[other]) * (y[k] - y[other]))
    covariance = 2 * products / count**2 + _centring(means_x, means_y)
    of_x = 2 * x.var() + _centring(means_x, means_x)
    of_y = 2 * y.var() + _centring(means_y, means_y)
    return (
        np.sqrt(max(covariance, 0) / np.sqrt(of_x) / np.sqrt(of_y)) if min(of_x, of_y) > 0 else 0.0
    )


@_compiled
def _centring(a: Array, b: Array) -> float:
    return a.mean() * b.mean() - 2 * _inner(a, b) / len(a)
