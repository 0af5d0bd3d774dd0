"""What the measures share, on arrays of [genes, patients]."""

import numpy as np


def varies(genes: np.ndarray) -> np.ndarray:
    return np.fmax.reduce(genes, axis=1) > np.fmin.reduce(genes, axis=1)


def around_median(genes: np.ndarray) -> np.ndarray:
    """Removes any offset, and makes a constant gene exactly zero. Outliers do not move it."""
    return genes - np.median(genes, axis=1, keepdims=True)


def unit_length(genes: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(genes, axis=1, keepdims=True)
    return genes / np.where(length > 0, length, 1)
