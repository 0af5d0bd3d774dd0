"""The average-linkage tree of the topological overlap, by the nearest-neighbour chain.

SciPy's takes distances in float64 and copies them, which is twice the memory and the time.
"""

import numpy as np


class _Clusters:
    """The mean overlaps between clusters. Each cluster has the row and column of one of its genes.

    A merge writes only a row, since a column is slow to write. Other rows catch up when read.
    """

    def __init__(self, overlap: np.ndarray) -> None:
        genes = len(overlap)
        np.fill_diagonal(overlap, -np.inf)
        self._overlap, self.sizes = overlap, [1] * genes
        self._gone = np.zeros(genes, overlap.dtype)  # -inf for a row that was merged into another
        # Counted in merges: when each row was last merged, and last brought up to date.
        self._merges, self._merged_at, self._read_at = 0, np.zeros(genes, np.int32), [0] * genes

    def row(self, cluster: int) -> np.ndarray:
        row = self._overlap[cluster]
        if self._read_at[cluster] < self._merges:
            changed = np.flatnonzero(self._merged_at > self._read_at[cluster])
            row[changed] = self._overlap[changed, cluster]
            row += self._gone
            self._read_at[cluster] = self._merges
        return row

    def merge(self, kept: int, other: int) -> None:
        row, size = self.row(kept), self.sizes[kept] + self.sizes[other]
        row *= self.sizes[kept] / size
        row += self.row(other) * (self.sizes[other] / size)
        self._merges += 1
        self._merged_at[kept] = self._read_at[kept] = self._merges
        self.sizes[kept], self._merged_at[other], self._gone[other] = size, 0, -np.inf


def average_linkage(overlap: np.ndarray) -> np.ndarray:
    """SciPy's linkage matrix, for the distance 1 - overlap. It overwrites `overlap`."""
    genes, clusters, chain = len(overlap), _Clusters(overlap), [0]
    node, heights = [*range(genes)], [0.0] * genes  # each row's node, and each node's height
    merges: list[tuple[int, int, float, int]] = []
    while len(merges) < genes - 1:
        row = clusters.row(chain[-1])
        nearest = int(row.argmax())
        if len(chain) < 2 or row[nearest] > row[chain[-2]]:
            chain.append(nearest)
            continue
        other, kept = chain.pop(), chain.pop()
        # Rounding must not put a merge below its own branches.
        heights.append(max(1 - float(row[kept]), heights[node[kept]], heights[node[other]]))
        clusters.merge(kept, other)
        merges.append((node[kept], node[other], heights[-1], clusters.sizes[kept]))
        node[kept], chain = len(heights) - 1, chain or [kept]
    return _by_height(np.array(merges))


def _by_height(merges: np.ndarray) -> np.ndarray:
    """From the lowest up, with the nodes numbered in that order."""
    genes, order = len(merges) + 1, np.argsort(merges[:, 2], kind="stable")
    number = np.r_[np.arange(genes), genes + np.argsort(order)]
    merges[:, :2] = np.sort(number[merges[:, :2].astype(int)], axis=1)
    return merges[order]
