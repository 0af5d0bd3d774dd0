"""What a prediction is checked against: a class, an event by some time, or a measurement."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import logit, stdtrit
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

from omicsbench.core.estimate import ALPHA, Interval
from omicsbench.core.hazards import kaplan_meier, survival_curve
from omicsbench.core.survival_metrics import IntegratedBrier
from omicsbench.core.task import Task

_NEAREST_TO_CERTAIN = 1e-15  # which keeps the log odds finite

RegressionResults = Any  # of statsmodels, whose last parameters are those of the columns


@dataclass(frozen=True)
class Endpoint(ABC):
    """`predictions` are calibrated, and have the columns that the task's metrics take."""

    name: str
    label: str = ""  # the class, if it is one
    column: int = 0  # of the predictions and the scores: it puts the patients in order

    measure: ClassVar[str]  # of a regression's effects
    is_probability: ClassVar[bool] = True

    def predicted(self, predictions: np.ndarray) -> np.ndarray:
        return predictions[:, self.column]

    def linear_predictor(self, predictions: np.ndarray) -> np.ndarray:
        return predictions[:, self.column]

    @abstractmethod
    def mean(self, labels: np.ndarray) -> float:
        """The share of the patients who reach it or, of a measurement, the mean."""

    @abstractmethod
    def observed(self, labels: np.ndarray, patients: int) -> Interval:
        """That with its interval, if the rows are of so many patients."""

    @abstractmethod
    def squared_error(self, labels: np.ndarray, predicted: np.ndarray) -> float: ...

    @abstractmethod
    def regression(
        self, labels: np.ndarray, columns: np.ndarray, groups: np.ndarray | None
    ) -> RegressionResults:
        """With `groups`, the errors are robust to what a patient's rows share."""

    def has_finite_effect(self, labels: np.ndarray) -> bool:
        """Whether a category with these outcomes can have one."""
        return True


@dataclass(frozen=True)
class OfClass(Endpoint):
    measure = "odds ratio"

    def linear_predictor(self, predictions: np.ndarray) -> np.ndarray:
        return logit(self.predicted(predictions).clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN))

    def mean(self, labels: np.ndarray) -> float:
        return float(np.mean(labels == self.column))

    def observed(self, labels: np.ndarray, patients: int) -> Interval:
        return exact_share(labels == self.column, patients)

    def squared_error(self, labels: np.ndarray, predicted: np.ndarray) -> float:
        return float(np.mean(((labels == self.column) - predicted) ** 2))

    def regression(
        self, labels: np.ndarray, columns: np.ndarray, groups: np.ndarray | None
    ) -> RegressionResults:
        model = GLM((labels == self.column).astype(float), _with_intercept(columns), Binomial())
        return model.fit(**_clustered(groups))

    def has_finite_effect(self, labels: np.ndarray) -> bool:
        return 0 < self.mean(labels) < 1


@dataclass(frozen=True, kw_only=True)
class EventBy(Endpoint):
    time: float
    survival_column: int  # of the predictions

    measure = "hazard ratio"

    def predicted(self, predictions: np.ndarray) -> np.ndarray:
        return 1 - predictions[:, self.survival_column]

    def mean(self, labels: np.ndarray) -> float:
        """Where their follow-up ends earlier, the last estimate stands."""
        return 1 - float(kaplan_meier(labels).at(np.array(self.time)))

    def observed(self, labels: np.ndarray, patients: int) -> Interval:
        survival, low, high = survival_curve(labels).at(self.time)
        return Interval(1 - survival, 1 - high, 1 - low)

    def squared_error(self, labels: np.ndarray, predicted: np.ndarray) -> float:
        risk_and_survival = np.c_[predicted, 1 - predicted]
        return float(IntegratedBrier([self.time]).score(labels, risk_and_survival))

    def regression(
        self, labels: np.ndarray, columns: np.ndarray, groups: np.ndarray | None
    ) -> RegressionResults:
        return PHReg(labels[:, 0], columns, labels[:, 1], ties="efron").fit(groups)

    def has_finite_effect(self, labels: np.ndarray) -> bool:
        return bool(labels[:, 1].any())


@dataclass(frozen=True)
class Measurement(Endpoint):
    measure = "difference"
    is_probability = False

    def mean(self, labels: np.ndarray) -> float:
        return float(labels.mean())

    def observed(self, labels: np.ndarray, patients: int) -> Interval:
        mean = self.mean(labels)
        freedom = max(patients - 1, 1)
        half_width = stdtrit(freedom, 1 - ALPHA / 2) * labels.std() / freedom**0.5
        return Interval(mean, mean - half_width, mean + half_width)

    def squared_error(self, labels: np.ndarray, predicted: np.ndarray) -> float:
        return float(np.mean((labels - predicted) ** 2))

    def regression(
        self, labels: np.ndarray, columns: np.ndarray, groups: np.ndarray | None
    ) -> RegressionResults:
        return OLS(labels, _with_intercept(columns)).fit(**_clustered(groups))


def endpoints_of(task: Task, positive: str | None) -> list[Endpoint]:
    """Of two classes the `positive` one, of more each, and in survival each of the task's times."""
    if task.has_time:
        return [
            EventBy(f"the event by {time:,.12g}", time=time, survival_column=column)
            for column, time in enumerate(task.times, 1)
        ]
    if not task.classes:
        return [Measurement("the outcome")]
    names = [positive] if positive else task.classes
    return [OfClass(name, name, task.classes.index(name)) for name in names]


def exact_share(is_member: np.ndarray, patients: int) -> Interval:
    """With Clopper and Pearson's interval, in which a patient's samples count as one."""
    if not patients:
        return Interval(np.nan, np.nan, np.nan)
    share = is_member.mean()
    low, high = proportion_confint(share * patients, patients, ALPHA, "beta")
    return Interval(share, low, high)


def _with_intercept(columns: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(columns)), columns]


def _clustered(groups: np.ndarray | None) -> dict[str, object]:
    return {} if groups is None else {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
