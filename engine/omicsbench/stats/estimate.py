"""A score or a difference of scores, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isnan, nan
from typing import NamedTuple

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

ALPHA = 0.05
POWER = 0.8


class Interval(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def columns(self, name: str, least: float = -inf, most: float = inf) -> dict[str, float]:
        """As a table shows it, cut to the possible range."""
        low, high = (float(np.clip(end, least, most)) for end in (self.low, self.high))
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}

    def as_score_of(self, patients: float) -> "Interval":
        """No surer than so many test patients allow, however well their replicates agree."""
        if isnan(self.low):
            return self
        unseen = unseen_share(patients)
        # A model that calls a single class scores below a half, and the same on any patients.
        if self.low == self.high >= 0.5:
            return Interval(self.value, self.value - unseen, self.value + unseen)
        return self._replace(low=min(self.low, 1 - unseen))


@dataclass(frozen=True, eq=False)
class Estimate:
    """Its interval and tests follow from Student's t. NaN where too little is known."""

    value: float = nan
    standard_error: float = nan
    df: float = nan  # degrees of freedom

    def bounds(self, alpha: float) -> tuple[float, float]:
        """The ends of the interval that covers 1 - alpha."""
        half = float(stats.t.ppf(1 - alpha / 2, self.df)) * self.standard_error
        return self.value - half, self.value + half

    @cached_property
    def p(self) -> float:
        """Two-sided, against zero."""
        if self.standard_error == 0:
            # Scores are discrete, so a few splits may agree by luck. The t-test would give p = 0
            # for that; the sign test does not.
            return 2.0**-self.df if self.value else 1.0
        return float(2 * stats.t.sf(abs(self.value / self.standard_error), self.df))

    @cached_property
    def interval(self) -> Interval:
        return Interval(self.value, *self.bounds(ALPHA))

    @property
    def smallest_detectable(self) -> float:
        """The smallest difference that the test finds with 80% power."""
        return float(stats.t.ppf([1 - ALPHA / 2, POWER], self.df).sum() * self.standard_error)

    def is_equivalent(self, margin: float) -> bool:
        """Whether two one-sided tests put it within ±`margin` of zero."""
        return all(abs(end) < margin for end in self.bounds(2 * ALPHA))


def unseen_share(patients: float) -> float:
    """The share of patients who could differ without one being among these: the binomial bound."""
    return 1 - (ALPHA / 2) ** (1 / patients)


def holm(p_values: Sequence[float]) -> np.ndarray:
    """A test that could not be made counts as p = 1."""
    known = np.nan_to_num(p_values, nan=1.0)
    return multipletests(known, method="holm")[1] if len(known) else known
