"""ComBat with parametric priors (Johnson, Li and Rabinovic 2007), as in R's sva 3.46.

The label is no part of its model, because held-out patients must be adjusted without theirs.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbench.core.layer import Layer
from omicsbench.steps.step import PreparationRules, Step

LEAST_PER_BATCH = 2

_TOLERANCE, _MOST_ROUNDS = 1e-8, 200


@dataclass(frozen=True, eq=False)
class ComBat(Step):
    """A value x of a batch becomes centre + (x - centre - shift) / spread."""

    batches: np.ndarray  # text
    centre: np.ndarray  # [genes]
    shift: np.ndarray  # [batches, genes]
    spread: np.ndarray  # [batches, genes]

    stored_as, stored_keys = "combat", ("batches", "centre", "shift", "spread")

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self | None:
        values, batches = training.values, training.covariates.batches
        if batches is None:
            return None
        names = estimable(batches)
        blocks = [values[batches == name] for name in names]
        shape = (len(names), values.shape[1])
        count = np.array([(~np.isnan(block)).sum(axis=0) for block in blocks]).reshape(shape)
        sums = np.array([np.nansum(block, axis=0) for block in blocks]).reshape(shape)
        means, total = sums / np.maximum(count, 1), np.maximum(count.sum(axis=0), 1)
        squares = [np.nansum((b - m) ** 2, axis=0) for b, m in zip(blocks, means, strict=True)]
        within = np.array(squares).reshape(shape)
        centre, variance = sums.sum(axis=0) / total, within.sum(axis=0) / total
        # A gene that is constant within every batch has no scale to be standardised by.
        usable = variance > 1e-24 * np.maximum(centre**2, 1)
        sd = np.sqrt(variance[usable])
        shift, spread = np.zeros(shape), np.ones(shape)
        for batch in range(len(names)):
            offsets, scatter = (means[batch] - centre)[usable] / sd, within[batch, usable] / sd**2
            location, scale = _shrink(offsets, scatter, count[batch, usable])
            shift[batch, usable], spread[batch, usable] = location * sd, np.sqrt(scale)
        return cls(names, centre, shift, spread)

    def for_genes(self, positions: np.ndarray) -> Self:
        kept = (one[..., positions] for one in (self.centre, self.shift, self.spread))
        return type(self)(self.batches, *kept)

    def transform(self, layer: Layer) -> Layer:
        """Rows of other batches stay as they are."""
        values, adjusted = layer.values, layer.values.copy()
        for name, shift, spread in zip(self.batches, self.shift, self.spread, strict=True):
            rows = layer.covariates.batches == name
            adjusted[rows] = self.centre + (values[rows] - self.centre - shift) / spread
        return replace(layer, values=adjusted)


def estimable(batches: np.ndarray) -> np.ndarray:
    names, sizes = np.unique(batches, return_counts=True)
    return names[sizes >= LEAST_PER_BATCH]


def _shrink(
    means: np.ndarray, squares: np.ndarray, count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One batch's location and variance per gene, drawn towards those of its other genes."""
    informative = (count > 1) & (squares > 0)
    if informative.sum() < 2:
        return np.where(count > 0, means, 0), np.ones(len(means))
    variances = squares[informative] / (count[informative] - 1)
    prior_mean, prior_variance = means[informative].mean(), means[informative].var(ddof=1)
    m, s2 = variances.mean(), max(variances.var(ddof=1), 1e-12)
    shape, rate = (2 * s2 + m**2) / s2, (m * s2 + m**3) / s2
    location, scale = means, np.where(informative, squares / np.maximum(count - 1, 1), m)
    for _ in range(_MOST_ROUNDS):
        weight = prior_variance * count
        location = (weight * means + scale * prior_mean) / (weight + scale)
        residual = squares + count * (means - location) ** 2
        scale, before = (residual / 2 + rate) / (count / 2 + shape - 1), scale
        if np.abs(scale / before - 1).max() < _TOLERANCE:
            break
    return location, scale
