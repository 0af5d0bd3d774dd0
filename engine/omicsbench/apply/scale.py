"""Tells whether new samples and genes are on the scale of the cohort that a model was fitted on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import binom

# A sample is past judging only if it lies well beyond every sample of the cohort.
_MOST_MISSING, _FARTHEST, _SPREAD_FACTOR = 0.5, 3.0, 3.0
# A file's median sample gets less slack, and the less the more samples there are.
_SLACK, _SLACK_OF_ONE, _SLACK_OF_FACTOR = 0.25, 0.75, 0.1
_TYPICAL = (0.05, 0.95)
_IMPOSSIBLE = 1e-4

SampleStatistics = dict[str, np.ndarray]


def factor_weights(z: np.ndarray, zero: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """w, so that 1 + z @ w is the factor by which a sample's values exceed the training means.

    `zero` is each gene's z-score at the value 0. The differences between strata do not count.
    """
    centres = np.array([z[strata == one].mean(axis=0) for one in set(strata)]).T
    rest = zero - centres @ np.linalg.lstsq(centres, zero, rcond=1e-3)[0]
    # Where the means are all near 0, as in z-scores, they show no factor.
    return -rest / (rest @ zero) if rest @ zero > len(zero) / 4 else np.zeros(len(zero))


def sample_statistics(values: np.ndarray, z: np.ndarray, weights: np.ndarray) -> SampleStatistics:
    """Per sample: its share of missing genes, and four measures of its scale."""
    seen = ~np.isnan(values)
    own = [(row[kept], scores[kept]) for row, scores, kept in zip(values, z, seen, strict=True)]
    return {
        "missing": 1 - seen.mean(axis=1),
        "distance": np.array([np.median(np.abs(z)) if len(z) else 0 for _, z in own]),
        "level": np.array([np.median(z) if len(z) else 0 for _, z in own]),
        "spread": np.array([row.std() if len(row) else 0 for row, _ in own]),
        "factor": 1 + np.where(seen, z, 0) @ weights,
    }


def impossible_genes(z: np.ndarray, rarest: float) -> np.ndarray:
    """The genes whose z-scores no class of the cohort could give. NaN stands for a missing value.

    By Cantelli's inequality, a class with the share `rarest` has at most 1 / (rarest (1 + t^2)) of
    its patients beyond t.
    """
    found, count = np.zeros(z.shape[1], bool), (~np.isnan(z)).sum(axis=0)
    for ordered in (np.sort(z, axis=0), np.sort(-z, axis=0)):
        for beyond in ((count + 1) // 2, count):
            t = ordered[np.maximum(beyond - 1, 0), range(z.shape[1])].clip(max=0)
            chance = np.minimum(1 / (rarest * (1 + t**2)), 1)
            found |= binom.sf(beyond - 1, count, chance) < _IMPOSSIBLE
    return found


@dataclass(frozen=True, eq=False)
class ReferenceRanges:
    """The range of each of `sample_statistics` in a cohort."""

    whole: dict[str, list[float]]
    # Without each stratum's extremes: one outlier must not widen it, and a rare class must fit in.
    typical: dict[str, list[float]]
    weights: np.ndarray  # of `factor_weights`

    @classmethod
    def of(cls, values: np.ndarray, z: np.ndarray, zero: np.ndarray, strata: np.ndarray) -> Self:
        whole, typical, weights = {}, {}, factor_weights(z, zero, strata)
        for name, own in sample_statistics(values, z, weights).items():
            ends = np.array([np.quantile(own[strata == one], _TYPICAL) for one in set(strata)])
            whole[name] = [float(own.min()), float(own.max())]
            typical[name] = [float(ends.min()), float(ends.max())]
        return cls(whole, typical, weights)

    def too_sparse(self, statistics: SampleStatistics) -> np.ndarray:
        return statistics["missing"] > max(_MOST_MISSING, self.whole["missing"][1])

    def off_scale(self, statistics: SampleStatistics) -> np.ndarray:
        narrowest, widest = self.whole["spread"]
        spread, farthest = statistics["spread"], max(_FARTHEST, 1.5 * self.whole["distance"][1])
        is_misshapen = (spread < narrowest / _SPREAD_FACTOR) | (spread > widest * _SPREAD_FACTOR)
        return (statistics["distance"] > farthest) | is_misshapen

    def most_lie_beyond(self, statistics: SampleStatistics, among: np.ndarray) -> bool:
        """Each sample may be plausible alone, as with natural logs for log2, but not all."""
        if not (count := among.sum()):
            return False
        median = {name: np.median(own[among]) for name, own in statistics.items()}
        slack, (lowest, highest) = _SLACK + _SLACK_OF_ONE / count, self.typical["level"]
        is_far = median["distance"] > (1 + slack) * self.typical["distance"][1]
        is_shifted = not lowest - slack <= median["level"] <= highest + slack
        error = np.ptp(self.typical["factor"]) / np.sqrt(count)
        is_rescaled = abs(median["factor"] - 1) > _SLACK_OF_FACTOR + error
        return bool(is_far or is_shifted or is_rescaled)
