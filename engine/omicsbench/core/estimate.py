"""A score or a difference of scores, with its uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, nan
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

ALPHA = 0.05  # the level of the tests; intervals cover 1 - ALPHA
POWER = 0.8  # how often a test finds the smallest detectable difference


class Interval(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def within(self, least: float, most: float) -> "Interval":
        """With its ends cut to the possible range."""
        low = float(np.clip(self.low, least, most))
        high = float(np.clip(self.high, least, most))
        return Interval(self.value, low, high)

    def columns(self, name: str, least: float = -inf, most: float = inf) -> dict[str, float]:
        """As a table shows it."""
        value, low, high = self.within(least, most)
        return {name: value, f"{name}_low": low, f"{name}_high": high}


@dataclass(frozen=True, eq=False)
class Estimate:
    """Its interval and tests follow from Student's t. NaN where too little is known."""

    value: float = nan
    standard_error: float = nan
    df: float = nan  # degrees of freedom
    caution: float = 1  # what the error is multiplied by in the upper bound

    def bounds(self, alpha: float) -> tuple[float, float]:
        """The ends of the interval that covers 1 - alpha."""
        critical_t = float(stdtrit(self.df, 1 - alpha / 2))
        half_width = critical_t * self.standard_error
        return self.value - half_width, self.value + half_width

    @cached_property
    def p(self) -> float:
        """Two-sided, against zero."""
        t = self.value / self.standard_error
        return float(2 * stdtr(self.df, -abs(t)))

    @cached_property
    def interval(self) -> Interval:
        low, high = self.bounds(ALPHA)
        return Interval(self.value, low, high)

    @property
    def smallest_detectable(self) -> float:
        """The smallest difference that the test finds with 80% power."""
        critical_t = stdtrit(self.df, 1 - ALPHA / 2)
        t_for_power = stdtrit(self.df, POWER)
        return float((critical_t + t_for_power) * self.standard_error)

    @property
    def upper_bound(self) -> float:
        """One-sided, at 95%."""
        _, high = self.bounds(2 * ALPHA)
        return self.value + self.caution * (high - self.value)

    @property
    def is_positive(self) -> bool:
        """Whether the test puts it above zero, before any correction."""
        return self.value > 0 and self.p < ALPHA

    def is_equivalent(self, margin: float) -> bool:
        """Whether two one-sided tests put it within ±`margin` of zero."""
        low, _ = self.bounds(2 * ALPHA)
        return -margin < low and self.upper_bound < margin


def least_error(patients: int) -> float:
    """Of a score or a difference that rests on so many patients, such as those of one class.

    By the binomial bound, a share of such patients may be ranked at random without one being among
    these. That would cost half as much AUROC.
    """
    unseen_share = 1 - (ALPHA / 2) ** (1 / patients)
    critical_z = float(ndtri(1 - ALPHA / 2))
    return unseen_share / 2 / critical_z


def holm(p_values: Sequence[float]) -> np.ndarray:
    """A test that could not be made counts as p = 1.

    statsmodels' own collects all garbage on each call, which would be a quarter of a report's time.
    """
    known = np.nan_to_num(p_values, nan=1.0)
    order = np.argsort(known)
    tests_left = np.arange(len(known), 0, -1)
    adjusted = np.maximum.accumulate(known[order] * tests_left)
    return np.minimum(adjusted, 1)[np.argsort(order)]
