"""Tells whether new samples are on the scale of the cohort that a model was fitted on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# A sample is past judging only if it lies well beyond every sample of the cohort.
_MOST_MISSING, _FARTHEST, _SPREAD_FACTOR = 0.5, 3.0, 3.0
# A file's median sample gets less slack, and the less the more samples there are.
_SLACK, _SLACK_OF_ONE = 0.25, 0.75
_TYPICAL = (0.05, 0.95)

Signs = dict[str, np.ndarray]


def sample_signs(values: np.ndarray, z: np.ndarray) -> Signs:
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
class Usual:
    """The range of each of `sample_signs` in a cohort."""

    whole: dict[str, list[float]]
    # Without each class's extremes: one outlier must not widen it, and a rare class must fit in.
    typical: dict[str, list[float]]

    @classmethod
    def of(cls, signs: Signs, labels: np.ndarray) -> Self:
        whole, typical = {}, {}
        for name, sign in signs.items():
            ends = np.array([np.quantile(sign[labels == one], _TYPICAL) for one in set(labels)])
            whole[name] = [float(sign.min()), float(sign.max())]
            typical[name] = [float(ends.min()), float(ends.max())]
        return cls(whole, typical)

    def too_sparse(self, signs: Signs) -> np.ndarray:
        return signs["missing"] > max(_MOST_MISSING, self.whole["missing"][1])

    def off_scale(self, signs: Signs) -> np.ndarray:
        narrowest, widest = self.whole["spread"]
        return (
            (signs["distance"] > max(_FARTHEST, 1.5 * self.whole["distance"][1]))
            | (signs["spread"] < narrowest / _SPREAD_FACTOR)
            | (signs["spread"] > widest * _SPREAD_FACTOR)
        )

    def most_lie_beyond(self, signs: Signs, among: np.ndarray) -> bool:
        """Each sample may be plausible alone, as with natural logs for log2, but not all."""
        if not among.any():
            return False
        slack = _SLACK + _SLACK_OF_ONE / among.sum()
        distance, level = (np.median(signs[name][among]) for name in ("distance", "level"))
        lowest, highest = self.typical["level"]
        return bool(
            distance > (1 + slack) * self.typical["distance"][1]
            or not lowest - slack <= level <= highest + slack
        )
