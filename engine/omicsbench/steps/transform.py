"""Puts counts and intensities on a log scale. Each sample is transformed on its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbase.errors import InputError, some
from omicsbench.core.layer import Layer
from omicsbench.core.scales import (
    RAW_ABOVE,
    fractional_samples,
    look_like_counts,
    peaks,
    typical,
)
from omicsbench.steps.step import TRANSFORMS, PreparationRules, Step

# Shares of a sample's values below zero: up to the first they are strays, and from the second
# they belong to the scale, as after centring or in Affymetrix's MAS 4.
_FEW_NEGATIVE, _MANY_NEGATIVE = 0.01, 0.1
_NEGATIVE_IF_CENTRED = 0.2
_LARGEST_LOG, _LEAST_GENES_FOR_A_SCALE = 40, 10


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
        totals = np.nansum(np.maximum(training.values, 0), axis=0)
        shares = (totals / (totals.sum() or 1)).tolist()
        return cls(method, dict(zip(training.genes, shares, strict=True)), note)

    def transform(self, layer: Layer) -> Layer:
        """A sample that it `rejects` comes out missing."""
        if self.method == "none":
            return layer
        values = np.maximum(layer.values, 0)
        values[self.rejects(layer)] = np.nan
        if self.method == "log_cpm":
            totals = np.nansum(values, axis=1) / self._measured_share(layer)
            values = values * (1e6 / np.where(totals > 0, totals, np.nan))[:, None]
        return replace(layer, values=np.log2(values + 1))

    def rejects(self, layer: Layer) -> np.ndarray:
        """Whether each sample has too many values without a logarithm. A few count as 0."""
        return (_negative_share(layer.values) >= _MANY_NEGATIVE) & (self.method != "none")

    def _measured_share(self, layer: Layer) -> np.ndarray | float:
        """The part of each sample's counts that its measured genes usually have."""
        if not self.shares:
            return 1
        shares = np.array([self.shares.get(gene, 1) for gene in layer.genes])
        return np.maximum(np.where(np.isnan(layer.values), 0, shares).sum(axis=1), 1e-12)


def marked_if_counts(layer: Layer) -> Layer:
    """Before features are merged, since a mean of counts is no whole number."""
    are_counts = not layer.scale and look_like_counts(layer.values)
    return replace(layer, scale="counts") if are_counts else layer


def require_one_scale(samples: Sequence[str], values: np.ndarray) -> None:
    highest, negative = peaks(values), _negative_share(values)
    raw = (highest > 2 * RAW_ABOVE) & (negative < _MANY_NEGATIVE)
    logged = highest < min(_LARGEST_LOG, typical(highest[raw]) / 10)
    logged[logged] = fractional_samples(values[logged])
    kinds = {"logged": logged, "raw": raw}
    centred = negative > _NEGATIVE_IF_CENTRED
    plain = (negative < _FEW_NEGATIVE) & (highest > 2 * typical(highest[centred]))
    # Where samples merely differ in level, many lie between the two.
    if min(centred.sum(), plain.sum()) > 2 and (centred | plain).mean() > 0.95:
        kinds = {"centred": centred, "uncentred": plain}
    kind, rest = sorted(kinds, key=lambda one: kinds[one].sum())
    if kinds[kind].any() and values.shape[1] >= _LEAST_GENES_FOR_A_SCALE:
        raise InputError(
            f"{some(np.array(samples)[kinds[kind]], 3)} look {kind}, and the other samples {rest}; "
            "put them all on one scale or, if they are, set transform"
        )


def _choose(values: np.ndarray, asked: str, scale: str | None) -> tuple[str, str | None]:
    """The transform, and a note on it. `scale` is what the file's format says of its values."""
    if asked == "none":
        return asked, None
    shares = _negative_share(values)
    negative = typical(shares)
    below_zero = " Those below 0 count as 0." if shares.any() else ""
    if asked != "auto":
        if negative >= _MANY_NEGATIVE:
            raise InputError(
                f"the transform {asked} takes a logarithm, and {negative:.0%} of the values are "
                "negative; they may be logged already, so set transform to none"
            )
        return asked, f"The values were {TRANSFORMS[asked]}.{below_zero}"
    highest = typical(peaks(values))
    are_counts = scale == "counts" or (scale is None and look_like_counts(values))
    if not (are_counts or highest > RAW_ABOVE):
        return "none", None
    if negative >= _MANY_NEGATIVE:
        return "none", "The values are large, but many are negative: not logged."
    if negative > _FEW_NEGATIVE:
        raise InputError(
            f"the values are as large as raw ones, but {negative:.0%} are negative; set transform "
            "to log2, which counts those as 0, or to none; or list a marker under missing"
        )
    method, kind = ("log_cpm", "counts") if are_counts else ("log2", "intensities")
    return method, f"The values look like raw {kind}, and were {TRANSFORMS[method]}.{below_zero}"


def _negative_share(values: np.ndarray) -> np.ndarray:
    return (values < 0).sum(axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
