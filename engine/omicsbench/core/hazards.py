"""Right-censored times. Their labels are [patients, 2]: the time, and 1 for an event or else 0."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from omicsbench.core.estimate import ALPHA, Interval

# Floors of a risk relative to the highest, so that no risk set's hazard ratios sum to 0.
_LOWEST_RISK_IN_LOSS = -500
_LOWEST_RISK_IN_HESSIAN = -300
# Predicted risks are cut to this size, so that their hazard ratios are finite and above 0.
_LARGEST_RISK = 50


class StepFunction(NamedTuple):
    """Of time. It has `start` before the first of `times`."""

    times: np.ndarray
    values: np.ndarray
    start: float = 0

    def at(self, times: np.ndarray) -> np.ndarray:
        steps_taken = np.searchsorted(self.times, times, "right")
        return np.r_[self.start, self.values][steps_taken]

    def before(self, times: np.ndarray) -> np.ndarray:
        steps_taken = np.searchsorted(self.times, times, "left")
        return np.r_[self.start, self.values][steps_taken]


class _LifeTable(NamedTuple):
    """The distinct times, and the numbers of patients at each."""

    times: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray


def kaplan_meier(labels: np.ndarray) -> StepFunction:
    table = _life_table(labels)
    survival = np.cumprod(1 - table.events / table.at_risk)
    return StepFunction(table.times, survival, start=1)


class SurvivalCurve(NamedTuple):
    """Kaplan and Meier's, at each distinct time."""

    times: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def at(self, time: float) -> Interval:
        """Blank after the last patient was censored."""
        if time > self.times[-1] and self.survival[-1] > 0:
            return Interval(np.nan, np.nan, np.nan)
        steps = (StepFunction(self.times, end, 1) for end in (self.survival, self.low, self.high))
        return Interval(*(float(step.at(np.array(time))) for step in steps))


def survival_curve(labels: np.ndarray) -> SurvivalCurve:
    """With Greenwood's band on the log scale, as R's `survfit` has it. At 0 there is none."""
    table = _life_table(labels)
    survival = kaplan_meier(labels).values
    survivors = np.where(survival > 0, table.at_risk - table.events, np.nan)
    errors = np.sqrt(np.cumsum(table.events / table.at_risk / survivors))
    factors = np.exp(ndtri(1 - ALPHA / 2) * errors)
    return SurvivalCurve(*table, survival, survival / factors, np.minimum(survival * factors, 1))


def still_followed(labels: np.ndarray) -> StepFunction:
    """The chance of not yet being censored. At a tied time, events come first."""
    table = _life_table(labels)
    survivors = np.maximum(table.at_risk - table.events, 1)
    followed = np.cumprod(1 - table.censored / survivors)
    return StepFunction(table.times, followed, start=1)


def _life_table(labels: np.ndarray) -> _LifeTable:
    times, time_index, leaving = np.unique(labels[:, 0], return_inverse=True, return_counts=True)
    events = np.bincount(time_index, labels[:, 1])
    at_risk = _sums_from_the_end(leaving)
    return _LifeTable(times, at_risk, events, censored=leaving - events)


def _sums_from_the_end(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1])[::-1]


class RiskSets:
    """Cox's partial likelihood, with Efron's handling of ties. A risk is a log hazard ratio."""

    def __init__(self, labels: np.ndarray) -> None:
        self.times, self._time_index = np.unique(labels[:, 0], return_inverse=True)
        self.is_event = labels[:, 1] > 0
        event_index = np.sort(self._time_index[self.is_event])
        self._event_time_index = event_index
        # Before each of several tied events, this share of them counts as gone.
        earlier_ties = np.arange(len(event_index)) - np.searchsorted(event_index, event_index)
        self._share_gone = earlier_ties / np.bincount(event_index)[event_index]

    def loss_and_expected(self, risks: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log likelihood, and each patient's expected number of events."""
        risks = np.maximum(risks - risks.max(), _LOWEST_RISK_IN_LOSS)
        ratios = np.exp(risks)
        totals = self._totals(ratios)
        loss = np.log(totals).sum() - risks[self.is_event].sum()

        hazard = np.cumsum(self._sums_by_time(1 / totals))[self._time_index]
        tie_correction = self._sums_by_time(self._share_gone / totals)[self._time_index]
        hazard -= self.is_event * tie_correction
        return float(loss), ratios * hazard

    def times_hessian(self, risks: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`columns` [any, patients] times the loss's Hessian, in Breslow's simpler form."""
        ratios = np.exp(np.maximum(risks - risks.max(), _LOWEST_RISK_IN_HESSIAN))
        at_risk = _sums_from_the_end(np.bincount(self._time_index))
        events = np.bincount(self._event_time_index, minlength=len(at_risk))
        has_event = events > 0

        # From the latest patient on, so that a risk set is all up to some position.
        order = np.argsort(-self._time_index, kind="stable")
        set_ends = at_risk[has_event] - 1
        totals = np.cumsum(ratios[order])[set_ends]
        set_means = np.cumsum(columns[:, order] * ratios[order], axis=1)[:, set_ends] / totals
        hazard_steps = events[has_event] / totals

        # Each patient's sums over the risk sets that they are in.
        sets_joined = np.searchsorted(np.flatnonzero(has_event), self._time_index, "right")
        hazard = np.r_[0, np.cumsum(hazard_steps)][sets_joined]
        summed_means = np.cumsum(set_means * hazard_steps, axis=1)
        summed_means = np.pad(summed_means, [(0, 0), (1, 0)])[:, sets_joined]
        return np.ascontiguousarray(ratios * (columns * hazard - summed_means), columns.dtype)

    def cumulative_hazard(self, risks: np.ndarray) -> StepFunction:
        """That of a patient whose risk is 0."""
        totals = self._totals(_hazard_ratios(risks))
        steps = self._sums_by_time(1 / totals)
        return StepFunction(self.times[steps > 0], np.cumsum(steps[steps > 0]))

    def _totals(self, ratios: np.ndarray) -> np.ndarray:
        """For each event, the hazard ratios of all who were at risk."""
        at_risk = _sums_from_the_end(np.bincount(self._time_index, ratios))
        tied = np.bincount(self._time_index, ratios * self.is_event)
        return at_risk[self._event_time_index] - self._share_gone * tied[self._event_time_index]

    def _sums_by_time(self, of_events: np.ndarray) -> np.ndarray:
        return np.bincount(self._event_time_index, of_events, minlength=len(self.times))


def survival_probabilities(
    hazard: StepFunction, risks: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """[patients, times], from the cumulative hazard at a risk of 0."""
    return np.exp(-np.outer(_hazard_ratios(risks), hazard.at(times)))


def _hazard_ratios(risks: np.ndarray) -> np.ndarray:
    return np.exp(risks.clip(-_LARGEST_RISK, _LARGEST_RISK))
