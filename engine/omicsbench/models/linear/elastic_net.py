"""Logistic, linear or Cox regression with an elastic-net penalty, fitted along its path."""

from collections.abc import Iterator, Sequence
from math import ceil, log10
from typing import Annotated

import numpy as np
from pydantic import Field

from omicsbase.schema import Axis
from omicsbench.core.flags import Flag
from omicsbench.core.task import Task
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.linear.base import (
    ANOVA_FILTERS,
    CLINICAL_PENALTY,
    FittedLinear,
    LinearModel,
    PenaltyGrid,
)
from omicsbench.models.model import TrialSize

_FIRST_POWER = -3  # a path starts at C = 10 to this
_TOLERANCE = 3e-9  # of the loss, for each patient
_MOST_ROUNDS, _MOST_HALVINGS = 500, 20


class ElasticNetGrid(PenaltyGrid):
    l1_ratio: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0, 0.1, 0.3, 0.5, 0.7]


class ElasticNet(LinearModel):
    name, id, version = "elastic_net", "omicsbench.models.elastic_net:fit", 2
    grid = ElasticNetGrid
    citation: str | None = "Zou and Hastie, 2005"

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        return next(self.fit(data, [settings]))

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        clinical = np.arange(len(data.features)) >= data.features.omics
        path = ElasticNetPath(data.task, data.training, clinical)
        return (path.fit(**settings) for settings in configurations)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return 0.001 + 4e-8 * size.patients * size.genes


class ElasticNetAllGenes(ElasticNet):
    name, nodes = "elastic_net_all_genes", ANOVA_FILTERS


class ElasticNetPath:
    """Minimises C times the loss, plus l1_ratio |w| + (1 - l1_ratio) w² / 2 for each weight.

    A fit starts from that at the next lower power of ten, whatever else is asked for.
    """

    def __init__(self, task: Task, training: Labelled, is_clinical: np.ndarray) -> None:
        self._task, self._values, self._own = (
            task,
            training.values,
            task.likelihood(training.labels),
        )
        with_intercept = np.c_[np.ones(len(training.values)), training.values]
        self._columns = np.ascontiguousarray(with_intercept.T)
        self._compact = self._columns.astype(np.float32)  # for the sweeps, which it keeps in cache
        self._is_gene, self._least_ridge = (
            np.r_[0, ~is_clinical],
            CLINICAL_PENALTY * np.r_[0, is_clinical],
        )
        self._tolerance = _TOLERANCE * len(training.labels)
        self._solved: dict[tuple[float, float], tuple[np.ndarray, bool]] = {}

    def fit(self, *, C: float, l1_ratio: float) -> FittedLinear:
        weights, converged = self._solve(C, l1_ratio)
        state = {"coef_": weights[:, 1:], "intercept_": weights[:, 0]}
        flags = () if converged else (Flag.NOT_CONVERGED,)
        return FittedLinear.of(self._task, state, self._values, self._own, *flags)

    def _solve(self, C: float, l1_ratio: float) -> tuple[np.ndarray, bool]:
        if (C, l1_ratio) not in self._solved:
            start = np.zeros((self._own.width, len(self._columns)))
            if (power := ceil(log10(C) - 1e-9) - 1) >= _FIRST_POWER:
                start = self._solve(10.0**power, l1_ratio)[0].copy()
            lasso = self._is_gene * (l1_ratio / C)
            ridge = self._is_gene * ((1 - l1_ratio) / C) + self._least_ridge
            self._solved[C, l1_ratio] = start, self._improve(start, lasso, ridge)
        return self._solved[C, l1_ratio]

    def _improve(self, weights: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> bool:
        """Newton's method, one class at a time, in place. Returns whether it converged."""
        from omicsbench.models.linear.descent import descend  # numba is slow to load

        def penalty(own: np.ndarray) -> float:
            return float(np.abs(own) @ lasso + own**2 @ ridge / 2)

        scores = (weights @ self._columns).T.copy()
        slopes, gain = self._own.at(scores), np.inf
        for _ in range(_MOST_ROUNDS):
            # Far from the optimum, an exact solution of the approximation would be wasted.
            tolerance, gain = self._tolerance * np.clip(gain / self._tolerance / 1e4, 1, 1e5), 0.0
            for column, own in enumerate(weights):
                before, objective = own.copy(), slopes.loss + penalty(own)
                at = scores[:, column], slopes.curvature[:, column]
                bent = self._own.times_hessian(*at, self._compact)
                residual = slopes.residual[:, column].copy()
                descend(self._compact, bent, residual, own, lasso, ridge, tolerance)
                for _ in range(_MOST_HALVINGS):
                    scores[:, column] = own @ self._columns
                    slopes = self._own.at(scores)
                    if (gained := objective - slopes.loss - penalty(own)) > -self._tolerance:
                        break
                    own += (before - own) / 2
                gain += gained
            if gain < 10 * self._tolerance and tolerance == self._tolerance:
                return True
            if len(weights) > 1:
                shift = _cheapest_shift(weights, lasso, ridge)
                weights -= shift
                scores -= (shift @ self._columns)[:, None]
        return False


def _cheapest_shift(weights: np.ndarray, lasso: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """What to take from each feature's weight in all classes. That changes only the penalty."""
    classes, ordered = len(weights), np.sort(weights, axis=0)
    # The optimum if 0, 1, ... of the weights lie below it. The true one is the median of them all.
    excess = (classes - 2 * np.arange(classes + 1))[:, None]
    optima = weights.mean(axis=0) + excess * lasso / np.maximum(ridge, 1e-12) / classes
    return np.sort(np.r_[ordered, optima], axis=0)[classes]
