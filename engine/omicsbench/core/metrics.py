"""Metrics, equal to scikit-learn's and cheap enough for every epoch and resample."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from omicsbench.core.registry import Registry


class Metric(ABC):
    """A subclass gives `name`, `label` and `score`. Registered, it is a column of the results."""

    name: ClassVar[str]  # in the tables
    label: ClassVar[str]  # in a sentence
    tasks: ClassVar[tuple[str, ...]] = ("classification",)
    higher_is_better: ClassVar[bool] = True
    bounds: ClassVar[tuple[float, float]] = (0, 1)

    @abstractmethod
    def score(self, labels: np.ndarray, predictions: np.ndarray) -> Any:
        """The number for `labels` [patients] and `predictions` [patients, outputs]."""

    def score_each(self, labels: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        """A score for each of the predictions [trials, patients, outputs]."""
        return np.array([self.score(labels, predictions) for predictions in stacked])

    def score_resamples(
        self, labels: np.ndarray, predictions: np.ndarray, units: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """A score per row of `times` [resamples, units], which says how often each unit counts.

        `units` gives each prediction's unit, such as its patient or its group.
        """
        drawn = (np.repeat(np.arange(len(units)), row[units].astype(int)) for row in times)
        return np.array([self.score(labels[rows], predictions[rows]) for rows in drawn])

    def chance(self, outputs: int) -> float:
        """The best that a guess can expect, or NaN if that is not known."""
        return np.nan

    def column(self, part: str) -> str:
        """Its column for the validation or the test patients."""
        return f"{part}_{self.name}"

    @property
    def heading(self) -> str:
        return self.label[0].upper() + self.label[1:]

    @property
    def difference_bounds(self) -> tuple[float, float]:
        low, high = self.bounds
        return low - high, high - low


class StackedMetric(Metric):
    """Its `score` takes predictions with any leading axes."""

    def score_each(self, labels: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        return self.score(labels, stacked)


class ConfusionMetric(StackedMetric):
    """A function of the confusion matrix."""

    @abstractmethod
    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """From each class's right calls, patients and calls, all [..., classes]."""

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self._of_matrix(confusion(labels, predictions))

    def score_resamples(
        self, labels: np.ndarray, predictions: np.ndarray, units: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        classes = predictions.shape[1]
        counts = np.zeros((times.shape[1], classes, classes), times.dtype)
        np.add.at(counts, (units, labels, predictions.argmax(axis=1)), 1)
        return self._of_matrix(np.tensordot(times, counts, 1).astype(np.float64))

    def _of_matrix(self, counts: np.ndarray) -> np.ndarray:
        # On axes this short, einsum is several times faster than sum.
        return self.of_counts(*(np.einsum(f"...{axes}", counts) for axes in _MARGINS))


_MARGINS = ("ii->...i", "ij->...i", "ij->...j")

METRICS: Registry[Metric] = Registry()


@METRICS.register
class MacroF1(ConfusionMetric):
    name, label = "f1_macro", "macro-F1"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (2 * hits / np.maximum(actual + predicted, 1)).mean(axis=-1)

    def chance(self, outputs: int) -> float:
        return 1 / outputs  # of a guess that matches the classes' shares


@METRICS.register
class WeightedF1(ConfusionMetric):
    name, label = "f1_weighted", "weighted F1"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        f1 = 2 * hits / np.maximum(actual + predicted, 1)
        return (f1 * actual).sum(axis=-1) / actual.sum(axis=-1)


@METRICS.register
class Accuracy(ConfusionMetric):
    name = label = "accuracy"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return hits.sum(axis=-1) / actual.sum(axis=-1)


@METRICS.register
class MacroPrecision(ConfusionMetric):
    """A class that is never predicted has precision 0."""

    name, label = "precision_macro", "precision"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (hits / np.maximum(predicted, 1)).mean(axis=-1)


@METRICS.register
class MacroRecall(ConfusionMetric):
    name, label = "recall_macro", "recall"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (hits / actual).mean(axis=-1)


@METRICS.register
class Auroc(StackedMetric):
    """Each class against the rest, averaged."""

    name, label = "auroc", "AUROC"

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata  # slow to load, and reading results does without it

        member = labels[:, None] == np.arange(predictions.shape[-1])
        inside = member.sum(axis=0)
        ranks = rankdata(predictions.astype(np.float64), axis=-2)
        wins = (ranks * member).sum(axis=-2) - inside * (inside + 1) / 2
        return (wins / (inside * (len(labels) - inside))).mean(axis=-1)

    def chance(self, outputs: int) -> float:
        return 0.5


@METRICS.register
class LogLoss(StackedMetric):
    name, label = "log_loss", "log loss"
    higher_is_better, bounds = False, (0, np.inf)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        of_truth = predictions[..., np.arange(len(labels)), labels].astype(np.float64)
        return -np.log(np.maximum(of_truth, 1e-15)).mean(axis=-1)


def confusion(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of [..., true class, predicted class]."""
    classes = np.arange(probabilities.shape[-1])
    called = probabilities.argmax(axis=-1)[..., None] == classes
    return (labels == classes[:, None]).astype(float) @ called
