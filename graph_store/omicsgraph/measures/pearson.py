"""Pearson correlation, as the product of centred genes of unit length."""

import numpy as np

from omicsgraph.measures.scaling import around_median, unit_length

TILE = 1024


def prepare(genes: np.ndarray) -> np.ndarray:
    shifted = around_median(genes)
    return unit_length(shifted - shifted.mean(axis=1, keepdims=True))


def tile(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return rows @ columns.T
