"""What a metric is, and those of classification, which equal scikit-learn's."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from omicsbench.core.registry import Registry

TINY = 1e-300  # stands in for a denominator of 0, so that 0 over it is 0
# Slopes are taken among so many patients, since confusion metrics take a count under 1 for none.
_PATIENTS_FOR_SLOPES = 1e6
_LEAST_PROBABILITY = 1e-15  # keeps the logarithm of a class that was ruled out finite
_CONFIDENCE_BINS = 10  # of equal width, for the calibration error and its table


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
        starts = np.flatnonzero(np.diff(self.trial[order])) + 1
        return np.split(order, starts)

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
        class_shares = np.maximum(np.bincount(classes, shares), TINY)
        class_means = np.bincount(classes, shares * values) / class_shares
        return shares * (values - class_means[classes])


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
        scores = []
        influence = np.zeros(len(pooled.labels))
        for rows, weight in zip(pooled.rows_by_trial(), pooled.weights, strict=True):
            labels, predictions = pooled.of(rows)
            classes = classes_of(labels)
            class_sizes = np.bincount(classes)[classes]
            subsets = ~np.eye(len(rows), dtype=bool)
            # The only patient of a class cannot be left out.
            subsets[class_sizes == 1] = True
            without_each = [self.score(labels[kept], predictions[kept]) for kept in subsets]
            score = self.score(labels, predictions)
            scores.append(score)
            influence[rows] = weight * (score - np.array(without_each))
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
        classes = pooled.predictions.shape[1]
        calls = pooled.predictions.argmax(axis=1)
        counts = np.zeros((len(pooled.weights), classes, classes))
        np.add.at(counts, (pooled.trial, pooled.labels, calls), 1)
        weight_per_patient = pooled.weights / counts.sum(axis=(1, 2))
        overall = _PATIENTS_FOR_SLOPES * np.tensordot(weight_per_patient, counts, axes=1)
        # For each cell, a matrix with one patient there.
        one_patient = np.eye(classes**2).reshape(classes, classes, classes, classes)
        gains = self._of_matrix(overall + one_patient) - self._of_matrix(overall)
        slopes = _PATIENTS_FOR_SLOPES * gains
        influence = pooled.centred(slopes[pooled.labels, calls], pooled.shares)
        return self._of_matrix(counts), influence

    def _of_matrix(self, counts: np.ndarray) -> np.ndarray:
        # On axes this short, einsum is several times faster than sum.
        hits = np.einsum("...ii->...i", counts)
        actual = np.einsum("...ij->...i", counts)
        predicted = np.einsum("...ij->...j", counts)
        return self.of_counts(hits, actual, predicted)


METRICS: Registry[Metric] = Registry()


@METRICS.register
class MacroF1(ConfusionMetric):
    name = "f1_macro"
    label = "macro-F1"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (2 * hits / np.maximum(actual + predicted, 1)).mean(axis=-1)

    def chance(self, outputs: int) -> float:
        return 1 / outputs  # of a guess that matches the classes' shares


@METRICS.register
class WeightedF1(ConfusionMetric):
    name = "f1_weighted"
    label = "weighted F1"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        f1 = 2 * hits / np.maximum(actual + predicted, 1)
        return (f1 * actual).sum(axis=-1) / actual.sum(axis=-1)


@METRICS.register
class Accuracy(ConfusionMetric):
    name = "accuracy"
    label = "accuracy"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return hits.sum(axis=-1) / actual.sum(axis=-1)


@METRICS.register
class MacroPrecision(ConfusionMetric):
    """A class that is never predicted has precision 0."""

    name = "precision_macro"
    label = "precision"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (hits / np.maximum(predicted, 1)).mean(axis=-1)


@METRICS.register
class MacroRecall(ConfusionMetric):
    name = "recall_macro"
    label = "recall"

    def of_counts(self, hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return (hits / actual).mean(axis=-1)

    def chance(self, outputs: int) -> float:
        return 1 / outputs


@METRICS.register
class Auroc(StackedMetric, Concordance):
    """Each class against the rest, averaged."""

    name = "auroc"
    label = "AUROC"

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        from scipy.stats import rankdata  # slow to load, and reading results does without it

        is_member = labels[:, None] == np.arange(predictions.shape[-1])
        positives = is_member.sum(axis=0)
        negatives = len(labels) - positives
        ranks = rankdata(predictions.astype(np.float64), axis=-2)
        rank_sums = (ranks * is_member).sum(axis=-2)
        wins = rank_sums - positives * (positives + 1) / 2  # Mann and Whitney's U
        return (wins / (positives * negatives)).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """By DeLong's placement values."""
        wins, pairs = _concordant_pairs(pooled)
        placements = wins / pairs
        classes = wins.shape[1]
        # A class and the rest each share their trial's weight.
        trial_sizes = np.bincount(pooled.trial)
        on_same_side = trial_sizes[pooled.trial, None] - pairs
        shares = pooled.weights[pooled.trial, None] / on_same_side / classes
        influence = np.zeros(len(wins))
        for label in range(classes):
            influence += pooled.centred(placements[:, label], shares[:, label])
        # The mean placement of either side is the AUROC, so their sum holds it twice.
        weighted_scores = np.bincount(pooled.trial, (shares * placements).sum(axis=1) / 2)
        return weighted_scores / pooled.weights, influence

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
    name = "log_loss"
    label = "log loss"
    bounds = (0, np.inf)

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        of_truth = predictions[..., np.arange(len(labels)), labels].astype(np.float64)
        return -finite_log(of_truth)


