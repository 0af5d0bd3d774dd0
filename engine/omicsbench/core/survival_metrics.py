"""The metrics of survival. A prediction is a risk, and then the chance of outliving each time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from omicsbase.batches import spans
from omicsbench.core.hazards import RiskSets, still_followed
from omicsbench.core.metrics import METRICS, TINY, Concordance, Metric, Pooled, StackedMetric

_PAIRS_AT_ONCE = 2**22  # bounds the memory of comparing every event with every patient
_ROUNDING = 0.95  # the times have two digits, and so may lie just past the end of follow-up
_CHANCE_CONCORDANCE = 0.5  # also the score where no pair can be compared


class _Pairs(NamedTuple):
    """Some events, each paired with every patient."""

    events: np.ndarray  # their rows
    weights: np.ndarray  # [events, patients]: 0 unless the patient outlives the event
    in_order: np.ndarray  # [..., events, patients]: 1 if the event has the higher risk, 1/2 if tied


class SurvivalMetric(Metric):
    """`times` are those at which the predictions give the chance of survival."""

    tasks = ("survival",)
    counted_as = "events"

    def __init__(self, times: Sequence[float] = ()) -> None:
        self.times = np.array(times)

    def counted(self, labels: np.ndarray) -> np.ndarray:
        return np.where(labels[:, 1] > 0, 0, -1)


@METRICS.register
class HarrellC(SurvivalMetric, StackedMetric, Concordance):
    """Among pairs whose order of events is known, how often the earlier has the higher risk."""

    name = "c_index"
    label = "C-index"

    def event_weights(self, labels: np.ndarray) -> np.ndarray:
        """What a pair counts, by its patient with the earlier event."""
        return labels[:, 1]

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        wins = np.zeros(predictions.shape[:-2])
        pairs = 0.0
        for batch in self._pairs(labels, predictions[..., 0]):
            wins = wins + np.tensordot(batch.in_order, batch.weights, axes=2)
            pairs += batch.weights.sum()
        if not pairs:
            return wins + _CHANCE_CONCORDANCE
        return wins / pairs

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """The infinitesimal jackknife, as in R's `survival::concordance`."""
        wins, pairs = self.pairs_in_order(pooled)
        totals = np.bincount(pooled.trial, pairs)
        scores = np.full(len(totals), _CHANCE_CONCORDANCE)
        np.divide(np.bincount(pooled.trial, wins), totals, out=scores, where=totals > 0)
        # The totals count each pair for both of its patients.
        weights = pooled.weights * 2 / np.maximum(totals, TINY)
        excess_wins = wins - scores[pooled.trial] * pairs
        return scores, excess_wins * weights[pooled.trial]

    def leverage(self, pooled: Pooled) -> np.ndarray:
        """Among few events, an early one is in a large share of all pairs."""
        _, pairs = self.pairs_in_order(pooled)
        totals = np.maximum(np.bincount(pooled.trial, pairs), TINY)
        return 2 * pairs / totals[pooled.trial]

    def pairs_in_order(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        wins = np.zeros(len(pooled.trial))
        pairs = np.zeros(len(pooled.trial))
        for rows in pooled.rows_by_trial():
            risks = pooled.predictions[rows, 0]
            for batch in self._pairs(pooled.labels[rows], risks):
                # A pair counts for both of its patients.
                event_rows = rows[batch.events]
                won = batch.weights * batch.in_order
                wins[event_rows] += won.sum(axis=1)
                wins[rows] += won.sum(axis=0)
                pairs[event_rows] += batch.weights.sum(axis=1)
                pairs[rows] += batch.weights.sum(axis=0)
        return wins, pairs

    def _pairs(self, labels: np.ndarray, risks: np.ndarray) -> Iterator[_Pairs]:
        times, is_event = labels.T
        weights = self.event_weights(labels)
        events = np.flatnonzero(weights)
        events_at_once = max(_PAIRS_AT_ONCE // risks.size, 1)
        for span in spans(len(events), events_at_once):
            event = events[span, None]
            is_censored_then = (times == times[event]) & (is_event == 0)
            outlives = (times > times[event]) | is_censored_then
            in_order = (np.sign(risks[..., event] - risks[..., None, :]) + 1) / 2
            yield _Pairs(events[span], outlives * weights[event], in_order)

    def chance(self, outputs: int) -> float:
        return _CHANCE_CONCORDANCE


@METRICS.register
class UnoC(HarrellC):
    """Harrell's C up to the last of `times`, with weights that make up for censoring."""

    name = "uno_c"
    label = "Uno's C"

    def event_weights(self, labels: np.ndarray) -> np.ndarray:
        times, is_event = labels.T
        is_in_time = times <= self.times[-1]
        chance_followed = still_followed(labels).before(times)
        return is_event * is_in_time / chance_followed**2

    def can_score(self, labels: np.ndarray) -> bool:
        return bool(self.event_weights(labels).any())


@METRICS.register
class IntegratedBrier(SurvivalMetric, StackedMetric):
    """The Brier score of Graf et al. (1999), averaged from the first of `times` to the last."""

    name = "integrated_brier"
    label = "integrated Brier score"
    higher_is_better = False

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self._terms(labels, predictions).mean(axis=-1)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """It takes the weights for known, which widens the interval a little."""
        terms = []
        for rows in pooled.rows_by_trial():
            labels, predictions = pooled.of(rows)
            terms.append(self._terms(labels, predictions))
        return pooled.mean_with_influence(np.concatenate(terms))

    def can_score(self, labels: np.ndarray) -> bool:
        """Past the end of follow-up nothing is known, unless all have had the event by then."""
        times, is_event = labels.T
        end = times.max()
        return bool(end >= _ROUNDING * self.times[-1] or is_event[times == end].all())

    def _terms(self, labels: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        times, is_event = labels.T
        # Those who are censored when follow-up ends have outlived it.
        is_censored_last = (times == times.max()) & (is_event == 0)
        times = np.where(is_censored_last, np.inf, times)
        followed = still_followed(np.c_[times, is_event])

        has_outlived = times[:, None] > self.times  # [patients, times]
        # An event is seen unless follow-up ended before it, so censoring at its time has no part.
        chance_event_seen = is_event * followed.before(times)
        chance_seen = np.where(has_outlived, followed.at(self.times), chance_event_seen[:, None])
        survival = predictions[..., 1:].astype(np.float64)
        errors = (has_outlived - survival) ** 2 / np.where(chance_seen > 0, chance_seen, np.inf)
        if len(self.times) == 1:
            return errors[..., 0]
        return np.trapezoid(errors, self.times) / np.ptp(self.times)


@METRICS.register
class CoxLoss(SurvivalMetric):
    """Minus the log partial likelihood, for each patient."""

    name = "cox_loss"
    label = "Cox loss"
    higher_is_better = False
    bounds = (0, np.inf)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> float:
        return float(self.score_each(labels, predictions[None])[0])

    def score_each(self, labels: np.ndarray, stacked: np.ndarray) -> np.ndarray:
        risk_sets = RiskSets(labels)
        losses = []
        for risks in stacked[..., 0].astype(np.float64):
            loss, _ = risk_sets.loss_and_expected(risks)
            losses.append(loss)
        return np.array(losses) / len(labels)

    def with_influence(self, pooled: Pooled) -> tuple[np.ndarray, np.ndarray]:
        """It only breaks ties, and grows with a test part's size, so it gets no interval."""
        scores = []
        for rows in pooled.rows_by_trial():
            labels, predictions = pooled.of(rows)
            scores.append(self.score(labels, predictions))
        return np.array(scores), np.full(len(pooled.trial), np.nan)
