"""A score or a difference of scores, with its uncertainty."""

from dataclasses import dataclass
from math import nan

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
