"""Makes a model's probabilities mean what they say, by predictions for held-out patients.

Two fits of one model can rank patients alike, and yet have scores of very different size. So each
fit's scores are standardised before they are pooled, and the final model's are treated likewise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from omicsbase.errors import InputError, require_known
from omicsbench.core.likelihoods import LINK, Cox, State
from omicsbench.core.penalised import fit_penalised
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival

_LEAST_SLOPE = 0.01  # which keeps the order of the patients where a model knows nothing
_ROUNDING = 1e-9  # scores that vary by less are constant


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


def is_calibrated(task: Task) -> bool:
    return isinstance(task, Classification | Survival)


def scores_of(task: Task, predicted: np.ndarray) -> np.ndarray:
    """[patients, any]: the centred log probabilities, or the risk."""
    if isinstance(task, Classification):
        return _logs(predicted)
    return predicted[:, :1].astype(np.float64)


def fit_calibration(
    task: Task, tested: Sequence[Tested], final: ScoreScale, sizes: list[int]
) -> State:
    """For a model whose scores have the scale `final`. `sizes` are those of `task.sizes`."""
    labels = np.concatenate([part.labels for part in tested])
    scores = np.concatenate([part.scores for part in tested])
    if isinstance(task, Classification):
        platt = PlattScaling.fit(labels, scores, sizes)
        slope = platt.slope / final.spread
        offsets = platt.offsets - slope * final.centre
        return {"slope": np.array(slope), "offsets": offsets, "prevalence": platt.prevalence}
    cox = Cox(labels)
    tests_per_patient = len(labels) / sum(sizes)
    fitted = fit_penalised(cox, scores, np.full(1, tests_per_patient))
    slope_per_sd = max(fitted["coef_"].item(), _LEAST_SLOPE)
    slope = slope_per_sd / final.spread
    link = cox.link(slope_per_sd * scores)
    centre = link[f"{LINK}centre"] + slope * final.centre.item()
    return link | {"slope": np.array(slope), f"{LINK}centre": centre}


def calibrated_survival(task: Survival, calibration: State, risks: np.ndarray) -> np.ndarray:
    """By a Cox model on the held-out risks: a risk, and survival at the task's times."""
    return task.predictions(calibration, calibration["slope"] * risks)


def last_event(calibration: State) -> float:
    return float(calibration[f"{LINK}hazard"][0, -1])


@dataclass(frozen=True, eq=False)
class PlattScaling:
    """The log probabilities times one slope, plus an offset for each class."""

    slope: float
    offsets: np.ndarray
    prevalence: np.ndarray  # of each class, which the probabilities assume

    @classmethod
    def fit(cls, labels: np.ndarray, scores: np.ndarray, sizes: list[int]) -> Self:
        """`scores` stand for the log probabilities, and have a size of about 1."""
        classes = len(sizes)
        prevalence = np.divide(sizes, sum(sizes))
        # As Platt did: a class of n patients gives no more certainty than (n + 1) / (n + 2).
        doubt = 1 / (np.array(sizes)[labels, None] + 2)
        targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
        weights = (prevalence / np.bincount(labels, minlength=classes).clip(1))[labels]

        def loss(parameters: np.ndarray) -> float:
            fitted = log_softmax(parameters[0] * scores + parameters[1:], axis=1)
            return -weights @ (targets * fitted).sum(axis=1)

        bounds = [(_LEAST_SLOPE, None), *[(None, None)] * classes]
        slope, *offsets = minimize(loss, np.r_[1, np.zeros(classes)], bounds=bounds).x
        return cls(slope, np.array(offsets), prevalence)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(float(state["slope"]), state["offsets"], state["prevalence"])

    def for_prevalence(self, classes: tuple[str, ...], stated: Mapping[str, float]) -> Self:
        """By Bayes' rule. The classes that are not `stated` share the rest as they do now."""
        shares = np.full(len(classes), np.nan)
        for name, share in stated.items():
            shares[classes.index(require_known(str(name), classes, "class"))] = share
        if (rest := np.isnan(shares)).any():
            left = 1 - shares[~rest].sum()
            shares[rest] = left * self.prevalence[rest] / self.prevalence[rest].sum()
        if not ((shares > 0).all() and abs(shares.sum() - 1) < 0.02):
            raise InputError("a prevalence lies between 0 and 1, and those of all classes sum to 1")
        return type(self)(self.slope, self.offsets + np.log(shares / self.prevalence), shares)

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        return softmax(self.slope * _logs(probabilities) + self.offsets, axis=1)


def _logs(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(probabilities.astype(np.float64), 1e-15))
    return logs - logs.mean(axis=1, keepdims=True)
