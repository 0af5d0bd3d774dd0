"""Pearson correlation, as the product of centred genes of unit length."""

import numpy as np


def prepare(genes: np.ndarray) -> np.ndarray:
    # Subtracting a gene's own first value makes a constant gene exactly zero, at any offset.
    centred = genes - genes[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    length = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(length > 0, length, 1)


def tile(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return rows @ columns.T
