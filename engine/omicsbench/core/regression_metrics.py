"""The metrics of regression. A prediction is one number, in the outcome's own unit."""

import numpy as np

from omicsbench.core.metrics import METRICS, MeanMetric, Metric, Pooled, StackedMetric
from omicsbench.core.survival_metrics import HarrellC

_LEAST_SD_OF_RANKS = 1e-12  # so that ranks which are all tied scale to 0


class RegressionMetric(Metric):
    tasks = ("regression",)
    counted_as = "outcomes"

    def counted(self, labels: np.ndarray) -> np.ndarray:
        return np.zeros(len(labels), int)


@METRICS.register
class R2(RegressionMetric, StackedMetric):
    """One minus the squared errors, over the squared distances from the test patients' mean."""

    name = "r2"
    label = "R²"
    bounds = (-np.inf, 1)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        errors = (predictions[..., 0] - labels) ** 2
        return 1 - errors.mean(axis=-1) / labels.var()

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """Through the numerator and the denominator."""
        errors = (pooled.predictions[:, 0] - pooled.labels) ** 2
        spread = (pooled.labels - pooled.trial_means(pooled.labels)[pooled.trial]) ** 2
        mean_errors = pooled.trial_means(errors)
        variance = pooled.trial_means(spread)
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
    name = "mae"
    label = "mean absolute error"
    bounds = (0, np.inf)
    has_unit = True

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return np.abs(predictions[..., 0] - labels)


@METRICS.register
class Spearman(RegressionMetric, StackedMetric):
    """It is 0 where all predictions are equal."""

    name = "spearman"
    label = "Spearman's correlation"
    bounds = (-1, 1)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (_scaled_ranks(labels) * _scaled_ranks(predictions[..., 0])).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """A patient adds a product of ranks, and moves up the ranks of all above."""
        scores = []
        centred_terms = []
        for rows in pooled.rows_by_trial():
            labels, predictions = pooled.of(rows)
            observed = _scaled_ranks(labels)
            predicted = _scaled_ranks(predictions[:, 0])
            products = observed * predicted
            terms = products + _sum_above(observed, predicted) + _sum_above(predicted, observed)
            scores.append(products.mean())
            centred_terms.append(terms - terms.mean())
        return np.array(scores), pooled.shares * np.concatenate(centred_terms)

    def chance(self, outputs: int) -> float:
        return 0


@METRICS.register
class MeanSquaredError(RegressionMetric, MeanMetric):
    name = "mse"
    label = "mean squared error"
    bounds = (0, np.inf)
    has_unit = True

    def terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return (predictions[..., 0] - labels) ** 2


class RankConcordance(RegressionMetric, HarrellC):
    """How often the patient with the higher outcome has the higher prediction."""

    name = "concordance"
    label = "concordance"

    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        as_events = np.c_[-pooled.labels, np.ones(len(pooled.labels))]
        return super().pairs_in_order(pooled._replace(labels=as_events))


def _scaled_ranks(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata  # slow to load, and reading results does without it

    mean_rank = (values.shape[-1] + 1) / 2
    centred = rankdata(values, axis=-1) - mean_rank
    return centred / np.maximum(centred.std(axis=-1, keepdims=True), _LEAST_SD_OF_RANKS)


def _sum_above(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each patient, the sum of `others` over those ranked higher, times the step of a rank."""
    _, level = np.unique(ranks, return_inverse=True)
    sums = np.bincount(level, others)
    sums_above = np.cumsum(sums[::-1])[::-1] - sums / 2  # a tie counts half
    # The ranks of n patients have an SD of about n / √12, by which they were scaled.
    return sums_above[level] * np.sqrt(12) / len(ranks)
