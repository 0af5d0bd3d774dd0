"""Two numbers a patient for each community of a graph: its genes' mean, and their coherence.

Coherence is rᵀÂr / rᵀr, with Â = D^-1/2 A D^-1/2 within the community. It is high in a patient
whose neighbouring genes deviate together. r is what the cohort's main factors leave of the
genes' normal scores, since those factors move neighbours together in everyone.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg, sparse

from omicsgraph.graphs.graph import normalise

FOLDS = 5  # of the training patients, for whatever would fit its own patients too well
ROUNDING = 1e-9  # a sum of squares or an SD under this counts as 0

# On the development cohorts, ten did about as well as 25, and far better than none.
_FACTORS = 10
_ROWS_PER_FACTOR = 20  # of the patients or the genes, so that a small table keeps most of itself
_LEAST_FACTOR = 1e-5  # of the total sum of squares; a smaller one is single precision's rounding


@dataclass(frozen=True, eq=False)
class Communities:
    """Sets of genes that do not overlap."""

    members: sparse.csr_array  # [genes, communities], 1 or 0
    adjacency: sparse.csr_array  # Â, with only the edges within each

    @classmethod
    def of(cls, graph: sparse.csr_array, members: sparse.csr_array) -> Self:
        community = members @ np.arange(1, members.shape[1] + 1)  # 0 for a gene in none
        of_row = community.repeat(np.diff(graph.indptr))
        inside = graph.copy()
        inside.data *= (of_row == community[graph.indices]) & (of_row > 0)
        inside.eliminate_zeros()
        return cls(members.astype(np.float32), normalise(inside).astype(np.float32))

    @classmethod
    def of_edges(cls, is_member: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> Self:
        """A single one, whose Â has these weights. `ends` has each edge once."""
        both_ways = (np.tile(weights, 2), tuple(np.c_[ends, ends[::-1]]))
        adjacency = sparse.csr_array(both_ways, (len(is_member), len(is_member)), np.float32)
        return cls(sparse.csr_array(is_member[:, None].astype(np.float32)), adjacency)

    def means(self, z: np.ndarray) -> np.ndarray:
        """[patients, communities]"""
        return z @ self.members / self.members.sum(axis=0)

    def coherence(self, residuals: np.ndarray) -> np.ndarray:
        """[patients, communities]"""
        # Each edge once, which halves the work and leaves a community's sum as it is.
        products = 2 * residuals * (sparse.triu(self.adjacency, format="csr") @ residuals.T).T
        return products @ self.members / self._squares(residuals)

    def mean_parts(self, z: np.ndarray) -> np.ndarray:
        """[patients, genes]: each gene's part in its community's mean."""
        return z * (self.members @ (1 / self.members.sum(axis=0)))

    def coherence_parts(self, residuals: np.ndarray) -> np.ndarray:
        """[patients, genes]: each gene's part in its community's coherence."""
        products = residuals * (self.adjacency @ residuals.T).T
        return products * ((1 / self._squares(residuals)) @ self.members.T)

    def _squares(self, residuals: np.ndarray) -> np.ndarray:
        return np.maximum(residuals**2 @ self.members, ROUNDING)


class Factors(NamedTuple):
    """The first principal components of the training patients."""

    loadings: np.ndarray  # orthonormal [genes, factors]
    residual_sd: np.ndarray  # of each gene, in patients who did not shape them

    def residuals(self, z: np.ndarray) -> np.ndarray:
        return (z - z @ self.loadings @ self.loadings.T) / self.residual_sd


def fit_factors(z: np.ndarray, folds: np.ndarray) -> tuple[Factors, np.ndarray]:
    """The factors, and these patients' residuals from factors that the other folds shaped.

    Factors fit their own patients too well, who would then look less coherent than new ones.
    """
    count = min(_FACTORS, min(z.shape) // _ROWS_PER_FACTOR)
    gram = z @ z.T
    residuals = np.empty_like(z, order="F")  # by gene, as products with a graph read them
    for fold in range(FOLDS):
        left_out = z[folds == fold]
        loadings = _loadings(z, gram, folds != fold, count)
        residuals[folds == fold] = left_out - left_out @ loadings @ loadings.T
    sd = np.maximum(residuals.std(axis=0), ROUNDING)
    return Factors(_loadings(z, gram, np.ones(len(z), bool), count), sd), residuals / sd


def _loadings(z: np.ndarray, gram: np.ndarray, is_used: np.ndarray, count: int) -> np.ndarray:
    used = int(is_used.sum())
    count = min(count, used)
    if not count:
        return np.zeros((z.shape[1], 0), z.dtype)
    largest = [used - count, used - 1]
    eigenvalues, eigenvectors = linalg.eigh(gram[np.ix_(is_used, is_used)], subset_by_index=largest)
    is_real = eigenvalues > _LEAST_FACTOR * gram.trace()
    weights = np.zeros((len(z), is_real.sum()), z.dtype)
    weights[is_used] = eigenvectors[:, is_real] / np.sqrt(eigenvalues[is_real])
    return z.T @ weights
