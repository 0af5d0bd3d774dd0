"""What is predicted, and all that follows from it: checks, strata, the loss and the metrics."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from omicsbase.errors import InputError, some
from omicsbench.core.metrics import METRICS, Auroc, LogLoss, MacroF1, Metric

_PLAUSIBLE_CLASSES = 20


class Task(ABC):
    """A cohort's `labels` are numbers, and its task gives them their meaning."""

    name: ClassVar[str]
    loss: ClassVar[str]  # what networks minimise: a name, so that a task needs no torch
    metric: Metric  # decides choices and verdicts; higher is better
    tie_breaker: ClassVar[Metric]  # decides between equal validation scores
    usual_metrics: ClassVar[tuple[Metric, ...]]  # from the default; learning curves have them

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """What each column of a model's predictions stands for."""

    @property
    @abstractmethod
    def strata(self) -> tuple[str, ...]:
        """The kinds of patient that splits keep in proportion, and that a score needs all of."""

    @abstractmethod
    def stratify(self, labels: np.ndarray) -> np.ndarray:
        """Each patient's position in `strata`."""

    @abstractmethod
    def too_few(self, strata: list[str], least: int, unit: str) -> str:
        """The complaint about strata that have fewer than `least` patients or groups."""

    @property
    def metrics(self) -> list[Metric]:
        return [metric for metric in METRICS.values() if self.name in metric.tasks]

    @property
    def reported_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if metric.name != self.tie_breaker.name]

    @property
    def second_metric(self) -> Metric:
        """It stands beside `metric` where there is room for only two."""
        return next(one for one in self.usual_metrics if one.name != self.metric.name)

    def decided_by(self, metric: str) -> Self:
        return replace(self, metric=METRICS[metric])  # type: ignore[type-var]

    @property
    def chance(self) -> float:
        return self.metric.chance(len(self.outputs))

    def lacking(self, labels: np.ndarray) -> list[str]:
        """The strata that none of these patients is in."""
        present = set(self.stratify(labels).tolist())
        return [name for stratum, name in enumerate(self.strata) if stratum not in present]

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


@dataclass(frozen=True)
class Classification(Task):
    """A label is a position in `classes`, and a prediction has each class's probability."""

    classes: tuple[str, ...]
    metric: Metric = field(default=METRICS["auroc"], compare=False)

    name, loss = "classification", "class-balanced cross-entropy"
    usual_metrics, tie_breaker = (Auroc(), MacroF1()), LogLoss()

    @classmethod
    def encode(
        cls, column: str, names: Sequence[str], order: Sequence[str] = ()
    ) -> tuple[Self, np.ndarray]:
        """The task and the labels of patients with these classes, by name or else in `order`."""
        if len(found := set(names)) < 2:
            raise InputError(
                f"the column {column!r} needs two or more classes among the measured samples, "
                f"and has {some(found) or 'none'}"
            )
        classes = [name for name in order if name in found] or sorted(found)
        position = {name: label for label, name in enumerate(classes)}
        return cls(tuple(classes)), np.array([position[name] for name in names], np.int64)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.classes

    @property
    def strata(self) -> tuple[str, ...]:
        return self.classes

    def stratify(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def too_few(self, strata: list[str], least: int, unit: str) -> str:
        advice = "use classes to drop or merge small ones"
        if len(self.classes) > _PLAUSIBLE_CLASSES:
            advice = "is the label a measurement rather than a class?"
        return f"{least} {unit} per class, and there are fewer in {some(strata)}; {advice}"
