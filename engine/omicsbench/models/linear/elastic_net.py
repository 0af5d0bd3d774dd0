"""Logistic, linear or Cox regression with an elastic-net penalty, fitted along its path."""

from collections.abc import Iterator, Sequence
from math import ceil, log10
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from omicsbase.schema import Axis
from omicsbench.core.flags import Flag
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import (
    ANOVA_FILTERS,
    FittedLinear,
    LinearModel,
    PenaltyGrid,
)
from omicsbench.models.linear.clinical import clinical_penalties
from omicsbench.models.model import TrialSize

_FIRST_POWER = -3  # a path starts at C = 10 to this
_POWER_ROUNDING = 1e-9  # a logarithm this little above a whole number counts as that number
_TOLERANCE = 3e-9  # of the loss, for each patient
_CONVERGED_GAIN = 10  # in tolerances: a fit has converged once an exact round gains less
_MOST_ROUNDS = 500  # of Newton's method, after which a fit is flagged as not converged
_MOST_HALVINGS = 20  # of a step that makes the objective worse
# Far from the optimum, an exact solution of the quadratic approximation would be wasted.
_GAIN_OVER_TOLERANCE = 1e4  # the last round's gain, over the next round's tolerance
_MOST_LOOSENING = 1e5  # the largest factor by which that may raise the tolerance
_LEAST_RIDGE = 1e-12  # keeps a division finite where a feature has no ridge penalty


class ElasticNetGrid(PenaltyGrid):
    l1_ratio: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0, 0.1, 0.3, 0.5, 0.7]


class ElasticNet(LinearModel):
    name = "elastic_net"
    id = "omicsbench.models.elastic_net:fit"
    version = 2
    grid = ElasticNetGrid
    citation: str | None = "Zou and Hastie, 2005"

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        return next(self.fit(data, [settings]))

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        path = ElasticNetPath(data, data.training.values)
        return (path.fit(**settings) for settings in configurations)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.001 + 4e-8 * size.patients * size.genes


class ElasticNetAllGenes(ElasticNet):
    name = "elastic_net_all_genes"
    nodes = ANOVA_FILTERS


class _Solution(NamedTuple):
    weights: np.ndarray  # [width, 1 + features], with the intercept first
    converged: bool


class ElasticNetPath:
    """Minimises C times the loss, plus l1_ratio |w| + (1 - l1_ratio) w² / 2 for each weight.

    A fit starts from that at the next lower power of ten, whatever else is asked for.
    """

    def __init__(self, data: TrainingData, values: np.ndarray) -> None:
        """`values` are the training patients'. Any further columns count as genes."""
        self._task = data.task
        self._values = values
        self._likelihood = data.task.likelihood(data.training.labels)
        with_intercept = np.c_[np.ones(len(values)), values]
        self._columns = np.ascontiguousarray(with_intercept.T)
        self._columns32 = self._columns.astype(np.float32)  # which stay in cache during the sweeps
        clinical = np.arange(data.features.omics, len(data.features))
        self._clinical_ridge = np.zeros(len(self._columns))
        self._clinical_ridge[1 + clinical] = clinical_penalties(data, data.training)
        self._is_gene = np.r_[0, self._clinical_ridge[1:] == 0]
        self._tolerance = _TOLERANCE * len(values)
        self._solutions: dict[tuple[float, float], _Solution] = {}

    def fit(self, *, C: float, l1_ratio: float) -> FittedLinear:
        weights, converged = self._solve(C, l1_ratio)
        state = {"coef_": weights[:, 1:], "intercept_": weights[:, 0]}
        flags = () if converged else (Flag.NOT_CONVERGED,)
        return FittedLinear.of(self._task, state, self._values, self._likelihood, flags)

    def _solve(self, C: float, l1_ratio: float) -> _Solution:
        if (C, l1_ratio) not in self._solutions:
            weights = self._warm_start(C, l1_ratio)
            lasso = self._is_gene * (l1_ratio / C)
            ridge = self._is_gene * ((1 - l1_ratio) / C) + self._clinical_ridge
            converged = self._minimise(weights, lasso, ridge)
            self._solutions[C, l1_ratio] = _Solution(weights, converged)
        return self._solutions[C, l1_ratio]

    def _warm_start(self, C: float, l1_ratio: float) -> np.ndarray:
        lower_power = ceil(log10(C) - _POWER_ROUNDING) - 1
        if lower_power < _FIRST_POWER:
            return np.zeros((self._likelihood.width, len(self._columns)))
        return self._solve(10.0**lower_power, l1_ratio).weights.copy()

    def _minimise(self, weights: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> bool:
        """Newton's method, one class at a time, in place. Returns whether it converged."""
        from omicsbench.models.linear.descent import descend  # numba is slow to load

        def penalty(class_weights: np.ndarray) -> float:
            return float(np.abs(class_weights) @ lasso + class_weights**2 @ ridge / 2)

        scores = (weights @ self._columns).T.copy()
        slopes = self._likelihood.at(scores)
        round_gain = np.inf
        for _ in range(_MOST_ROUNDS):
            loosening = round_gain / self._tolerance / _GAIN_OVER_TOLERANCE
            tolerance = self._tolerance * np.clip(loosening, 1, _MOST_LOOSENING)
            round_gain = 0.0
            for column, class_weights in enumerate(weights):
                old_weights = class_weights.copy()
                old_objective = slopes.loss + penalty(class_weights)
                times_hessian = self._likelihood.times_hessian(
                    scores[:, column], slopes.curvature[:, column], self._columns32
                )
                residual = slopes.residual[:, column].copy()
                descend(
                    self._columns32, times_hessian, residual, class_weights, lasso, ridge, tolerance
                )
                for _ in range(_MOST_HALVINGS):
                    scores[:, column] = class_weights @ self._columns
                    slopes = self._likelihood.at(scores)
                    gain = old_objective - slopes.loss - penalty(class_weights)
                    if gain > -self._tolerance:
                        break
                    class_weights += (old_weights - class_weights) / 2
                round_gain += gain
            was_exact = tolerance == self._tolerance
            if was_exact and round_gain < _CONVERGED_GAIN * self._tolerance:
                return True
            if len(weights) > 1:
                shift = _cheapest_shift(weights, lasso, ridge)
                weights -= shift
                scores -= (shift @ self._columns)[:, None]
        return False


def _cheapest_shift(weights: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """What to take from each feature's weight in all classes. That changes only the penalty."""
    classes = len(weights)
    # The optimum if 0, 1, ... of the weights lie below it. The true one is the median of them all.
    below = np.arange(classes + 1)[:, None]
    excess_above = classes - 2 * below
    offsets = excess_above * lasso / np.maximum(ridge, _LEAST_RIDGE) / classes
    optima = weights.mean(axis=0) + offsets
    candidates = np.r_[np.sort(weights, axis=0), optima]
    return np.sort(candidates, axis=0)[classes]
