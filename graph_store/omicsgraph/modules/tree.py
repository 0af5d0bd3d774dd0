"""The average-linkage tree of the topological overlap."""

import fastcluster
import numpy as np

from omicsgraph.storage.matrix import Chunks


def average_linkage(overlap: Chunks) -> np.ndarray:
    """SciPy's linkage matrix, for the distance 1 - overlap."""
    distances, filled = np.empty(overlap.size * (overlap.size - 1) // 2), 0
    for rows in overlap.spans():
        for gene, row in enumerate(overlap.band(rows), rows.start):
            # In float64, since most overlaps are lost beside 1 in float32.
            later = row[gene + 1 :]
            np.subtract(1, later, out=distances[filled : filled + len(later)], dtype=np.float64)
            filled += len(later)
    # SciPy's own would copy the distances, which are most of the memory.
    return fastcluster.linkage(distances, "average", preserve_input=False)
