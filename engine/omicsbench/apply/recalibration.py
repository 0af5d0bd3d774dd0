"""Makes a model's probabilities mean what they say, by its held-out predictions in the study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from omicsbase.errors import InputError, require_known
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival
from omicsbench.models.likelihoods import LINK, Cox, State, predictions
from omicsbench.models.linear.clinical import fit_penalised

_LEAST_SLOPE = 0.01  # which keeps the order of the patients where a model knows nothing


def fit_calibration(
    task: Task, labels: np.ndarray, held_out: np.ndarray, sizes: list[int]
) -> State:
    """On held-out predictions, several to a patient. `sizes` are those of the classes."""
    if isinstance(task, Classification):
        fitted = PlattScaling.fit(labels, held_out, sizes)
        return {
            "slope": np.array(fitted.slope),
            "offsets": fitted.offsets,
            "prevalence": fitted.prevalence,
        }
    if not isinstance(task, Survival):
        return {}
    own, spread = Cox(labels), max(held_out[:, 0].std(), 1e-9)
    found = fit_penalised(own, held_out[:, :1] / spread, np.full(1, len(labels) / sum(sizes)))
    slope = max(found["coef_"].item(), _LEAST_SLOPE) / spread
    return {"slope": np.array(slope)} | own.link(slope * held_out[:, :1])


def calibrated_survival(task: Survival, calibration: State, risks: np.ndarray) -> np.ndarray:
    """By a Cox model on the held-out risks: a risk, and survival at the task's times."""
    return predictions(task, calibration, calibration["slope"] * risks)


def last_event(calibration: State) -> float:
    return float(calibration[f"{LINK}hazard"][0, -1])


@dataclass(frozen=True, eq=False)
class PlattScaling:
    """The log probabilities times one slope, plus an offset for each class."""

    slope: float
    offsets: np.ndarray
    prevalence: np.ndarray  # of each class, which the probabilities assume

    @classmethod
    def fit(cls, labels: np.ndarray, held_out: np.ndarray, sizes: list[int]) -> Self:
        classes, logs, prevalence = len(sizes), _logs(held_out), np.divide(sizes, sum(sizes))
        # As Platt did: a class of n patients gives no more certainty than (n + 1) / (n + 2).
        doubt = 1 / (np.array(sizes)[labels, None] + 2)
        targets = np.where(np.eye(classes, dtype=bool)[labels], 1 - doubt, doubt / (classes - 1))
        weights = (prevalence / np.bincount(labels, minlength=classes).clip(1))[labels]
        # A weak model's log probabilities hardly vary, and would need a slope in the thousands.
        spread = max(logs.std(), 1e-9)

        def loss(own: np.ndarray) -> float:
            fitted = log_softmax(own[0] * logs / spread + own[1:], axis=1)
            return -weights @ (targets * fitted).sum(axis=1)

        bounds = [(_LEAST_SLOPE, None), *[(None, None)] * classes]
        slope, *offsets = minimize(loss, np.r_[1, np.zeros(classes)], bounds=bounds).x
        return cls(slope / spread, np.array(offsets), prevalence)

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
