"""The metrics of regression. A prediction is one number, in the outcome's own unit."""

import numpy as np

from omicsbench.core.metrics import METRICS, MeanMetric, Metric, Pooled, StackedMetric
from omicsbench.core.survival_metrics import HarrellC


class RegressionMetric(Metric):
    tasks, counted_as = ("regression",), "outcomes"

    def counted(self, labels: np.ndarray) -> np.ndarray:
        return np.zeros(len(labels), int)


@METRICS.register
class R2(RegressionMetric, StackedMetric):
    """One minus the squared errors, over the squared distances from the test patients' mean."""

    name, label, bounds = "r2", "R²", (-np.inf, 1)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return 1 - ((predictions[..., 0] - labels) ** 2).mean(axis=-1) / labels.var()

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """Through the numerator and the denominator."""
        errors = (pooled.predictions[:, 0] - pooled.labels) ** 2
        spread = (pooled.labels - pooled.trial_means(pooled.labels)[pooled.trial]) ** 2
        mean_errors, variance = pooled.trial_means(errors), pooled.trial_means(spread)
        unexplained = mean_errors / variance
        if pooled.has_small_parts:
            # A few outcomes may all but agree, and that part's R² would swamp the mean.
            variance = np.full_like(variance, pooled.weights @ variance)
            unexplained = pooled.weights @ mean_errors / variance
        slopes = (unexplained[pooled.trial] * spread - errors) / variance[pooled.trial]
        return 1 - mean_errors / variance, pooled.shares * slopes

    def chance(self, outputs: int) -> float:
        return 0


@METRICS.register
class MeanAbsoluteError(RegressionMetric, MeanMetric):
    name, label, bounds, has_unit = "mae", "mean absolute error", (0, np.inf), True

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return np.abs(predictions[..., 0] - labels)


@METRICS.register
class Spearman(RegressionMetric, StackedMetric):
    """It is 0 where all predictions are equal."""

    name, label, bounds = "spearman", "Spearman's correlation", (-1, 1)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (_scaled_ranks(labels) * _scaled_ranks(predictions[..., 0])).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """A patient adds a product of ranks, and moves up the ranks of all above."""
        terms, scores = [], []
        for labels, predictions in map(pooled.of, pooled.rows_by_trial()):
            ranks = _scaled_ranks(labels), _scaled_ranks(predictions[:, 0])
            own = ranks[0] * ranks[1] + _sum_above(*ranks) + _sum_above(*ranks[::-1])
            scores.append((ranks[0] * ranks[1]).mean())
            terms.append(own - own.mean())
        return np.array(scores), pooled.shares * np.concatenate(terms)

    def chance(self, outputs: int) -> float:
        return 0


@METRICS.register
class MeanSquaredError(RegressionMetric, MeanMetric):
    name, label, bounds, has_unit = "mse", "mean squared error", (0, np.inf), True

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (predictions[..., 0] - labels) ** 2


class RankConcordance(RegressionMetric, HarrellC):
    """How often the patient with the higher outcome has the higher prediction."""

    name = label = "concordance"

    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        as_events = np.c_[-pooled.labels, np.ones(len(pooled.labels))]
        return super().pairs_in_order(pooled._replace(labels=as_events))


def _scaled_ranks(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata  # slow to load, and reading results does without it

    ranks = rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2
    return ranks / np.maximum(ranks.std(axis=-1, keepdims=True), 1e-12)


def _sum_above(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each patient, the sum of `others` over those ranked higher, times the step of a rank."""
    place = np.unique(ranks, return_inverse=True)[1]
    sums = np.bincount(place, others)
    return (np.cumsum(sums[::-1])[::-1] - sums / 2)[place] * np.sqrt(12) / len(ranks)
