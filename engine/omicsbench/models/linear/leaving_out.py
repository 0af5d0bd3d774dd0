"""Leaving out each patient or group in turn, which a ridge model can do without refitting."""

import numpy as np


def rows_by_group(rows: np.ndarray, groups: np.ndarray | None) -> list[np.ndarray]:
    """These rows as [groups, members], for each size of group. `groups` is of all rows."""
    row_groups = rows if groups is None else groups[rows]
    order = np.argsort(row_groups, kind="stable")
    sorted_rows = rows[order]
    group_sizes = np.bincount(row_groups)[row_groups[order]]  # for each of the sorted rows
    return [sorted_rows[group_sizes == size].reshape(-1, size) for size in np.unique(group_sizes)]
