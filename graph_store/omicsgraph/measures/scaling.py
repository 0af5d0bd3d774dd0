"""The two steps that every measure's `prepare` shares."""

import numpy as np


def around_median(genes: np.ndarray) -> np.ndarray:
    """Removes any offset, and makes a constant gene exactly zero. Outliers do not move it."""
    return genes - np.median(genes, axis=1, keepdims=True)


def unit_length(genes: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(genes, axis=1, keepdims=True)
    return genes / np.where(length > 0, length, 1)
