"""The metrics of survival. A prediction is a risk, and then the chance of outliving each time."""

from collections.abc import Iterator, Sequence

import numpy as np

from omicsbase.batches import spans
from omicsbench.core.hazards import RiskSets, still_followed
from omicsbench.core.metrics import METRICS, Concordance, Metric, Pooled, StackedMetric

_PAIRS_AT_ONCE = 2**22
_ROUNDING = 0.95  # the times have two digits, and so may lie just past the end of follow-up


class SurvivalMetric(Metric):
    """`times` are those at which the predictions give the chance of survival."""

    tasks, counted_as = ("survival",), "events"

    def __init__(self, times: Sequence[float] = ()) -> None:
        self.times = np.array(times)

    def counted(self, labels: np.ndarray) -> np.ndarray:
        return np.where(labels[:, 1] > 0, 0, -1)


@METRICS.register
class HarrellC(SurvivalMetric, StackedMetric, Concordance):
    """Among pairs whose order of events is known, how often the earlier has the higher risk."""

    name, label = "c_index", "C-index"

    def event_weights(self, labels: np.ndarray) -> np.ndarray:
        """What a pair counts, by its patient with the earlier event."""
        return labels[:, 1]

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        wins, pairs = np.zeros(predictions.shape[:-2]), 0.0
        for _, weights, in_order in self._pairs(labels, predictions[..., 0]):
            wins, pairs = wins + np.tensordot(in_order, weights, 2), pairs + weights.sum()
        return wins / pairs if pairs else wins + 0.5

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """The infinitesimal jackknife, as in R's `survival::concordance`."""
        wins, pairs = self.pairs_in_order(pooled)
        totals = np.bincount(pooled.trial, pairs)
        scores = np.full(len(totals), 0.5)
        np.divide(np.bincount(pooled.trial, wins), totals, out=scores, where=totals > 0)
        # The totals count each pair for both of its patients.
        weights = pooled.weights * 2 / np.maximum(totals, 1e-300)
        return scores, (wins - scores[pooled.trial] * pairs) * weights[pooled.trial]

    def leverage(self, pooled: Pooled) -> np.ndarray:
        """Among few events, an early one is in a large share of all pairs."""
        pairs = self.pairs_in_order(pooled)[1]
        return 2 * pairs / np.maximum(np.bincount(pooled.trial, pairs), 1e-300)[pooled.trial]

    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        wins, pairs = np.zeros((2, len(pooled.trial)))
        for rows in pooled.rows_by_trial():
            risks = pooled.predictions[rows, 0]
            for earlier, weights, in_order in self._pairs(pooled.labels[rows], risks):
                for total, counts in ((wins, weights * in_order), (pairs, weights)):
                    total[rows[earlier]] += counts.sum(axis=1)
                    total[rows] += counts.sum(axis=0)
        return wins, pairs

    def _pairs(self, labels: np.ndarray, risks: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Some events; [events, patients] each pair's weight; and 1, 1/2 or 0 for its order."""
        (times, is_event), weights = labels.T, self.event_weights(labels)
        events = np.flatnonzero(weights)
        for span in spans(len(events), max(_PAIRS_AT_ONCE // risks.size, 1)):
            own = events[span, None]
            outlives = (times > times[own]) | ((times == times[own]) & (is_event == 0))
            in_order = (np.sign(risks[..., own] - risks[..., None, :]) + 1) / 2
            yield events[span], outlives * weights[own], in_order

    def chance(self, outputs: int) -> float:
        return 0.5


@METRICS.register
class UnoC(HarrellC):
    """Harrell's C up to the last of `times`, with weights that make up for censoring."""

    name, label = "uno_c", "Uno's C"

    def event_weights(self, labels: np.ndarray) -> np.ndarray:
        times, is_event = labels.T
        return is_event * (times <= self.times[-1]) / still_followed(labels).before(times) ** 2

    def can_score(self, labels: np.ndarray) -> bool:
        return bool(self.event_weights(labels).any())


@METRICS.register
class IntegratedBrier(SurvivalMetric, StackedMetric):
    """The Brier score of Graf et al. (1999), averaged from the first of `times` to the last."""

    name, label, higher_is_better = "integrated_brier", "integrated Brier score", False

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self._terms(labels, predictions).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """It takes the weights for known, which widens the interval a little."""
        by_trial = pooled.rows_by_trial()
        terms = np.concatenate([self._terms(*pooled.of(rows)) for rows in by_trial])
        return pooled.mean_with_influence(terms)

    def can_score(self, labels: np.ndarray) -> bool:
        """Past the end of follow-up nothing is known, unless all have had the event by then."""
        end = labels[:, 0].max()
        return bool(end >= _ROUNDING * self.times[-1] or labels[labels[:, 0] == end, 1].all())

    def _terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        # Those who are censored when follow-up ends have outlived it.
        is_last = (labels[:, 0] == labels[:, 0].max()) & (labels[:, 1] == 0)
        labels = np.c_[np.where(is_last, np.inf, labels[:, 0]), labels[:, 1]]
        (times, is_event), followed = labels.T[..., None], still_followed(labels)
        outlived, survival = times > self.times, predictions[..., 1:].astype(np.float64)
        # An event is seen unless follow-up ended before it, so censoring at its time has no part.
        known = np.where(outlived, followed.at(self.times), is_event * followed.before(times))
        errors = (outlived - survival) ** 2 / np.where(known > 0, known, np.inf)
        if len(self.times) == 1:
            return errors[..., 0]
        return np.trapezoid(errors, self.times) / np.ptp(self.times)


@METRICS.register
class CoxLoss(SurvivalMetric):
    """Minus the log partial likelihood, for each patient."""

    name, label, higher_is_better, bounds = "cox_loss", "Cox loss", False, (0, np.inf)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> float:
        return float(self.score_each(labels, predictions[None])[0])

    def score_each(self, labels: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        sets, risks = RiskSets(labels), stacked[..., 0].astype(np.float64)
        return np.array([sets.loss_and_expected(one)[0] for one in risks]) / len(labels)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """It only breaks ties, and grows with a test part's size, so it gets no interval."""
        scores = [self.score(*pooled.of(rows)) for rows in pooled.rows_by_trial()]
        return np.array(scores), np.full(len(pooled.trial), np.nan)
