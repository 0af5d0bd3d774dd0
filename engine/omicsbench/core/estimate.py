"""A score or a difference of scores, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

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


@dataclass(frozen=True, eq=False)
class Estimate:
    """Its interval and tests follow from Student's t. NaN where too little is known."""

    value: float = nan
    standard_error: float = nan
    df: float = nan  # degrees of freedom
    caution: float = 1  # what the error is multiplied by in the upper bound

    def bounds(self, alpha: float) -> tuple[float, float]:
        """The ends of the interval that covers 1 - alpha."""
        half = float(stdtrit(self.df, 1 - alpha / 2)) * self.standard_error
        return self.value - half, self.value + half

    @cached_property
    def p(self) -> float:
        """Two-sided, against zero."""
        return float(2 * stdtr(self.df, -abs(self.value / self.standard_error)))

    @cached_property
    def interval(self) -> Interval:
        return Interval(self.value, *self.bounds(ALPHA))

    @property
    def smallest_detectable(self) -> float:
        """The smallest difference that the test finds with 80% power."""
        return float(stdtrit(self.df, [1 - ALPHA / 2, POWER]).sum() * self.standard_error)

    @property
    def upper_bound(self) -> float:
        """One-sided, at 95%."""
        return self.value + self.caution * (self.bounds(2 * ALPHA)[1] - self.value)

    def is_equivalent(self, margin: float) -> bool:
        """Whether two one-sided tests put it within ±`margin` of zero."""
        return -margin < self.bounds(2 * ALPHA)[0] and self.upper_bound < margin


def least_error(patients: int) -> float:
    """Of a score or a difference that rests on so many patients, such as those of one class.

    By the binomial bound, a share of such patients may be ranked at random without one being among
    these. That would cost half as much AUROC.
    """
    unseen_share = 1 - (ALPHA / 2) ** (1 / patients)
    return unseen_share / 2 / float(ndtri(1 - ALPHA / 2))


def holm(p_values: Sequence[float]) -> np.ndarray:
    """A test that could not be made counts as p = 1.

    statsmodels' own collects all garbage on each call, which would be a quarter of a report's time.
    """
    known = np.nan_to_num(p_values, nan=1.0)
    order = np.argsort(known)
    rising = np.maximum.accumulate(known[order] * np.arange(len(known), 0, -1))
    return np.minimum(rising, 1)[np.argsort(order)]
