"""Makes a model's probabilities mean what they say, by predictions for held-out patients.

Two fits of one model can rank patients alike, and yet have scores of very different size. So each
fit's scores are standardised before they are pooled, and the final model's are treated likewise.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax

from omicsbase.errors import InputError, require_known
from omicsbench.core.likelihoods import LINK, Cox, State
from omicsbench.core.metrics import finite_log
from omicsbench.core.penalised import fit_penalised

_LEAST_SLOPE = 0.01  # which keeps the order of the patients where a model knows nothing
_ROUNDING = 1e-9  # scores that vary by less are constant
_SUM_TOLERANCE = 0.02  # how far from 1 the stated shares of the classes may sum


class ScoreScale(NamedTuple):
    """The level and the size of one fit's scores."""

    centre: np.ndarray  # of each column
    spread: float

    @classmethod
    def of(cls, scores: np.ndarray) -> Self:
        return cls.around(scores.mean(axis=0), scores)

    @classmethod
    def around(cls, centre: np.ndarray, scores: np.ndarray) -> Self:
        spread = float(np.sqrt(np.mean((scores - centre) ** 2)))
        return cls(centre, spread if spread > _ROUNDING else 1)

    def standardise(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.centre) / self.spread


class Tested(NamedTuple):
    """Patients that a fit did not see."""

    labels: np.ndarray
    scores: np.ndarray  # standardised by that fit's scale


class Calibrator(ABC):
    """Fits what a task's `calibrated` applies."""

    @abstractmethod
    def scores(self, predictions: np.ndarray) -> np.ndarray:
        """[patients, any]: what is calibrated."""

    def raw(self, scores: np.ndarray) -> np.ndarray:
        """Predictions that have these scores."""
        return scores

    def fit(self, tested: Sequence[Tested], final: ScoreScale, sizes: list[int]) -> State:
        """For a model whose scores have the scale `final`. `sizes` are those of `Task.sizes`."""
        labels = np.concatenate([part.labels for part in tested])
        scores = np.concatenate([part.scores for part in tested])
        return self._fit_pooled(labels, scores, final, sizes)

    @abstractmethod
    def _fit_pooled(
        self, labels: np.ndarray, scores: np.ndarray, final: ScoreScale, sizes: list[int]
    ) -> State: ...


class PlattCalibrator(Calibrator):
    """Platt's scaling of the centred log probabilities."""

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        return _centred_logs(predictions)

    def raw(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=1)

    def _fit_pooled(
        self, labels: np.ndarray, scores: np.ndarray, final: ScoreScale, sizes: list[int]
    ) -> State:
        platt = PlattScaling.fit(labels, scores, sizes)
        slope = platt.slope / final.spread
        offsets = platt.offsets - slope * final.centre
        return {"slope": np.array(slope), "offsets": offsets, "prevalence": platt.prevalence}


class CoxCalibrator(Calibrator):
    """A Cox model on the risks."""

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        return predictions[:, :1].astype(np.float64)

    def _fit_pooled(
        self, labels: np.ndarray, scores: np.ndarray, final: ScoreScale, sizes: list[int]
    ) -> State:
        cox = Cox(labels)
        tests_per_patient = len(labels) / sum(sizes)
        fitted = fit_penalised(cox, scores, np.full(1, tests_per_patient))
        slope_per_sd = max(fitted["coef_"].item(), _LEAST_SLOPE)
        slope = slope_per_sd / final.spread
        link = cox.link(slope_per_sd * scores)
        centre = link[f"{LINK}centre"] + slope * final.centre.item()
        return link | {"slope": np.array(slope), f"{LINK}centre": centre}


@dataclass(frozen=True, eq=False)
class PlattScaling:
    """The log probabilities times one slope, plus an offset for each class."""

    slope: float
    offsets: np.ndarray
    prevalence: np.ndarray  # of each class, which the probabilities assume

    @classmethod
    def fit(cls, labels: np.ndarray, scores: np.ndarray, sizes: list[int]) -> Self:
        """`scores` stand for the log probabilities, and have a size of about 1."""
        from scipy.optimize import minimize  # slow to load, and reading results does without it

        classes = len(sizes)
        prevalence = np.divide(sizes, sum(sizes))
        # As Platt did: a class of n patients gives no more certainty than (n + 1) / (n + 2).
        doubt = 1 / (np.array(sizes)[labels, None] + 2)
        targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
        weights = (prevalence / np.bincount(labels, minlength=classes).clip(1))[labels]

        def loss(parameters: np.ndarray) -> float:
            fitted = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
            return -weights @ (targets * fitted).sum(axis=1)

        start = np.r_[1, np.zeros(classes)]
        bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * classes
        parameters = minimize(loss, start, bounds=bounds).x
        return cls(slope=parameters[0], offsets=parameters[1:], prevalence=prevalence)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(float(state["slope"]), state["offsets"], state["prevalence"])

    def for_prevalence(self, classes: tuple[str, ...], stated: Mapping[str, float]) -> Self:
        """By Bayes' rule. The classes that are not `stated` share the rest as they do now."""
        shares = np.full(len(classes), np.nan)
        for name, share in stated.items():
            shares[classes.index(require_known(str(name), classes, "class"))] = share
        rest = np.isnan(shares)
        if rest.any():
            left = 1 - shares[~rest].sum()
            shares[rest] = left * self.prevalence[rest] / self.prevalence[rest].sum()
        if not ((shares > 0).all() and abs(shares.sum() - 1) < _SUM_TOLERANCE):
            raise InputError("a prevalence lies between 0 and 1, and those of all classes sum to 1")
        return type(self)(self.slope, self.offsets + np.log(shares / self.prevalence), shares)

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(self.slope * _centred_logs(probabilities) + self.offsets, axis=1)


def _centred_logs(probabilities: np.ndarray) -> np.ndarray:
    logs = finite_log(probabilities.astype(np.float64))
    return logs - logs.mean(axis=1, keepdims=True)
