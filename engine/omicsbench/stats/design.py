"""How a cohort's splits make an estimate.

A score is a vector of replicates: one per split or, for a single split, one per resample. Any
linear combination of scores, such as a difference or a slope, is then a score too.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd
from statsmodels.stats.weightstats import DescrStatsW

from omicsbench.core.metrics import Metric
from omicsbench.stats.estimate import Estimate, Interval
from omicsbench.stats.held_out import HeldOut

PredictionsBySplit = Mapping[int, Sequence[np.ndarray]]  # each seed's, for the test patients


class Design(ABC):
    metric: Metric
    patients: float  # how many were tested, a group counting once
    untestable: str | None  # why no difference can be tested, if so

    @abstractmethod
    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        """The test score, averaged over each split's `trials`."""

    @abstractmethod
    def scores_of(self, predictions: PredictionsBySplit) -> np.ndarray: ...

    @abstractmethod
    def estimate(self, scores: np.ndarray) -> Estimate: ...

    def score_interval(self, scores: np.ndarray) -> Interval:
        """For a score itself, not a combination of several."""
        return self.estimate(scores).interval.as_score_of(self.patients)

    def score_columns(self, scores: np.ndarray) -> dict[str, float]:
        return self.score_interval(scores).columns(self.metric.name, *self.metric.bounds)


@dataclass(eq=False)
class Repeated(Design):
    metric: Metric
    splits: Sequence[int]
    test_to_train: float
    held_out: HeldOut
    patients: float = inf

    def __post_init__(self) -> None:
        needs = "a test needs two splits that test every class"
        self.untestable = needs if len(self.splits) < 2 else None

    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        position = np.searchsorted(self.splits, trials["split"])
        sums = np.bincount(position, trials[self.metric.column("test")], len(self.splits))
        counts = np.bincount(position, minlength=len(self.splits))
        return sums / np.where(counts, counts, np.nan)

    def scores_of(self, predictions: PredictionsBySplit) -> np.ndarray:
        def mean(split: int) -> float:
            labels = self.held_out.parts[split].labels
            return float(np.mean([self.metric.score(labels, one) for one in predictions[split]]))

        return np.array([mean(s) if predictions.get(s) else np.nan for s in self.splits])

    def estimate(self, scores: np.ndarray) -> Estimate:
        return corrected_estimate(scores, test_to_train=self.test_to_train)


def corrected_estimate(per_split: np.ndarray, *, test_to_train: float) -> Estimate:
    """The estimate of the corrected resampled t-test (Nadeau and Bengio 2003).

    SE = sqrt((1/J + n_test/n_train) s²) over the J splits that are not NaN, with J - 1 df.
    """
    values = per_split[~np.isnan(per_split)]
    splits = len(values)
    if splits < 2:
        return Estimate(*values.tolist())
    mean = values.mean()
    if np.ptp(values) < 1e-12:
        return Estimate(round(float(mean), 12), 0.0, splits - 1)
    # Spreading the values by the correction makes their ordinary standard error the corrected one.
    sample = DescrStatsW(mean + (values - mean) * np.sqrt(1 + splits * test_to_train))
    return Estimate(float(mean), float(sample.std_mean), splits - 1)
