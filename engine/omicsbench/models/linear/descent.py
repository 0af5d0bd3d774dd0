"""Coordinate descent on a penalised quadratic (Friedman et al. 2010)."""

import numba
import numpy as np

_MOST_SWEEPS = 2000


@numba.njit(cache=True, nogil=True, fastmath=True)
def descend(
    columns: np.ndarray,
    times_hessian: np.ndarray,
    residual: np.ndarray,
    weights: np.ndarray,
    lasso: np.ndarray,
    ridge: np.ndarray,
    tolerance: float,
) -> None:
    """Changes `weights` and `residual` in place. The first two are [features, patients].

    Sweeps go in a shuffled order, which correlated genes need far fewer of.
    """
    features, patients = columns.shape
    steepness, order = np.full(features, -1.0), np.arange(features)
    draw, visits_all = 1, True
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for place in range(features):
            draw = (draw * 48271) % 2147483647
            other = place + draw % (features - place)
            order[place], order[other] = order[other], order[place]
            feature = order[place]
            if weights[feature] == 0 and not visits_all:
                continue
            column, bent, pull = columns[feature], times_hessian[feature], 0.0
            for row in range(patients):
                pull += column[row] * residual[row]
            if weights[feature] == 0 and abs(pull) <= lasso[feature]:
                continue
            if steepness[feature] < 0:
                total = 1e-4  # so that a flat direction, as Cox's intercept is, takes no step
                for row in range(patients):
                    total += bent[row] * column[row]
                steepness[feature] = total
            pull += steepness[feature] * weights[feature]
            shrunk = max(abs(pull) - lasso[feature], 0.0) / (steepness[feature] + ridge[feature])
            step = np.sign(pull) * shrunk - weights[feature]
            weights[feature] += step
            for row in range(patients):
                residual[row] -= step * bent[row]
            largest = max(largest, (steepness[feature] + ridge[feature]) * step**2)
        if largest < tolerance and visits_all:
            return
        visits_all = largest < tolerance
