"""A score or a difference of scores, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isnan, nan

import numpy as np
from statsmodels.stats.multitest import multipletests

ALPHA = 0.05
POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    """NaN throughout, but for the mean, where there is too little to judge the spread."""

    mean: float = nan
    low: float = nan  # the 95% interval
    high: float = nan
    p: float = nan  # two-sided, against zero
    reach: float = nan  # the 90% interval's end that is farthest from zero, unsigned
    detectable: float = nan  # the smallest difference that the test finds with 80% power

    def columns(self, name: str, least: float = -inf, most: float = inf) -> dict[str, float]:
        """As a table shows it, with the interval cut to the possible range."""
        low, high = (float(np.clip(end, least, most)) for end in (self.low, self.high))
        return {name: self.mean, f"{name}_low": low, f"{name}_high": high}

    def as_score_of(self, patients: float) -> "Estimate":
        """No surer than so many test patients allow, however well their replicates agree."""
        if isnan(self.low):
            return self
        unseen = unseen_share(patients)
        # A model that calls a single class scores below a half, and the same on any patients.
        if self.low == self.high >= 0.5:
            return replace(self, low=self.mean - unseen, high=self.mean + unseen)
        return replace(self, low=min(self.low, 1 - unseen))


def unseen_share(patients: float) -> float:
    """The share of patients who could differ without one being among these: the binomial bound."""
    return 1 - (ALPHA / 2) ** (1 / patients)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """A test that could not be made counts as p = 1."""
    known = np.nan_to_num(p_values, nan=1.0)
    return multipletests(known, method="holm")[1] if len(known) else known
