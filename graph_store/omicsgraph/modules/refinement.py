"""From the tree's clusters to modules, by their eigengenes (Langfelder and Horvath 2008).

The steps and their limits are those that R's `blockwiseModules` documents as its defaults.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.special import log_ndtr

from omicsgraph.modules.eigengenes import Expression

_CORE_KME, _KME_TO_STAY = 0.5, 0.3
_REASSIGNING_RATIO = 1e-6  # of the p-values of a gene's best membership and of its own


def by_size(labels: np.ndarray) -> np.ndarray:
    """Numbered from 1 without gaps, the largest first."""
    sizes = np.bincount(labels)[1:]
    return np.r_[0, 1 + np.argsort(np.argsort(-sizes, kind="stable"))][labels].astype(np.int32)


def trimmed(
    labels: np.ndarray, data: Expression, min_size: int, *, signed: bool, patients: int
) -> np.ndarray:
    """Without the genes that hardly follow their eigengene, and the clusters without a core."""
    kme, labels = _strength(data.membership(labels), signed), labels.copy()
    for module, own in enumerate(kme.T, 1):
        is_member = labels == module
        stays = is_member & (own >= _KME_TO_STAY)
        has_core = (own[is_member] > _CORE_KME).sum() >= min_size / 3
        labels[is_member] = 0
        labels[stays] = module if has_core and stays.sum() >= min_size else 0
    return by_size(reassigned(labels, kme, patients, min_size))


def reassigned(labels: np.ndarray, kme: np.ndarray, patients: int, min_size: int) -> np.ndarray:
    """A gene moves to another module whose eigengene it follows far more surely."""
    kme = np.where(np.isin(np.arange(1, kme.shape[1] + 1), labels), kme, -np.inf)
    labels = labels.copy()
    for module in np.unique(labels[labels > 0]):
        genes = np.flatnonzero(labels == module)
        own, best = (_log_p(r, patients) for r in (kme[genes, module - 1], kme[genes].max(axis=1)))
        moving = genes[best - own < np.log(_REASSIGNING_RATIO)]
        labels[moving] = kme[moving].argmax(axis=1) + 1
        if len(genes) - len(moving) < min_size:
            labels[labels == module], kme[:, module - 1] = 0, -np.inf
    return labels


def merged(labels: np.ndarray, data: Expression, height: float) -> np.ndarray:
    """Modules whose eigengenes lie within `height`, as 1 - r, become one, until none do."""
    while (modules := labels.max()) > 1:
        distances = 1 - data.between_eigengenes(labels)
        groups = fcluster(linkage(distances.clip(0), "average"), height, "distance")
        if groups.max() == modules:
            break
        # Each takes the number of its largest part, which orders those of equal size.
        labels = by_size(np.r_[0, 1 + np.unique(groups, return_index=True)[1][groups - 1]][labels])
    return labels


def _strength(kme: np.ndarray, signed: bool) -> np.ndarray:
    return kme if signed else np.abs(kme)


def _log_p(r: np.ndarray, patients: int) -> np.ndarray:
    """By Fisher's z, but for a constant factor."""
    return log_ndtr(-np.arctanh(np.abs(r).clip(max=1 - 1e-15)) * np.sqrt(patients - 3))
