"""Coordinate descent on a penalised quadratic (Friedman et al. 2010)."""

import numba
import numpy as np

_MOST_SWEEPS = 2000  # over the features, after which it stops short of the tolerance
_LEAST_CURVATURE = 1e-4  # so that a flat direction, as Cox's intercept is, takes no step
_NOT_COMPUTED = -1.0  # in place of a feature's curvature, until the feature first moves
# The shuffle draws from the MINSTD generator of Park and Miller.
_MINSTD_MULTIPLIER = 48271
_MINSTD_MODULUS = 2**31 - 1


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

    Sweeps go in a shuffled order, which correlated genes need far fewer of. After a sweep over all
    features, those with a weight are swept alone until they settle.
    """
    features, patients = columns.shape
    curvatures = np.full(features, _NOT_COMPUTED)
    order = np.arange(features)
    draw = 1
    visits_all = True
    for _ in range(_MOST_SWEEPS):
        largest_change = 0.0
        for position in range(features):
            # One step of a Fisher-Yates shuffle.
            draw = (draw * _MINSTD_MULTIPLIER) % _MINSTD_MODULUS
            drawn_position = position + draw % (features - position)
            feature = order[drawn_position]
            order[drawn_position] = order[position]
            order[position] = feature
            if weights[feature] == 0 and not visits_all:
                continue

            column = columns[feature]
            hessian_column = times_hessian[feature]
            correlation = 0.0
            for row in range(patients):
                correlation += column[row] * residual[row]
            if weights[feature] == 0 and abs(correlation) <= lasso[feature]:
                continue

            if curvatures[feature] < 0:
                curvature = _LEAST_CURVATURE
                for row in range(patients):
                    curvature += hessian_column[row] * column[row]
                curvatures[feature] = curvature

            # Soft thresholding of its correlation with the residual that the others leave.
            correlation += curvatures[feature] * weights[feature]
            penalised_curvature = curvatures[feature] + ridge[feature]
            magnitude = max(abs(correlation) - lasso[feature], 0.0) / penalised_curvature
            step = np.sign(correlation) * magnitude - weights[feature]
            weights[feature] += step
            for row in range(patients):
                residual[row] -= step * hessian_column[row]
            largest_change = max(largest_change, penalised_curvature * step**2)
        has_settled = largest_change < tolerance
        if has_settled and visits_all:
            return
        visits_all = has_settled
