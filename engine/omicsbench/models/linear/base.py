"""What the linear models share."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from omicsbase.schema import Axis, Positive
from omicsbench.core.flags import Flag
from omicsbench.core.likelihoods import Likelihood, State
from omicsbench.core.task import Predictor, Task
from omicsbench.models.fitted import Fitted, KeptFit, predictor_of
from omicsbench.models.grid import Grid
from omicsbench.models.model import Model

# The models that start from all genes choose one of these filters on validation patients.
ANOVA_FILTERS = {"select": "anova", "count": [50, 100, 500]}


class PenaltyGrid(Grid):
    C: Axis[Positive] = [0.001, 0.01, 0.1, 1.0]


class LinearModel(Model):
    """Its state has `coef_` [width, features] and `intercept_` [width]."""

    is_linear = True
    builds_on_clinical = True

    def restore(self, kept: KeptFit) -> Predictor:
        return predictor_of(kept.task, kept.state, partial(linear_scores, kept.state))


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedLinear(Fitted):
    task: Task

    @classmethod
    def of(
        cls,
        task: Task,
        state: State,
        training_values: np.ndarray,
        likelihood: Likelihood,
        flags: tuple[Flag, ...] = (),
    ) -> "FittedLinear":
        state = state | likelihood.link(linear_scores(state, training_values))
        predict = predictor_of(task, state, partial(linear_scores, state))
        return cls(predict, state, flags, task=task)

    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What leaving out each gene gives, at once."""
        weighted_sums = (weights.T @ values).T  # [genes, logits]
        coefficients = self.task.all_logits(self.state["coef_"].T)
        return (weighted_sums * coefficients).sum(axis=1)


def linear_scores(state: State, values: np.ndarray) -> np.ndarray:
    return values.astype(np.float64) @ state["coef_"].T + state["intercept_"]
