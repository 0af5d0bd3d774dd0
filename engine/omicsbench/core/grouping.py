"""Groups of samples, as a number for each sample."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def merged_groups(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Samples that either numbering puts together get one number."""
    rows = np.tile(np.arange(len(groups)), 2)
    partners = np.r_[first_members(groups), first_members(others)]
    return connected(len(groups), rows, partners)


def connected(samples: int, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Samples that a chain of links from `sources` to `targets` joins get one number."""
    links = coo_array((np.ones(len(sources)), (sources, targets)), shape=(samples, samples))
    _, components = connected_components(links, directed=False)
    return components


def first_members(groups: np.ndarray) -> np.ndarray:
    """For each sample, the first row of its group."""
    _, first_rows = np.unique(groups, return_index=True)
    return first_rows[groups]


def numbered(cells: Sequence[str]) -> np.ndarray:
    """A number for each different cell. Blank ones have nothing in common."""
    keys = np.array([cell or row for row, cell in enumerate(cells)], object)
    numbers, _ = pd.factorize(keys)
    return numbers
