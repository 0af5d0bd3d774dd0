"""Puts counts and intensities on a log scale. Each sample is transformed on its own."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbase.errors import InputError
from omicsbench.core.layer import Layer
from omicsbench.steps.step import TRANSFORMS, PreparationRules, Step

# No logged value comes near this, and hardly any raw sample stays below it.
_RAW_ABOVE = 100
# So many of a sample's largest values may be strays, such as a count of reads among logs.
_MOST_STRAYS = 3
# Shallow counts pass 100 in very few genes; genotypes and copy numbers stay below this.
_COUNTS_ABOVE = 10
# In a smaller panel, one gene's change would shift the share of every other.
_LEAST_GENES_FOR_SHARES = 500


@dataclass(frozen=True, eq=False)
class Transform(Step):
    method: str  # one of TRANSFORMS
    shares: dict[str, float]  # for log_cpm: each gene's usual part of all counts
    note: str | None = None

    stored_as, stored_keys = "scaling", ("transform", "shares")
    renamed = {"transform": "method"}

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        method, note = _choose(training.values, rules.transform, training.scale)
        if method != "log_cpm":
            return cls(method, {}, note)
        totals = np.nansum(training.values, axis=0)
        shares = (totals / (totals.sum() or 1)).tolist()
        return cls(method, dict(zip(training.genes, shares, strict=True)), note)

    def transform(self, layer: Layer) -> Layer:
        """A sample that it `rejects` comes out missing."""
        if self.method == "none":
            return layer
        values = layer.values
        if (rejected := self.rejects(layer)).any():
            values = np.where(rejected[:, None], np.nan, values)
        if self.method == "log_cpm":
            totals = np.nansum(values, axis=1) / self._measured_share(layer)
            values = values * (1e6 / np.where(totals > 0, totals, np.nan))[:, None]
        return replace(layer, values=np.log2(values + 1))

    def rejects(self, layer: Layer) -> np.ndarray:
        """Whether each sample has a value without a logarithm."""
        return np.logical_and((layer.values < 0).any(axis=1), self.method != "none")

    def _measured_share(self, layer: Layer) -> np.ndarray | float:
        """The part of each sample's counts that its measured genes usually have."""
        if not self.shares:
            return 1
        shares = np.array([self.shares.get(gene, 1) for gene in layer.genes])
        return np.maximum(np.where(np.isnan(layer.values), 0, shares).sum(axis=1), 1e-12)


def _choose(values: np.ndarray, asked: str, scale: str | None) -> tuple[str, str | None]:
    """The transform, and a note on it. `scale` is what the file's format says of its values."""
    least = np.fmin.reduce(values, axis=None)
    if asked == "none":
        return asked, None
    if asked != "auto":
        if least < 0:
            raise InputError(
                f"the transform {asked} takes a logarithm, and the values go down to {least:.3g}; "
                "they may be logged already, so use transform: none"
            )
        return asked, f"The values were {TRANSFORMS[asked]}."
    largest, high = _usual_peaks(values)
    may_be_shallow = largest > _RAW_ABOVE and high > _COUNTS_ABOVE
    raw = high > _RAW_ABOVE or (may_be_shallow and _look_like_counts(values))
    if least < 0:
        return "none", "The values are large, but some are negative: not logged." if raw else None
    if scale == "counts" or (raw and scale is None and _look_like_counts(values)):
        return "log_cpm", f"The values look like raw counts, and were {TRANSFORMS['log_cpm']}."
    if raw:
        return "log2", f"The values look like raw intensities, and were {TRANSFORMS['log2']}."
    return "none", None


def _usual_peaks(values: np.ndarray) -> tuple[float, float]:
    """A sample's largest value, and its largest but for strays.

    By the majority of samples, so that no few held-out ones decide.
    """
    peaks = []
    for row in values:
        if len(found := np.sort(row[~np.isnan(row)])):
            peaks.append(found[[-1, -1 - min(_MOST_STRAYS, len(found) // 10)]])
    largest, high = np.median(peaks, axis=0) if peaks else (0, 0)
    return largest, high


def _look_like_counts(values: np.ndarray) -> bool:
    # Estimated counts are whole for all genes that share no read with another, which is most.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        counted = [np.mean(row[row > 0] % 1 == 0) > 0.5 and (row == 0).any() for row in values]
    return values.shape[1] >= _LEAST_GENES_FOR_SHARES and bool(np.mean(counted) > 0.5)
