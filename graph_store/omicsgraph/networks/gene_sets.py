"""Whether lists of genes hold more of a gene set than chance would give them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats


class Overlaps(NamedTuple):
    """Each array has an entry per pair of a list and a set that share a gene, in any order."""

    gene_list: np.ndarray  # the list's row
    gene_set: np.ndarray  # the set's row
    list_size: np.ndarray
    set_size: np.ndarray
    shared: np.ndarray  # how many genes are in both
    p: np.ndarray
    fdr: np.ndarray  # Benjamini and Hochberg's, over all pairs, also those that share no gene


def incidence(rows: Sequence[Sequence[int] | np.ndarray], width: int) -> sparse.csr_array:
    """1 where a row lists a column, however often."""
    columns_by_row = [np.unique(np.array(row, np.int64)) for row in rows]
    starts = np.cumsum([0, *map(len, columns_by_row)])
    columns = np.concatenate([np.zeros(0, np.int64), *columns_by_row])
    ones = np.ones(len(columns), np.int32)
    return sparse.csr_array((ones, columns, starts), shape=(len(rows), width))


def over_representation(in_list: sparse.csr_array, in_set: sparse.csr_array) -> Overlaps:
    """The one-sided hypergeometric test of every list against every set.

    Both arguments are an `incidence`, with a column for each gene of the background.
    """
    lists, background = in_list.shape
    sets = in_set.shape[0]
    shared = (in_list @ in_set.T).tocoo()
    list_size = in_list.sum(axis=1)[shared.row]
    set_size = in_set.sum(axis=1)[shared.col]
    p = stats.hypergeom.sf(shared.data - 1, background, set_size, list_size)
    p_of_disjoint = np.ones(lists * sets - len(p))
    fdr = stats.false_discovery_control(np.concatenate([p, p_of_disjoint]))
    return Overlaps(
        gene_list=shared.row,
        gene_set=shared.col,
        list_size=list_size,
        set_size=set_size,
        shared=shared.data,
        p=p,
        fdr=fdr[: len(p)],
    )
