"""What is predicted, and all that follows from it: labels, strata, the loss and the metrics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from omicsbench.core.calibration import Calibrator
from omicsbench.core.effects import Effects
from omicsbench.core.likelihoods import Likelihood, State
from omicsbench.core.metrics import METRICS, Concordance, Metric

SCORE_DECIMALS = 9  # equal scores from different predictions may differ in the last bit

Read_co = TypeVar("Read_co", covariant=True)
Read = TypeVar("Read")
ColumnReader = Callable[[str], np.ndarray]
Predictor = Callable[[np.ndarray], np.ndarray]  # [patients, features] to [patients, outputs]


class LabelReader(Protocol[Read_co]):
    """The ways in which a table's label columns can be read."""

    def classes(self) -> Read_co: ...

    def numbers(self) -> Read_co: ...

    def times_and_events(self) -> Read_co: ...


class LabelSource(NamedTuple):
    """What a study says of a cohort's labels."""

    column: str
    time_column: str | None = None
    class_order: Sequence[str] = ()


class Calibrated(NamedTuple):
    """Predictions for new patients."""

    predictions: np.ndarray  # as the metrics take them
    headings: Sequence[str]  # of the table that the user gets
    columns: Sequence[np.ndarray]  # of that table
    notes: Sequence[str] = ()


class Task(ABC):
    """A cohort's `labels` are numbers, and its task gives them their meaning."""

    name: ClassVar[str]
    loss: ClassVar[str]  # what models minimise: a name, so that a task needs no torch
    metric: Metric  # decides choices and verdicts; higher is better
    tie_breaker: ClassVar[Metric]  # decides between equal validation scores
    usual: ClassVar[tuple[str, str]]  # the default metric and a second; learning curves have both
    concordance: ClassVar[Concordance]  # for the signal within batches
    label_type: ClassVar[type[np.number]] = np.float64
    has_time: ClassVar[bool] = False  # whether a label has a time, and a prediction is for times
    calibrator: ClassVar[Calibrator | None] = None  # of a model for new patients
    # Of stored predictions. Single precision hides the last digits, in which processors differ.
    prediction_type: ClassVar[type[np.floating]] = np.float32

    # The analyses of its predictions, by their tables' names.
    behaviour: ClassVar[tuple[str, ...]]
    call_metrics: ClassVar[tuple[Metric, ...]] = ()  # only the leaderboard has these
    rests_on_few: ClassVar[bool] = False  # whether a fit learns from a few of its patients alone
    classes: tuple[str, ...]  # empty unless the outcome is a class
    times: tuple[float, ...]  # that predictions are for; empty unless it `has_time`

    @staticmethod
    @abstractmethod
    def read_labels(reader: LabelReader[Read]) -> Read:
        """In the way that suits this task."""

    @classmethod
    @abstractmethod
    def encode(cls, values: Sequence[object], source: LabelSource) -> tuple[Self, np.ndarray]:
        """A cohort's task and labels, from the values that were read. It may refuse them."""

    def state(self) -> dict[str, Any]:
        """As JSON, for `from_state`."""
        return {"task": self.name}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        return cls()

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
    def outcome_parts(self, labels: np.ndarray) -> list[np.ndarray]:
        """Each part of the outcome that a variable could give away, as [patients, any]."""

    @abstractmethod
    def to_columns(self, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As records store a label: a whole number, and a measured one or NaN."""

    @abstractmethod
    def from_columns(self, whole: np.ndarray, measured: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def to_table(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """The columns of predictions.parquet that it fills. A class is given by its position."""

    @abstractmethod
    def from_table(self, column: ColumnReader) -> tuple[np.ndarray, np.ndarray]:
        """The labels and the predictions. A column of lists is read as one flat array."""

    @abstractmethod
    def likelihood(self, labels: np.ndarray) -> Likelihood:
        """Of the patients that a model is fitted on."""

    @abstractmethod
    def predictions(self, state: State, scores: np.ndarray) -> np.ndarray:
        """From a model's scores. `state` has its likelihood's link."""

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        """[patients, logits]: the way back from `predictions`, up to a shift and a factor."""
        return self.calibrator.scores(predictions) if self.calibrator else predictions

    def score_unit(self, state: State) -> float:
        """What a change of 1 in a model's score makes of `scores`. `state` has its link."""
        return 1

    def all_logits(self, scores: np.ndarray) -> np.ndarray:
        """With a column for each class, also where there are two."""
        if scores.shape[1] < self.logits:
            return np.c_[np.zeros(len(scores)), scores]
        return scores

    def estimator_labels(self, labels: np.ndarray) -> np.ndarray:
        """As an estimator in the style of scikit-learn takes them."""
        return labels

    def estimator_predictor(
        self, predict: Predictor, values: np.ndarray, labels: np.ndarray
    ) -> Predictor:
        """Gives all `outputs`, by the `predict` of an estimator fitted on these patients."""
        return predict

    def calibrated(
        self,
        raw: np.ndarray,
        calibration: State,
        prevalence: Mapping[str, float],
        times: Sequence[float],
    ) -> Calibrated:
        """`calibration` is from the `calibrator`. The user may state `prevalence` or `times`."""
        return Calibrated(raw, self.outputs, list(raw.T))

    def at(self, times: Sequence[float]) -> Self:
        """With predictions for these times or, without any, for the middle one of its own."""
        return self

    def doubts(self, labels: np.ndarray) -> list[str]:
        """Sentences on how new patients' labels seem unlike the study's."""
        return []

    def unscorable(self, labels: np.ndarray) -> dict[str, str]:
        """The metrics that new patients with these labels get no score in, each with a sentence."""
        return {}

    @abstractmethod
    def effects(self, labels: np.ndarray, z: np.ndarray) -> Effects:
        """How each gene of the z-scores [patients, genes] by itself goes with the outcome."""

    def margin_weights(self, labels: np.ndarray) -> np.ndarray:
        """[patients, logits]: the weight of each in the mean margin towards the true outcome."""
        targets = self.targets(labels)
        return (targets - targets.mean()) / (targets.std() or 1) / len(labels)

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
        return next(metric for metric in self.usual_metrics if metric.name != self.metric.name)

    def decided_by(self, metric: str) -> Self:
        return replace(self, metric=self.metric_named(metric))  # type: ignore[type-var]

    @property
    def chance(self) -> float:
        return self.metric.chance(self.logits)

    def validation_scores(self, labels: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
        metrics = (self.metric, *self.usual_metrics, self.tie_breaker)
        by_column = {metric.column("validation"): metric for metric in metrics}
        return {
            column: float(metric.score(labels, predictions)) for column, metric in by_column.items()
        }

    @property
    def validation_columns(self) -> list[str]:
        return [self.metric.column("validation"), self.tie_breaker.column("validation")]

    def preference(self, scores: Any) -> tuple[Any, Any]:
        """The one rule for choosing an epoch or a configuration: the lower key is the better.

        `scores` has the `validation_columns`, as numbers or as columns of a table.
        """
        score, tie = (scores[column] for column in self.validation_columns)
        if self.tie_breaker.higher_is_better:
            tie = -tie
        return -np.round(score, SCORE_DECIMALS), tie
