"""A module's eigengene is the first principal component of its standardised genes."""

import numpy as np
from scipy.linalg import eigh

from omicsgraph.measures.association import associations
from omicsgraph.measures.scaling import unit_length, varies

_NEIGHBOURS = 10


def standardised(genes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[genes, patients], imputed within each module. A gene that is in none, or constant, is 0."""
    z, labels = np.zeros(genes.shape), labels * varies(genes)
    for module in np.unique(labels[labels > 0]):
        whole = _imputed(genes[labels == module])
        z[labels == module] = unit_length(whole - whole.mean(axis=1, keepdims=True))
    return z


def _imputed(genes: np.ndarray) -> np.ndarray:
    """By the mean of the nearest genes in that patient, as R's `moduleEigengenes` has it."""
    seen = ~np.isnan(genes)
    if not len(gappy := np.flatnonzero(~seen.all(axis=1))):
        return genes
    values, counts = np.nan_to_num(genes), seen.astype(np.float64)
    squares = values[gappy] ** 2 @ counts.T + counts[gappy] @ (values**2).T
    shared = counts[gappy] @ counts.T
    distances = (squares - 2 * values[gappy] @ values.T) / np.maximum(shared, 1)
    distances[shared == 0] = distances[np.arange(len(gappy)), gappy] = np.inf
    nearest = np.argsort(distances, axis=1, kind="stable")[:, : min(_NEIGHBOURS, len(genes) - 1)]
    # Where those lack the patient too, all the module's genes stand in, or else its own mean.
    filled = np.broadcast_to(np.nanmean(genes[gappy], axis=1, keepdims=True), genes[gappy].shape)
    for totals, number in (
        (values.sum(axis=0), counts.sum(axis=0)),
        (values[nearest].sum(axis=1), counts[nearest].sum(axis=1)),
    ):
        filled = np.where(number > 0, totals / np.maximum(number, 1), filled)
    values[gappy] = np.where(seen[gappy], genes[gappy], filled)
    return values


def from_loadings(z: np.ndarray, loadings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[modules, patients], each of length 1 as in R."""
    return unit_length((loadings * (labels == np.arange(1, labels.max() + 1)[:, None])) @ z)


class Expression:
    """A cohort's genes, to take eigengenes from. `labels` number modules from 1, and 0 is none."""

    def __init__(self, values: np.ndarray, measure: str) -> None:
        self.genes = np.ascontiguousarray(values.T)
        # Membership and merging need a sign, which distance correlation lacks.
        self._measure = "pearson" if measure == "dcor" else measure

    def loadings(self, labels: np.ndarray) -> np.ndarray:
        """Each gene's, in its own module."""
        return _loadings(standardised(self.genes, labels), labels)

    def eigengenes(self, labels: np.ndarray) -> np.ndarray:
        z = standardised(self.genes, labels)
        return from_loadings(z, _loadings(z, labels), labels)

    def membership(self, labels: np.ndarray) -> np.ndarray:
        """kME: [genes, modules]."""
        if not labels.any():
            return np.zeros((len(labels), 0))
        return associations(self._measure, self.genes, self.eigengenes(labels))

    def between_eigengenes(self, labels: np.ndarray) -> np.ndarray:
        """The correlation of each pair of them, in the order of SciPy's condensed distances."""
        eigengenes = self.eigengenes(labels)
        correlations = associations(self._measure, eigengenes, eigengenes)
        return correlations[np.triu_indices(len(eigengenes), 1)]


def _loadings(z: np.ndarray, labels: np.ndarray) -> np.ndarray:
    loadings = np.zeros(len(labels))
    for module in range(1, labels.max() + 1):
        loadings[labels == module] = _first_loadings(z[labels == module])
    return loadings


def _first_loadings(z: np.ndarray) -> np.ndarray:
    """Signed so that the eigengene rises with the genes' mean."""
    is_wide = len(z) < z.shape[1]
    products = z @ z.T if is_wide else z.T @ z
    vector = eigh(products, subset_by_index=[len(products) - 1] * 2)[1][:, 0]
    loadings = unit_length((vector if is_wide else z @ vector)[None])[0]
    return loadings if loadings @ z @ z.mean(axis=0) >= 0 else -loadings
