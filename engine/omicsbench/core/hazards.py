"""Right-censored times. Their labels are [patients, 2]: the time, and 1 for an event or else 0."""

from typing import NamedTuple

import numpy as np


class StepFunction(NamedTuple):
    """Of time. It has `start` before the first of `times`."""

    times: np.ndarray
    values: np.ndarray
    start: float = 0

    def at(self, times: np.ndarray) -> np.ndarray:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, "right")]

    def before(self, times: np.ndarray) -> np.ndarray:
        return np.r_[self.start, self.values][np.searchsorted(self.times, times, "left")]


def kaplan_meier(labels: np.ndarray) -> StepFunction:
    times, at_risk, events, _ = _life_table(labels)
    return StepFunction(times, np.cumprod(1 - events / at_risk), 1)


def still_followed(labels: np.ndarray) -> StepFunction:
    """The chance of not yet being censored. At a tied time, events come first."""
    times, at_risk, events, censored = _life_table(labels)
    return StepFunction(times, np.cumprod(1 - censored / np.maximum(at_risk - events, 1)), 1)


def _life_table(labels: np.ndarray) -> tuple[np.ndarray, ...]:
    times, place, leaving = np.unique(labels[:, 0], return_inverse=True, return_counts=True)
    events = np.bincount(place, labels[:, 1])
    return times, _from_the_end(leaving), events, leaving - events


def _from_the_end(values: np.ndarray) -> np.ndarray:
    return np.cumsum(values[::-1])[::-1]


class RiskSets:
    """Cox's partial likelihood, with Efron's handling of ties. A risk is a log hazard ratio."""

    def __init__(self, labels: np.ndarray) -> None:
        self.times, self._place = np.unique(labels[:, 0], return_inverse=True)
        self.is_event = labels[:, 1] > 0
        self._event_place = places = np.sort(self._place[self.is_event])
        # Before each of several tied events, this share of them counts as gone.
        earlier = np.arange(len(places)) - np.searchsorted(places, places)
        self._gone = earlier / np.bincount(places)[places]

    def loss_and_expected(self, risks: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log likelihood, and each patient's expected number of events."""
        risks = np.maximum(risks - risks.max(), -500)
        ratios = np.exp(risks)
        totals = self._totals(ratios)
        hazard = np.cumsum(self._by_time(1 / totals))[self._place]
        hazard -= self.is_event * self._by_time(self._gone / totals)[self._place]
        return float(np.log(totals).sum() - risks[self.is_event].sum()), ratios * hazard

    def times_hessian(self, risks: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`columns` [any, patients] times the loss's Hessian, in Breslow's simpler form."""
        order = np.argsort(-self._place, kind="stable")
        ratios = np.exp(np.maximum(risks - risks.max(), -300))
        # From the latest patient on, so that a risk set is all up to some position.
        sizes = _from_the_end(np.bincount(self._place))
        events = np.bincount(self._event_place, minlength=len(sizes))
        ends, events = sizes[events > 0] - 1, events[events > 0]
        totals = np.cumsum(ratios[order])[ends]
        means = np.cumsum(columns[:, order] * ratios[order], axis=1)[:, ends] / totals
        seen = np.searchsorted(np.unique(self._event_place), self._place, "right")
        hazard = np.r_[0, np.cumsum(events / totals)][seen]
        usual = np.pad(np.cumsum(means * (events / totals), axis=1), [(0, 0), (1, 0)])[:, seen]
        return np.ascontiguousarray(ratios * (columns * hazard - usual), columns.dtype)

    def cumulative_hazard(self, risks: np.ndarray) -> StepFunction:
        """That of a patient whose risk is 0."""
        steps = self._by_time(1 / self._totals(np.exp(risks.clip(-50, 50))))
        return StepFunction(self.times[steps > 0], np.cumsum(steps[steps > 0]))

    def _totals(self, ratios: np.ndarray) -> np.ndarray:
        """For each event, the hazard ratios of all who were at risk."""
        at_risk = _from_the_end(np.bincount(self._place, ratios))
        tied = np.bincount(self._place, ratios * self.is_event)
        return at_risk[self._event_place] - self._gone * tied[self._event_place]

    def _by_time(self, of_events: np.ndarray) -> np.ndarray:
        return np.bincount(self._event_place, of_events, len(self.times))


def survival_probabilities(
    hazard: StepFunction, risks: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """[patients, times], from the cumulative hazard at a risk of 0."""
    return np.exp(-np.outer(np.exp(risks.clip(-50, 50)), hazard.at(times)))
