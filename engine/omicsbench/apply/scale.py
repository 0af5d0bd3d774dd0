"""Tells whether new samples are on the scale of the cohort that a model was fitted on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A sample is past judging only if it lies well beyond every sample of the cohort.
_MOST_MISSING, _FARTHEST, _SPREAD_FACTOR = 0.5, 3.0, 3.0
# A file's median sample gets less slack, and the less the more samples there are.
_SLACK, _SLACK_OF_ONE = 0.25, 0.75
_TYPICAL = (0.05, 0.95)

SampleStatistics = dict[str, np.ndarray]


def sample_statistics(values: np.ndarray, z: np.ndarray) -> SampleStatistics:
    """Per sample: its share of missing genes, and three measures of its scale."""
    seen = ~np.isnan(values)
    own = [(row[kept], scores[kept]) for row, scores, kept in zip(values, z, seen, strict=True)]
    return {
        "missing": 1 - seen.mean(axis=1),
        "distance": np.array([np.median(np.abs(z)) if len(z) else 0 for _, z in own]),
        "level": np.array([np.median(z) if len(z) else 0 for _, z in own]),
        "spread": np.array([row.std() if len(row) else 0 for row, _ in own]),
    }


@dataclass(frozen=True)
class ReferenceRanges:
    """The range of each of `sample_statistics` in a cohort."""

    whole: dict[str, list[float]]
    # Without each stratum's extremes: one outlier must not widen it, and a rare class must fit in.
    typical: dict[str, list[float]]

    @classmethod
    def of(cls, statistics: SampleStatistics, strata: np.ndarray) -> Self:
        whole, typical = {}, {}
        for name, values in statistics.items():
            ends = np.array([np.quantile(values[strata == one], _TYPICAL) for one in set(strata)])
            whole[name] = [float(values.min()), float(values.max())]
            typical[name] = [float(ends.min()), float(ends.max())]
        return cls(whole, typical)

    def too_sparse(self, statistics: SampleStatistics) -> np.ndarray:
        return statistics["missing"] > max(_MOST_MISSING, self.whole["missing"][1])

    def off_scale(self, statistics: SampleStatistics) -> np.ndarray:
        narrowest, widest = self.whole["spread"]
        spread, farthest = statistics["spread"], max(_FARTHEST, 1.5 * self.whole["distance"][1])
        is_misshapen = (spread < narrowest / _SPREAD_FACTOR) | (spread > widest * _SPREAD_FACTOR)
        return (statistics["distance"] > farthest) | is_misshapen

    def most_lie_beyond(self, statistics: SampleStatistics, among: np.ndarray) -> bool:
        """Each sample may be plausible alone, as with natural logs for log2, but not all."""
        if not among.any():
            return False
        slack = _SLACK + _SLACK_OF_ONE / among.sum()
        distance, level = (np.median(statistics[name][among]) for name in ("distance", "level"))
        lowest, highest = self.typical["level"]
        is_far = distance > (1 + slack) * self.typical["distance"][1]
        return bool(is_far or not lowest - slack <= level <= highest + slack)
