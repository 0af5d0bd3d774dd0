"""What is predicted, and all that follows from it: checks, strata, the loss and the metrics."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from omicsbench.core.likelihoods import Likelihood, State
from omicsbench.core.metrics import METRICS, Concordance, Metric


class Task(ABC):
    """A cohort's `labels` are numbers, and its task gives them their meaning."""

    name: ClassVar[str]
    loss: ClassVar[str]  # what models minimise: a name, so that a task needs no torch
    metric: Metric  # decides choices and verdicts; higher is better
    tie_breaker: ClassVar[Metric]  # decides between equal validation scores
    usual: ClassVar[tuple[str, str]]  # the default metric and a second; learning curves have both
    concordance: ClassVar[Concordance]  # for the signal within batches
    # Of stored predictions. Single precision hides the last digits, in which processors differ.
    prediction_type: ClassVar[type[np.floating]] = np.float32

    # The analyses of its predictions, by their tables' names.
    behaviour: ClassVar[tuple[str, ...]]
    call_metrics: ClassVar[tuple[Metric, ...]] = ()  # only the leaderboard has these
    rests_on_few: ClassVar[bool] = False  # whether a fit learns from a few of its patients alone
    classes: tuple[str, ...]  # empty unless the outcome is a class

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """What each column of a model's predictions stands for."""

    @property
    def logits(self) -> int:
        """How many numbers a network gives for a patient."""
        return 1

    @abstractmethod
    def stratify(self, labels: np.ndarray, most_bins: int) -> np.ndarray:
        """A number for each kind of patient that splits keep in proportion.

        `most_bins` limits the kinds where they are ranges of a measurement.
        """

    @abstractmethod
    def sizes(self, labels: np.ndarray) -> dict[str, int]:
        """What describes a cohort, such as the patients of each class."""

    @abstractmethod
    def lacking(self, labels: np.ndarray) -> str:
        """What these patients lack for a fit or a score, as words to follow "no". Else blank."""

    @abstractmethod
    def too_few(self, counts: np.ndarray, least: int, unit: str) -> str:
        """The complaint that some of `counts` are under `least` patients or groups."""

    @abstractmethod
    def targets(self, labels: np.ndarray) -> np.ndarray:
        """[patients, any]: numbers that an informative gene correlates with."""

    @abstractmethod
    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As records store a label: a whole number, and a measured one or NaN."""

    @abstractmethod
    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def likelihood(self, labels: np.ndarray) -> Likelihood:
        """Of the patients that a model is fitted on."""

    @abstractmethod
    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        """From a model's scores. `state` has its likelihood's link."""

    def all_logits(self, scores: np.ndarray) -> np.ndarray:
        """With a column for each class, also where there are two."""
        return np.c_[np.zeros(len(scores)), scores] if scores.shape[1] < self.logits else scores

    def state(self) -> dict[str, Any]:
        """As JSON, for `stored_task`."""
        return {"task": self.name}

    def counts(self, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """How many groups there are of each kind that a score rests on, such as each class."""
        kinds = self.metric.counted(labels)
        return np.array([len(set(groups[kinds == kind])) for kind in range(self.logits)])

    @property
    def metrics(self) -> list[Metric]:
        return [metric for metric in METRICS.values() if self.name in metric.tasks]

    def metric_named(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)

    @property
    def usual_metrics(self) -> list[Metric]:
        return [self.metric_named(name) for name in self.usual]

    @property
    def reported_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.name != self.tie_breaker.name]

    @property
    def second_metric(self) -> Metric:
        """It stands beside `metric` where there is room for only two."""
        return next(one for one in self.usual_metrics if one.name != self.metric.name)

    def decided_by(self, metric: str) -> Self:
        return replace(self, metric=self.metric_named(metric))  # type: ignore[type-var]

    @property
    def chance(self) -> float:
        return self.metric.chance(self.logits)

    def validation_scores(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
        metrics = {
            m.column("validation"): m for m in (self.metric, *self.usual_metrics, self.tie_breaker)
        }
        return {name: float(one.score(labels, predictions)) for name, one in metrics.items()}

    @property
    def validation_columns(self) -> list[str]:
        return [self.metric.column("validation"), self.tie_breaker.column("validation")]

    def preference(self, scores: Any) -> tuple[Any, Any]:
        """The one rule for choosing an epoch or a configuration: the lower key is the better.

        `scores` has the `validation_columns`, as numbers or as columns of a table.
        """
        score, tie = (scores[column] for column in self.validation_columns)
        # Equal scores from different predictions may differ in the last bit.
        return -np.round(score, 9), -tie if self.tie_breaker.higher_is_better else tie
