"""The dynamic hybrid tree cut (Langfelder, Zhang and Horvath 2008, and its supplement).

Going up the tree, a branch becomes a cluster if it is large, has a tight core, and stands apart
from the branch that it meets. The other genes then join the nearest cluster on their own branch.
"""

from dataclasses import dataclass, field
from math import sqrt

import numpy as np

# By `deep_split`, as shares of the range of heights. The gap is three quarters of what is left.
_MOST_SCATTER = (0.64, 0.73, 0.82, 0.91, 0.95)
_FLOOR_QUANTILE = 0.05  # of the merges, where that range starts


@dataclass(eq=False)
class _Branch:
    """A basic one may yet become a cluster. A composite one holds clusters, and loose genes."""

    size: int
    genes: list[int] = field(default_factory=list)  # of a basic one, in the order that they joined
    clusters: list["_Branch"] = field(default_factory=list)
    is_absorbed: bool = False
    is_only_small: bool = False  # whether it was absorbed though it was tight and distinct

    @property
    def is_basic(self) -> bool:
        return not self.clusters


class _Shape:
    """What a cluster must look like."""

    def __init__(
        self, heights: np.ndarray, overlap: np.ndarray, min_size: int, deep_split: int, top: float
    ) -> None:
        self._overlap, self.min_size, self.top = overlap, min_size, min(top, heights[-1])
        self.floor = heights[max(round(_FLOOR_QUANTILE * len(heights)), 1) - 1]
        share, span = _MOST_SCATTER[deep_split], self.top - self.floor
        self._most_scatter, self._least_gap = self.floor + share * span, 0.75 * (1 - share) * span

    def is_distinct(self, branch: _Branch, height: float) -> bool:
        """Whether its core, the genes that joined first, is tight and lies well below `height`."""
        base = self.min_size / 2 + 1
        core = branch.genes[: int(base + sqrt(max(branch.size - base, 0)))]
        overlaps = self._overlap[np.ix_(core, core)].sum(dtype=np.float64)
        scatter = 1 - overlaps / (len(core) * (len(core) - 1))
        return scatter <= self._most_scatter and height - scatter >= self._least_gap

    def fails(self, branch: _Branch, height: float) -> bool:
        return branch.is_basic and (
            branch.size < self.min_size
            or height < self.floor
            or not self.is_distinct(branch, height)
        )


def cut_tree(
    linkage: np.ndarray, overlap: np.ndarray, *, min_size: int, deep_split: int, cut_height: float
) -> np.ndarray:
    """Each gene's cluster from 1, or 0. `overlap` is [genes, genes], with 0 on its diagonal."""
    shape = _Shape(linkage[:, 2], overlap, min_size, deep_split, cut_height)
    basic, tops, home = _climb(linkage, shape)
    lone = {top for top in tops if shape.fails(top, shape.top)}
    clusters = [one for one in basic if not one.is_absorbed and one not in lone]
    labels, number = np.zeros(len(overlap), np.int32), {one: n for n, one in enumerate(clusters)}
    for cluster in clusters:
        labels[cluster.genes] = number[cluster] + 1
    if not clusters:
        return labels

    members = (labels[:, None] == np.arange(1, len(clusters) + 1)).astype(np.float32)
    totals, sizes = (overlap @ members).astype(np.float64), members.sum(axis=0)
    # The greatest mean distance of a member from the others.
    radii = [1 - totals[one.genes, number[one]].min() / (one.size - 1) for one in clusters]
    for genes in _loose_groups(basic, labels):
        if branch := home.get(genes[0]):
            near = [number[one] for one in branch.clusters]
            distances = 1 - totals[np.ix_(genes, near)].mean(axis=0) / sizes[near]
            nearest = near[distances.argmin()]
            if distances.min() < max(radii[nearest], shape.top):
                labels[genes] = nearest + 1
    return labels


def _climb(
    linkage: np.ndarray, shape: _Shape
) -> tuple[list[_Branch], list[_Branch], dict[int, _Branch]]:
    """All basic branches; the branches at the cut; and the composite that each loose gene met."""
    genes, basic = len(linkage) + 1, []
    home: dict[int, _Branch] = {}
    tops: dict[int, _Branch] = {}
    merges = linkage[linkage[:, 2] <= shape.top].tolist()
    for node, (first, second, height, _) in enumerate(merges, genes):
        first, second = sorted((int(first), int(second)))
        if second < genes:
            basic.append(_Branch(2, [first, second]))
            tops[node] = basic[-1]
            continue
        if first < genes:
            joining, host = _Branch(1, [first]), tops.pop(second)
        else:
            joining, host = sorted((tops.pop(first), tops.pop(second)), key=lambda one: one.size)
            if not shape.fails(joining, height):
                if not shape.fails(host, height):
                    clusters = [*(joining.clusters or [joining]), *(host.clusters or [host])]
                    tops[node] = _Branch(joining.size + host.size, clusters=clusters)
                    continue
                joining, host = host, joining
            joining.is_absorbed, joining.is_only_small = True, shape.is_distinct(joining, height)
        if host.is_basic:
            host.genes += joining.genes
        else:
            home |= dict.fromkeys(joining.genes, host)
        host.size += joining.size
        tops[node] = host
    return basic, [*tops.values()], home


def _loose_groups(basic: list[_Branch], labels: np.ndarray) -> list[list[int]]:
    """The genes outside all clusters. Those of a branch that was only too small stay together."""
    group_of = np.arange(len(labels))
    for number, branch in enumerate(basic, len(labels)):
        if branch.is_only_small:
            group_of[branch.genes] = number
    groups: dict[int, list[int]] = {}
    for gene in np.flatnonzero(labels == 0).tolist():
        groups.setdefault(group_of[gene], []).append(gene)
    return [*groups.values()]
