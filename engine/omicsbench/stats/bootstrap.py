"""The paired bootstrap over one fixed split's test patients, within class."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import stats

from omicsbench.metrics import confusion_metrics
from omicsbench.stats.estimate import ALPHA, POWER, Estimate

RESAMPLES = 10_000
# With fewer test patients, resampling them shows far less spread than new patients would.
LEAST_PATIENTS, LEAST_PER_CLASS = 20, 3


class Bootstrap:
    """Scores trials that share their test patients, all on the same resamples."""

    def __init__(self, predictions: pd.DataFrame) -> None:
        self._test = predictions[predictions["part"] == "test"]
        self._rows = self._test.groupby("trial_id").indices
        self._times_drawn: np.ndarray | None = None
        sizes = self._test.drop_duplicates("sample")["label"].value_counts()
        self._patients = int(sizes.sum())
        self.too_few = self._patients < LEAST_PATIENTS or sizes.min() < LEAST_PER_CLASS

    def f1_macro(self, trial_ids: Iterable[str]) -> np.ndarray:
        """The trials' mean score: first on the test set as it is, then on each resample."""
        scores = [self._of_trial(self._test.iloc[self._rows[trial]]) for trial in trial_ids]
        return np.mean(scores, axis=0) if scores else np.full(1 + RESAMPLES, np.nan)

    def estimate(self, scores: np.ndarray) -> Estimate:
        """Percentile intervals for a result of `f1_macro`, or for the difference of two."""
        observed, resampled = float(scores[0]), scores[1:].round(12)
        if np.isnan(observed):
            return Estimate()
        if self.too_few:
            return Estimate(observed, low=-1, high=1, p=1, reach=1)
        if np.ptp(resampled) == 0:
            # No resample differs, yet this share of patients could without one being among them.
            unseen = 1 - (ALPHA / 2) ** (1 / self._patients)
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

    def _of_trial(self, rows: pd.DataFrame) -> np.ndarray:
        names, labels = np.unique(rows["label"].to_numpy(), return_inverse=True)
        if self._times_drawn is None:
            self._times_drawn = _draw(labels)
        classes = len(names)
        cells = labels * classes + np.searchsorted(names, rows["predicted"].to_numpy())
        counts = self._times_drawn @ np.eye(classes**2)[cells]
        return confusion_metrics(counts.reshape(-1, classes, classes))["f1_macro"]


def _draw(labels: np.ndarray) -> np.ndarray:
    """How often each patient counts: once in the first row, then as drawn within its class."""
    rng = np.random.default_rng(0)
    times = np.ones((1 + RESAMPLES, len(labels)))
    for label, size in enumerate(np.bincount(labels)):
        times[1:, labels == label] = rng.multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return times
