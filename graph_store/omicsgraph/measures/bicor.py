"""Biweight midcorrelation (Langfelder and Horvath 2012), as `bicor` of R's WGCNA 1.72.

It is the cosine of (x - median) (1 - u²)², with u = (x - median) / (9 MAD) and 0 beyond |u| = 1.
"""

import numpy as np

from omicsgraph.measures import pearson
from omicsgraph.measures.scaling import around_median, unit_length

TILE = pearson.TILE
tile = pearson.tile


def prepare(genes: np.ndarray) -> np.ndarray:
    centred = around_median(genes)
    mad = np.median(np.abs(centred), axis=1, keepdims=True)
    u = (centred / np.where(mad > 0, 9 * mad, 1)).clip(-1, 1)
    # A gene that is mostly one value has no MAD, and is centred as for Pearson.
    plain = centred - np.mean(centred, axis=1, keepdims=True)
    return unit_length(np.where(mad > 0, centred * (1 - u**2) ** 2, plain))
