"""Groups of samples, as a number for each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def merged_groups(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Samples that either numbering puts together get one number."""
    rows = np.tile(np.arange(len(groups)), 2)
    return connected(len(groups), rows, np.r_[first_members(groups), first_members(others)])


def connected(samples: int, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    links = coo_array((np.ones(len(ones)), (ones, others)), (samples, samples))
    return connected_components(links, directed=False)[1]


def first_members(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_index=True)[1][groups]


def numbered(cells: Sequence[str]) -> np.ndarray:
    """A number for each different cell. Blank ones have nothing in common."""
    return pd.factorize(np.array([cell or row for row, cell in enumerate(cells)], object))[0]
