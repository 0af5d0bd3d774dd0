"""The cosine between rows, which every measure comes down to."""

import numpy as np


def around_median(genes: np.ndarray) -> np.ndarray:
    """Removes any offset, and makes a constant gene exactly zero. Outliers do not move it."""
    median = np.nanmedian if np.isnan(genes).any() else np.median
    return genes - median(genes, axis=1, keepdims=True)


def has_gaps(rows: np.ndarray, columns: np.ndarray) -> bool:
    return bool(np.isnan(rows).any() or np.isnan(columns).any())


def filled_and_observed(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    observed = ~np.isnan(block)
    return np.where(observed, block, 0), observed.astype(block.dtype)


def shared_sums(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Σab, Σa² and Σb² for every row a and column b, over the entries that both have."""
    (a, in_a), (b, in_b) = filled_and_observed(rows), filled_and_observed(columns)
    return np.array([a @ b.T, (a * a) @ in_b.T, in_a @ (b * b).T])


def from_sums(products: np.ndarray, of_rows: np.ndarray, of_columns: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(of_rows) * np.sqrt(of_columns)
    return np.divide(products, lengths, out=np.zeros(products.shape), where=lengths > 0)


def unit_length(block: np.ndarray) -> np.ndarray:
    length = np.sqrt(np.nansum(block * block, axis=1, keepdims=True))
    return block / np.where(length > 0, length, 1)
