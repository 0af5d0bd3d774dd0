"""A module's eigengene is the first principal component of its standardised genes."""

from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from omicsgraph.measures.association import associations
from omicsgraph.measures.scaling import unit_length


def standardised(genes: np.ndarray) -> np.ndarray:
    """[genes, patients], each of mean 0 and SD 1. A missing value, or a constant gene, is 0."""
    seen = ~np.isnan(genes)
    counts = seen.sum(axis=1, keepdims=True)
    # From a value of its own, so that a constant gene is exactly 0.
    shifted = np.where(seen, genes - np.fmin.reduce(genes, axis=1, keepdims=True), 0)
    centred = seen * (shifted - shifted.sum(axis=1, keepdims=True) / np.maximum(counts, 1))
    return unit_length(centred) * np.sqrt(np.maximum(counts - 1, 0))


def from_loadings(z: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """[modules, patients], each of length 1 as in R. `loadings` are [modules, genes]."""
    return unit_length(loadings @ z)


class Expression:
    """A cohort's genes, to take eigengenes from. `labels` number modules from 1, and 0 is none."""

    def __init__(self, values: np.ndarray, measure: str) -> None:
        self.genes = np.ascontiguousarray(values.T)
        # Membership needs a sign, which distance correlation lacks.
        self._measure = "pearson" if measure == "dcor" else measure

    @cached_property
    def z(self) -> np.ndarray:
        return standardised(self.genes)

    def loadings(self, labels: np.ndarray) -> np.ndarray:
        """[modules, genes]. An eigengene rises with its module's mean."""
        loadings = np.zeros((labels.max(), len(labels)))
        for module, own in enumerate(loadings, 1):
            own[labels == module] = _first_loadings(self.z[labels == module])
        return loadings

    def eigengenes(self, labels: np.ndarray) -> np.ndarray:
        return from_loadings(self.z, self.loadings(labels))

    def membership(self, labels: np.ndarray) -> np.ndarray:
        """kME: [genes, modules]."""
        if not labels.any():
            return np.zeros((len(labels), 0))
        return associations(self._measure, self.genes, self.eigengenes(labels))


def _first_loadings(z: np.ndarray) -> np.ndarray:
    is_wide = len(z) < z.shape[1]
    products = z @ z.T if is_wide else z.T @ z
    vector = eigh(products, subset_by_index=[len(products) - 1] * 2)[1][:, 0]
    loadings = unit_length((vector if is_wide else z @ vector)[None])[0]
    return loadings if loadings @ z @ z.mean(axis=0) >= 0 else -loadings
