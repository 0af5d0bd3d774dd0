"""Each task's likelihood, and the way from a model's scores to the task's predictions.

Scores are [patients, width]: logits, a standardised outcome, or a log hazard ratio.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from omicsbench.core.hazards import RiskSets

State = dict[str, np.ndarray]

LINK = "link_"  # starts the keys of a model's state that lead from its scores to its predictions

# A curvature is divided by, and vanishes where a fit is sure of its patients.
_LEAST_CURVATURE = 1e-6
_LEAST_MEAN_CURVATURE = 1e-3


class Slopes(NamedTuple):
    loss: float  # summed over the patients
    residual: np.ndarray  # minus its gradient in each score
    curvature: np.ndarray  # its second derivative in each score, or a bound on that


class Likelihood(ABC):
    """Of the patients that a model is fitted on. Scores of 0 are the best without any feature."""

    width = 1
    link_reads_scores = False
    is_quadratic = False

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels

    @abstractmethod
    def at(self, scores: np.ndarray) -> Slopes: ...

    def times_hessian(
        self, scores: np.ndarray, curvature: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """`columns` [features, patients] times the Hessian in one column of the scores."""
        return columns * np.maximum(curvature, _LEAST_CURVATURE).astype(columns.dtype)

    def link(self, scores: np.ndarray) -> State:
        """What `predictions` needs, given these patients' fitted scores."""
        return {}

    def zeros(self) -> np.ndarray:
        return np.zeros((len(self.labels), self.width))

    def newton_step(self, scores: np.ndarray) -> tuple[np.ndarray, float]:
        """What to regress on the features to improve these scores, and the mean curvature."""
        _, residual, curvature = self.at(scores)
        # Several logits move against each other, which steepens the loss.
        usual = max(curvature.mean(), _LEAST_MEAN_CURVATURE) * self.width / max(self.width - 1, 1)
        return residual / usual, usual


class Logistic(Likelihood):
    """Every class counts equally. Two have one score, the second's against the first's."""

    def __init__(self, labels: np.ndarray) -> None:
        super().__init__(labels)
        sizes = np.bincount(labels)
        self.width = len(sizes) if len(sizes) > 2 else 1
        self._weights = (len(labels) / len(sizes) / sizes[labels])[:, None]
        self._member = np.eye(len(sizes))[labels][:, -self.width :]

    def at(self, scores: np.ndarray) -> Slopes:
        if self.width == 1:
            shares = expit(scores)
            log_total = np.logaddexp(0, scores)
        else:
            largest = scores.max(axis=1, keepdims=True)
            odds = np.exp(scores - largest)
            total = odds.sum(axis=1, keepdims=True)
            shares = odds / total
            log_total = np.log(total) + largest
        loss = np.vdot(self._weights, log_total) - np.vdot(self._weights * self._member, scores)
        residual = self._weights * (self._member - shares)
        return Slopes(float(loss), residual, self._weights * shares * (1 - shares))


class Gaussian(Likelihood):
    is_quadratic = True

    def __init__(self, labels: np.ndarray) -> None:
        super().__init__(labels)
        self._outcome = ((labels - labels.mean()) / labels.std())[:, None]

    def at(self, scores: np.ndarray) -> Slopes:
        residual = self._outcome - scores
        return Slopes(float((residual**2).sum() / 2), residual, np.ones_like(residual))

    def link(self, scores: np.ndarray) -> State:
        return {f"{LINK}scale": np.array([self.labels.mean(), self.labels.std()])}


class Cox(Likelihood):
    link_reads_scores = True

    def __init__(self, labels: np.ndarray) -> None:
        super().__init__(labels)
        self._sets = RiskSets(labels)

    def at(self, scores: np.ndarray) -> Slopes:
        loss, expected = self._sets.loss_and_expected(scores[:, 0])
        return Slopes(loss, self.labels[:, 1:] - expected[:, None], expected[:, None])

    def times_hessian(
        self, scores: np.ndarray, curvature: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        return self._sets.times_hessian(scores, columns)

    def link(self, scores: np.ndarray) -> State:
        """The likelihood leaves the scores' level open, so the average patient gets the risk 0."""
        centre = scores.mean(dtype=np.float64)
        times, hazard, _ = self._sets.cumulative_hazard(scores[:, 0] - centre)
        return {f"{LINK}centre": np.array(centre), f"{LINK}hazard": np.array([times, hazard])}
