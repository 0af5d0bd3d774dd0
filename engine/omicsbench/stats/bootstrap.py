"""The paired bootstrap over one fixed split's test patients, within class."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from omicsbench.core.metrics import Metric
from omicsbench.stats.design import Design, PredictionsBySplit
from omicsbench.stats.estimate import Estimate, unseen_share
from omicsbench.stats.held_out import HeldOut, HeldOutPart

RESAMPLES = 10_000
# With fewer test patients, resampling them shows far less spread than new patients would.
_LEAST_PATIENTS, _LEAST_PER_CLASS = 20, 3


@dataclass(frozen=True, eq=False, kw_only=True)
class PercentileEstimate(Estimate):
    """Its interval and p-value come from the resampled values themselves."""

    resampled: np.ndarray

    def bounds(self, alpha: float) -> tuple[float, float]:
        return tuple(np.quantile(self.resampled, [alpha / 2, 1 - alpha / 2]).tolist())

    @cached_property
    def p(self) -> float:
        beyond_zero = min((self.resampled <= 0).sum(), (self.resampled >= 0).sum())
        return float(min(2 * (beyond_zero + 1) / (len(self.resampled) + 1), 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class BoundedEstimate(Estimate):
    """Where resamples show too little spread, and only a bound is known."""

    ends: tuple[float, float]

    def bounds(self, alpha: float) -> tuple[float, float]:
        return self.ends

    @cached_property
    def p(self) -> float:
        return 1.0 if self.ends[0] <= 0 <= self.ends[1] else 2 / (RESAMPLES + 1)


class Bootstrap(Design):
    """All scores are on the same resamples, after a first one on the test set as it is."""

    def __init__(self, metric: Metric, held_out: HeldOut) -> None:
        self.metric, self._held_out = metric, held_out
        self._test = test = held_out.parts.get(0) or HeldOutPart(*np.zeros((2, 0), int))
        self.times_drawn, self.patients = _draw(test), len(set(test.groups))
        sizes = [len(set(test.groups[test.labels == label])) for label in set(test.labels)]
        needs = f"a test needs {_LEAST_PATIENTS} test patients and {_LEAST_PER_CLASS} of each class"
        too_few = self.patients < _LEAST_PATIENTS or min(sizes) < _LEAST_PER_CLASS
        self.untestable = needs if too_few else None

    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        return self.scores_of({0: [self._held_out.predictions[t] for t in trials["trial_id"]]})

    def scores_of(self, predictions: PredictionsBySplit) -> np.ndarray:
        labels, rows = self._test.labels, np.arange(len(self._test.labels))
        resample = partial(self.metric.score_resamples, labels, units=rows, times=self.times_drawn)
        scores = [resample(one) for one in predictions.get(0, ())]
        return np.mean(scores, axis=0) if scores else np.full(1 + RESAMPLES, np.nan)

    def estimate(self, scores: np.ndarray) -> Estimate:
        observed, resampled = float(scores[0]), scores[1:].round(12)
        if np.isnan(observed):
            return Estimate()
        if self.untestable:
            return BoundedEstimate(observed, ends=self.metric.difference_bounds)
        if np.ptp(resampled) == 0:
            unseen = unseen_share(self.patients)
            return BoundedEstimate(observed, ends=(observed - unseen, observed + unseen))
        return PercentileEstimate(observed, resampled.std(ddof=1), np.inf, resampled=resampled)


def _draw(test: HeldOutPart) -> np.ndarray:
    """How often each sample counts. Whole groups are drawn, among those of the same classes."""
    classes_of, strata = defaultdict(set), defaultdict(list)
    for group, label in zip(test.groups.tolist(), test.labels.tolist(), strict=True):
        classes_of[group].add(label)
    for position, classes in enumerate(classes_of.values()):
        strata[tuple(sorted(classes))].append(position)
    rng, times = np.random.default_rng(0), np.ones((1 + RESAMPLES, len(classes_of)), np.float32)
    for _, members in sorted(strata.items()):
        size = len(members)
        times[1:, members] = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES)
    position_of = {group: position for position, group in enumerate(classes_of)}
    return times[:, [position_of[group] for group in test.groups.tolist()]]
