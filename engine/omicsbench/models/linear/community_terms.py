"""Two numbers a patient for each community of a graph: its genes' mean, and their coherence.

Coherence is rᵀÂr / rᵀr, with Â = D^-1/2 A D^-1/2 within the community. It is high in a patient
whose neighbouring genes deviate together. r is what the cohort's main factors leave of the
z-scores, since those factors move neighbours together in everyone.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from omicsgraph.graphs.graph import normalise

# On the development cohorts, ten did about as well as 25, and far better than none.
_FACTORS = 10
_ROWS_PER_FACTOR = 20  # of the patients or the genes, so that a small table keeps most of itself
_FOLDS = 5  # for the training patients' residuals
_ROUNDING = 1e-9  # a sum of squares or an SD under this counts as 0


@dataclass(frozen=True, eq=False)
class Communities:
    """Sets of genes that do not overlap."""

    members: sparse.csr_array  # [genes, communities], 1 or 0
    adjacency: sparse.csr_array  # Â, with only the edges within each

    @classmethod
    def of(cls, graph: sparse.csr_array, members: sparse.csr_array) -> Self:
        community = members @ np.arange(1, members.shape[1] + 1)  # 0 for a gene in none
        edges = graph.tocoo()
        is_inside = (community[edges.row] == community[edges.col]) & (community[edges.row] > 0)
        ends = (edges.row[is_inside], edges.col[is_inside])
        return cls(members, normalise(sparse.csr_array((edges.data[is_inside], ends), graph.shape)))

    def mean_parts(self, z: np.ndarray) -> np.ndarray:
        """[patients, genes]: each gene's part in its community's mean."""
        return z * (self.members @ (1 / self.members.sum(axis=0)))

    def coherence_parts(self, residuals: np.ndarray) -> np.ndarray:
        """[patients, genes]: each gene's part in its community's coherence."""
        squares = np.maximum(residuals**2 @ self.members, _ROUNDING)
        return residuals * (residuals @ self.adjacency) * ((1 / squares) @ self.members.T)


class Factors(NamedTuple):
    """The first principal components of the training patients' z-scores."""

    loadings: np.ndarray  # orthonormal [genes, factors]
    residual_sd: np.ndarray  # of each gene, in patients who did not shape them

    def residuals(self, z: np.ndarray) -> np.ndarray:
        return (z - z @ self.loadings @ self.loadings.T) / self.residual_sd


def fit_factors(z: np.ndarray, groups: np.ndarray) -> tuple[Factors, np.ndarray]:
    """The factors, and these patients' residuals from factors that other patients shaped.

    Factors fit their own patients too well, who would then look less coherent than new ones.
    """
    count = min(_FACTORS, min(z.shape) // _ROWS_PER_FACTOR)
    gram = z @ z.T
    _, numbers = np.unique(groups, return_inverse=True)
    residuals = np.empty_like(z)
    for fold in range(_FOLDS):
        is_left_out = numbers % _FOLDS == fold
        loadings = _loadings(z, gram, ~is_left_out, count)
        residuals[is_left_out] = z[is_left_out] - z[is_left_out] @ loadings @ loadings.T
    sd = np.maximum(residuals.std(axis=0), _ROUNDING)
    return Factors(_loadings(z, gram, np.ones(len(z), bool), count), sd), residuals / sd


def _loadings(z: np.ndarray, gram: np.ndarray, is_used: np.ndarray, count: int) -> np.ndarray:
    eigenvalues, eigenvectors = np.linalg.eigh(gram[np.ix_(is_used, is_used)])
    largest = np.flatnonzero(eigenvalues > _ROUNDING * gram.trace())[::-1][:count]
    return z[is_used].T @ (eigenvectors[:, largest] / np.sqrt(eigenvalues[largest]))
