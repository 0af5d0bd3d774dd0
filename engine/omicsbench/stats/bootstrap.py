"""The paired bootstrap over one fixed split's test patients, within class."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import stats

from omicsbench.metrics import f1_of_counts
from omicsbench.stats.design import Calls
from omicsbench.stats.estimate import ALPHA, POWER, Estimate, unseen_share
from omicsbench.stats.held_out import HeldOut, Tested

RESAMPLES = 10_000
# With fewer test patients, resampling them shows far less spread than new patients would.
_LEAST_PATIENTS, _LEAST_PER_CLASS = 20, 3


class Bootstrap:
    """All scores are on the same resamples, after a first one on the test set as it is."""

    def __init__(self, held_out: HeldOut) -> None:
        self._held_out = held_out
        self._test = test = held_out.parts.get(0) or Tested(np.zeros(0, int), np.zeros(0, int))
        self.times_drawn = _draw(test)
        self._patients = len(set(test.groups))
        sizes = [len(set(test.groups[test.labels == label])) for label in set(test.labels)]
        needs = f"a test needs {_LEAST_PATIENTS} test patients and {_LEAST_PER_CLASS} of each class"
        too_few = self._patients < _LEAST_PATIENTS or min(sizes) < _LEAST_PER_CLASS
        self.untestable = needs if too_few else None

    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        return self.scores_of_calls(
            {0: [self._held_out.probabilities[t] for t in trials["trial_id"]]}
        )

    def scores_of_calls(self, calls: Calls) -> np.ndarray:
        scores = [self._of_one(probabilities) for probabilities in calls.get(0, ())]
        return np.mean(scores, axis=0) if scores else np.full(1 + RESAMPLES, np.nan)

    def estimate(self, scores: np.ndarray) -> Estimate:
        """Percentile intervals."""
        observed, resampled = float(scores[0]), scores[1:].round(12)
        if np.isnan(observed):
            return Estimate()
        if self.untestable:
            return Estimate(observed, low=-1, high=1, p=1, reach=1)
        if np.ptp(resampled) == 0:
            unseen = unseen_share(self._patients)
            p = 1.0 if abs(observed) <= unseen else 2 / (RESAMPLES + 1)
            return Estimate(
                observed, observed - unseen, observed + unseen, p, abs(observed) + unseen
            )
        low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2])
        beyond_zero = min((resampled <= 0).sum(), (resampled >= 0).sum())
        return Estimate(
            mean=observed,
            low=float(low),
            high=float(high),
            p=float(min(2 * (beyond_zero + 1) / (len(resampled) + 1), 1)),
            reach=float(np.abs(np.quantile(resampled, [ALPHA, 1 - ALPHA])).max()),
            detectable=float(stats.norm.ppf([1 - ALPHA / 2, POWER]).sum() * resampled.std(ddof=1)),
        )

    def estimate_score(self, scores: np.ndarray) -> Estimate:
        return self.estimate(scores).as_score_of(self._patients)

    def _of_one(self, probabilities: np.ndarray) -> np.ndarray:
        classes = probabilities.shape[1]
        cells = self._test.labels * classes + probabilities.argmax(axis=1)
        counts = self.times_drawn @ np.eye(classes**2, dtype=np.float32)[cells]
        return f1_of_counts(counts.astype(np.float64).reshape(-1, classes, classes)).mean(axis=1)


def _draw(test: Tested) -> np.ndarray:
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
