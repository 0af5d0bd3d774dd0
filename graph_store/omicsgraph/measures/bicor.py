"""Biweight midcorrelation (Langfelder and Horvath 2012), as `bicor` of R's WGCNA 1.72.

It is the cosine of (x - median) (1 - u²)², with u = (x - median) / (9 MAD) and 0 beyond |u| = 1.
"""

import numpy as np

from omicsgraph.measures import cosine

TILE = 1024


def prepare(genes: np.ndarray) -> np.ndarray:
    centred = cosine.around_median(genes)
    mad = np.nanmedian(np.abs(centred), axis=1, keepdims=True)
    u = (centred / np.where(mad > 0, 9 * mad, 1)).clip(-1, 1)
    # A gene that is mostly one value has no MAD, and is centred as for Pearson.
    plain = centred - np.nanmean(centred, axis=1, keepdims=True)
    return cosine.unit_length(np.where(mad > 0, centred * (1 - u**2) ** 2, plain))


def tile(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if cosine.has_gaps(rows, columns):
        return cosine.from_sums(*cosine.shared_sums(rows, columns))
    return rows @ columns.T
