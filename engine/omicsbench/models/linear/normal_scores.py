"""Each gene's values as normal scores, so that no outlier decides a product of two genes."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

_KNOTS = 21  # quantiles of each gene, from its least value to its greatest


class NormalScores(NamedTuple):
    """A broken line for each gene, which is flat beyond the training patients' values."""

    knots: np.ndarray  # [genes, knots], ascending
    scores: np.ndarray  # at those

    @classmethod
    def fit(cls, z: np.ndarray) -> tuple[Self, np.ndarray]:
        """With the scores of these patients, whose mean is 0."""
        ranks = np.linspace(0, len(z) - 1, _KNOTS).round().astype(int)
        knots = np.sort(z.T, axis=1)[:, ranks]
        # Equal knots, as of a gene that is mostly 0, share their middle rank.
        leads = np.sign(knots[:, :, None] - knots[:, None, :]).sum(axis=2)
        uncentred = cls(knots, ndtri((leads + _KNOTS) / (2 * _KNOTS)))
        scores = uncentred.of(z)
        means = scores.mean(axis=0)
        return cls(knots, uncentred.scores - means[:, None]), scores - means

    def of(self, z: np.ndarray) -> np.ndarray:
        """[patients, genes]"""
        from omicsbench.models.linear.broken_lines import interpolate  # loads numba

        by_gene = (np.ascontiguousarray(values, np.float32) for values in (z.T, *self))
        return interpolate(*by_gene).T
