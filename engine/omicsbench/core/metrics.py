"""What a metric is, and those of classification, which equal scikit-learn's."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from omicsbench.core.registry import Registry


class Pooled(NamedTuple):
    """The test predictions of several trials, one trial after another."""

    labels: np.ndarray  # [rows, ...], as the task encodes them
    predictions: np.ndarray  # [rows, outputs]
    trial: np.ndarray  # [rows], from 0
    weights: np.ndarray  # [trials]; they sum to 1
    has_small_parts: bool = False  # whether some trial tests few patients or groups

    @property
    def shares(self) -> np.ndarray:
        """Each row's weight."""
        return (self.weights / np.bincount(self.trial))[self.trial]

    def rows_by_trial(self) -> list[np.ndarray]:
        order = np.argsort(self.trial, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.trial[order])) + 1)

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.labels[rows], self.predictions[rows]

    def trial_means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.trial, values) / np.bincount(self.trial)

    def mean_with_influence(self, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For a metric that is the mean of the rows' `terms`."""
        return self.trial_means(terms), self.centred(terms, self.shares)

    def centred(self, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Each row's share of its distance from its class's mean, over all trials.

        Within one trial, the only patient of a class would have no distance.
        """
        classes = classes_of(self.labels)
        totals = np.maximum(np.bincount(classes, shares), 1e-300)
        return shares * (values - (np.bincount(classes, shares * values) / totals)[classes])


def classes_of(labels: np.ndarray) -> np.ndarray:
    """A cohort is taken to be drawn class by class. Without classes, all patients are of one."""
    return labels if labels.dtype.kind in "iu" else np.zeros(len(labels), int)


class Metric(ABC):
    """A subclass gives `name`, `label` and `score`. Registered, it is a column of the results."""

    name: ClassVar[str]  # in the tables
    label: ClassVar[str]  # in a sentence
    tasks: ClassVar[tuple[str, ...]] = ("classification",)
    higher_is_better: ClassVar[bool] = True
    bounds: ClassVar[tuple[float, float]] = (0, 1)
    has_unit: ClassVar[bool] = False  # whether it scales with the outcome
    counted_as: ClassVar[str] = "of each class"  # after a number of those that are `counted`

    @abstractmethod
    def score(self, labels: np.ndarray, predictions: np.ndarray) -> Any:
        """The number for `labels` [patients] and `predictions` [patients, outputs]."""

    def score_each(self, labels: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        """A score for each of the predictions [trials, patients, outputs]."""
        return np.array([self.score(labels, predictions) for predictions in stacked])

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's score, and what each prediction adds to the error of their weighted mean.

        By default that comes from the jackknife, which serves any metric. A subclass may do better.
        """
        scores, influence = [], np.zeros(len(pooled.labels))
        for rows, weight in zip(pooled.rows_by_trial(), pooled.weights, strict=True):
            labels, predictions = pooled.of(rows)
            classes = classes_of(labels)
            sizes, kept = np.bincount(classes)[classes], ~np.eye(len(rows), dtype=bool)
            # The only patient of a class cannot be left out.
            kept[sizes == 1] = True
            without = np.array([self.score(labels[own], predictions[own]) for own in kept])
            scores.append(self.score(labels, predictions))
            influence[rows] = weight * (scores[-1] - without)
        return np.array(scores), pooled.centred(influence / pooled.shares, pooled.shares)

    def can_score(self, labels: np.ndarray) -> bool:
        """False if it needs more of these patients than their task does."""
        return True

    def leverage(self, pooled: Pooled) -> np.ndarray:
        """The share of its trial's score that rests on each prediction, if that can be large."""
        return np.zeros(len(pooled.trial))

    def counted(self, labels: np.ndarray) -> np.ndarray:
        """The kind of each patient, or -1. The rarest kind limits how well a score is known."""
        return labels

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


class Concordance(Metric):
    """The share of the pairs of patients that the predictions put in the right order."""

    @abstractmethod
    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """Among the rows of one trial: each row's pairs in the right order, and all its pairs."""


class ConfusionMetric(StackedMetric):
    """A function of the confusion matrix."""

    @abstractmethod
    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """From each class's right calls, patients and calls, all [..., classes]."""

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self._of_matrix(confusion(labels, predictions))

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """By the metric's slope in each cell of the confusion matrix of all trials."""
        classes, calls = pooled.predictions.shape[1], pooled.predictions.argmax(axis=1)
        counts = np.zeros((len(pooled.weights), classes, classes))
        np.add.at(counts, (pooled.trial, pooled.labels, calls), 1)
        # As a million patients, since the metrics take a count under 1 for none.
        whole = 1e6 * np.tensordot(pooled.weights / counts.sum(axis=(1, 2)), counts, 1)
        one_more = whole + np.eye(classes**2).reshape(classes, classes, classes, classes)
        slopes = 1e6 * (self._of_matrix(one_more) - self._of_matrix(whole))
        return self._of_matrix(counts), pooled.centred(slopes[pooled.labels, calls], pooled.shares)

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

    def chance(self, outputs: int) -> float:
        return 1 / outputs


@METRICS.register
class Auroc(StackedMetric, Concordance):
    """Each class against the rest, averaged."""

    name, label = "auroc", "AUROC"

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata  # slow to load, and reading results does without it

        member = labels[:, None] == np.arange(predictions.shape[-1])
        inside = member.sum(axis=0)
        ranks = rankdata(predictions.astype(np.float64), axis=-2)
        wins = (ranks * member).sum(axis=-2) - inside * (inside + 1) / 2
        return (wins / (inside * (len(labels) - inside))).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """By DeLong's placement values."""
        wins, pairs = _concordant_pairs(pooled)
        placements, classes = wins / pairs, wins.shape[1]
        # A class and the rest each share their trial's weight.
        peers = np.bincount(pooled.trial)[pooled.trial, None] - pairs
        shares = pooled.weights[pooled.trial, None] / peers / classes
        influence = sum(map(pooled.centred, placements.T, shares.T), np.zeros(len(wins)))
        weighted = np.bincount(pooled.trial, (shares * placements).sum(axis=1) / 2)
        return weighted / pooled.weights, influence

    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        wins, pairs = _concordant_pairs(pooled)
        return wins.sum(axis=1), pairs.sum(axis=1)

    def chance(self, outputs: int) -> float:
        return 0.5


class MeanMetric(StackedMetric):
    """A mean over patients, of which less is better."""

    higher_is_better = False

    @abstractmethod
    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """[..., patients]"""

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self.terms(labels, predictions).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        return pooled.mean_with_influence(self.terms(pooled.labels, pooled.predictions))


@METRICS.register
class LogLoss(MeanMetric):
    name, label, bounds = "log_loss", "log loss", (0, np.inf)

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        of_truth = predictions[..., np.arange(len(labels)), labels].astype(np.float64)
        return -np.log(np.maximum(of_truth, 1e-15))


class Brier(MeanMetric):
    """Summed over classes. Like the next, it is given for arms and not for each trial."""

    name, label, bounds = "brier", "Brier score", (0, 2)

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return ((predictions - np.eye(predictions.shape[-1])[labels]) ** 2).sum(axis=-1)


class CalibrationError(MeanMetric):
    """The gap between the calls' probability and their accuracy, in `confidence_bins`."""

    name, label = "calibration_error", "calibration error"

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        gaps = predictions.max(axis=1) - (predictions.argmax(axis=1) == labels)
        bins = confidence_bins(predictions)
        return gaps * np.sign(np.bincount(bins, gaps))[bins]


def confidence_bins(probabilities: np.ndarray) -> np.ndarray:
    """Each call's tenth of the range of probabilities."""
    return np.searchsorted(np.arange(1, 10) / 10, probabilities.max(axis=1))


def _concordant_pairs(pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
    """[rows, classes], for each class against the rest, and among the rows of one trial.

    How many of a row's pairs are in the right order, a tie counting half; and how many it has.
    """
    wins, pairs = np.zeros((2, *pooled.predictions.shape))
    start = pooled.trial * len(pooled.trial)
    for label, scores in enumerate(pooled.predictions.T):
        keys = start + np.unique(scores, return_inverse=True)[1]
        for rows in (is_member := pooled.labels == label, ~is_member):
            others = np.sort(keys[~rows])
            first, last = np.searchsorted(others, [start[rows], start[rows] + len(start)])
            below = sum(np.searchsorted(others, keys[rows], side) for side in ("left", "right")) / 2
            pairs[rows, label] = last - first
            wins[rows, label] = below - first if rows is is_member else last - below
    return wins, pairs


def confusion(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of [..., true class, predicted class]."""
    classes = np.arange(probabilities.shape[-1])
    called = probabilities.argmax(axis=-1)[..., None] == classes
    return (labels == classes[:, None]).astype(float) @ called