class Brier(MeanMetric):
    """Summed over classes. Like the next, it is given for arms and not for each trial."""

    name = "brier"
    label = "Brier score"
    bounds = (0, 2)

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        one_hot = np.eye(predictions.shape[-1])[labels]
        return ((predictions - one_hot) ** 2).sum(axis=-1)


class CalibrationError(MeanMetric):
    """The gap between the calls' probability and their accuracy, in `confidence_bins`."""

    name = "calibration_error"
    label = "calibration error"

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        is_right = predictions.argmax(axis=1) == labels
        gaps = predictions.max(axis=1) - is_right
        bins = confidence_bins(predictions)
        # With its bin's sign, the gaps of a bin sum to their absolute total.
        bin_signs = np.sign(np.bincount(bins, gaps))
        return gaps * bin_signs[bins]


def confidence_bins(probabilities: np.ndarray) -> np.ndarray:
    """Each call's tenth of the range of probabilities."""
    inner_edges = np.arange(1, _CONFIDENCE_BINS) / _CONFIDENCE_BINS
    return np.searchsorted(inner_edges, probabilities.max(axis=1))


def _concordant_pairs(pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
    """[rows, classes], for each class against the rest, and among the rows of one trial.

    How many of a row's pairs are in the right order, a tie counting half; and how many it has.
    """
    wins = np.zeros(pooled.predictions.shape)
    pairs = np.zeros(pooled.predictions.shape)
    # Each trial gets a range of keys to itself, so that one sort ranks the rows of all trials.
    keys_per_trial = len(pooled.trial)
    first_key = pooled.trial * keys_per_trial
    for label, scores in enumerate(pooled.predictions.T):
        _, ranks = np.unique(scores, return_inverse=True)
        keys = first_key + ranks
        is_member = pooled.labels == label
        for rows, should_be_higher in ((is_member, True), (~is_member, False)):
            opponents = np.sort(keys[~rows])
            trial_start = np.searchsorted(opponents, first_key[rows])
            trial_end = np.searchsorted(opponents, first_key[rows] + keys_per_trial)
            before_ties = np.searchsorted(opponents, keys[rows], "left")
            after_ties = np.searchsorted(opponents, keys[rows], "right")
            position = (before_ties + after_ties) / 2
            pairs[rows, label] = trial_end - trial_start
            wins[rows, label] = position - trial_start if should_be_higher else trial_end - position
    return wins, pairs


def confusion(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Counts of [..., true class, predicted class]."""
    classes = np.arange(probabilities.shape[-1])
    is_actual = labels == classes[:, None]
    is_called = probabilities.argmax(axis=-1)[..., None] == classes
    return is_actual.astype(float) @ is_called


def finite_log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
