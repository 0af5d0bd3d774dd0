"""Tells the values that stand in for a missing measurement in a new file from real ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import mode

FAR_BELOW = -5  # training SDs, past which a zero is a filler
# Of a gene. It may be this lax, since a file is refused only if a fifth of its genes are stuck.
_UNLIKELY = 0.01
_FEWEST_ALIKE = 3  # two low counts are often equal
_UNLIKELY_LAYER = 1e-4


@dataclass(frozen=True, eq=False)
class TrainingValues:
    """What a cohort's values were like, after the transform."""

    lowest: np.ndarray  # of each gene
    # Of each gene, the share of its commonest value in the stratum where that is largest.
    commonest: np.ndarray
    flat_share: float  # of the samples that have one value for all genes, such as no mutation

    @classmethod
    def of(cls, values: np.ndarray, strata: np.ndarray) -> Self:
        shares = [_commonest_share(values[strata == stratum]) for stratum in np.unique(strata)]
        # By Laplace's rule, since what a small cohort lacks may still occur.
        flat_share = (_is_constant(values, axis=1).sum() + 1) / (len(values) + 2)
        return cls(np.fmin.reduce(values), np.max(shares, axis=0), float(flat_share))

    def rules_out(self, values: np.ndarray, z: np.ndarray) -> np.ndarray:
        """[samples, genes]: the zeros that are fillers, each judged without any other value.

        Any other value stays, however low: real tables have deleted genes and wild outliers.
        """
        return (values == 0) & (self.lowest > 0) & (z < FAR_BELOW)

    def stuck_genes(self, raw: np.ndarray) -> np.ndarray:
        """Those with one value in all of a file's samples, which the cohort makes unlikely."""
        is_flat = _is_constant(raw, axis=None)
        if is_flat and self.flat_share ** len(raw) < _UNLIKELY_LAYER:
            return np.ones(raw.shape[1], bool)
        measured = (~np.isnan(raw)).sum(axis=0)
        chance = self.commonest ** np.maximum(measured - 1, 0)
        return _is_constant(raw, axis=0) & (measured >= _FEWEST_ALIKE) & (chance < _UNLIKELY)


def _is_constant(values: np.ndarray, axis: int | None) -> np.ndarray:
    return np.fmin.reduce(values, axis=axis) == np.fmax.reduce(values, axis=axis)


def _commonest_share(values: np.ndarray) -> np.ndarray:
    """Of each gene. It is 1 for a gene without values, of which nothing is known."""
    measured = (~np.isnan(values)).sum(axis=0)
    # Each gap gets a value of its own, so that gaps are never the commonest.
    distinct = np.fmax.reduce(values, axis=None) + 1 + np.arange(len(values))[:, None]
    counts = mode(np.where(np.isnan(values), distinct, values)).count
    return counts / np.maximum(measured, 1)
