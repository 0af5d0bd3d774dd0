"""Leaving out each patient or group in turn, which a ridge model can do without refitting."""

import numpy as np


def rows_by_group(rows: np.ndarray, groups: np.ndarray | None) -> list[np.ndarray]:
    """These rows as [groups, members], for each size of group. `groups` is of all rows."""
    own = rows if groups is None else groups[rows]
    rows, own = rows[np.argsort(own, kind="stable")], np.sort(own)
    sizes = np.bincount(own)[own]
    return [rows[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
