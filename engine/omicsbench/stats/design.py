"""How a cohort's splits make an estimate.

A score is a vector of replicates: one per split or, for a single split, one per resample. Any
linear combination of scores, such as a difference or a slope, is then a score too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np
import pandas as pd

from omicsbench.metrics import f1_macro
from omicsbench.stats.corrected import corrected_estimate
from omicsbench.stats.estimate import Estimate
from omicsbench.stats.held_out import HeldOut

Calls = Mapping[int, Sequence[np.ndarray]]  # by split, each seed's test probabilities


class Design(Protocol):
    @property
    def untestable(self) -> str | None:
        """Why no difference can be tested, if so."""

    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        """Test macro-F1, averaged over each split's `trials`."""

    def scores_of_calls(self, calls: Calls) -> np.ndarray: ...

    def estimate(self, scores: np.ndarray) -> Estimate: ...

    def estimate_score(self, scores: np.ndarray) -> Estimate:
        """For a macro-F1 itself, not a combination of several."""


@dataclass(frozen=True, eq=False)
class Repeated:
    splits: Sequence[int]
    test_to_train: float
    held_out: HeldOut
    patients: float = inf  # how many were tested, a group counting once

    @property
    def untestable(self) -> str | None:
        return "a test needs two splits that test every class" if len(self.splits) < 2 else None

    def scores(self, trials: pd.DataFrame) -> np.ndarray:
        position = np.searchsorted(self.splits, trials["split"])
        sums = np.bincount(position, trials["test_f1_macro"], len(self.splits))
        counts = np.bincount(position, minlength=len(self.splits))
        return sums / np.where(counts, counts, np.nan)

    def scores_of_calls(self, calls: Calls) -> np.ndarray:
        def mean(split: int) -> float:
            labels = self.held_out.parts[split].labels
            return float(np.mean([f1_macro(labels, seed) for seed in calls[split]]))

        return np.array([mean(split) if calls.get(split) else np.nan for split in self.splits])

    def estimate(self, scores: np.ndarray) -> Estimate:
        return corrected_estimate(scores, test_to_train=self.test_to_train)

    def estimate_score(self, scores: np.ndarray) -> Estimate:
        return self.estimate(scores).as_score_of(self.patients)
