"""Finds a part of a graph whose neighbours vary together more with the outcome.

A pathway seldom matches a community, and no single edge shows its effect. So each edge gets a log
likelihood ratio, and genes join by mean-field steps: a gene belongs as far as its edges to the
other members speak for it.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from omicsbase.batches import spans
from omicsbench.models.linear.community_terms import FOLDS, ROUNDING, Communities
from omicsgraph.graphs.graph import normalise

# These were chosen on the development cohorts, where half or twice of each did about as well.
_GENES = 60  # that the subnetwork has, or a quarter of a small graph's
_STEPS = 8
_EDGES_PER_GENE = 8  # the strongest in Â are searched, which bounds the cost of a dense graph
_USUAL_WEIGHT = 1 / 15  # in Â. Such an edge within the subnetwork is expected at a z of 1
_MOST_EXPECTED = 2.5  # of that z, which grows with the root of the weight

_MEMBERS_KEPT = 2  # times `_GENES`; the others' weights are next to nothing
_VALUES_AT_ONCE = 2**17  # of the edges' products, so that they stay in the cache


class FoundSubnetwork(NamedTuple):
    community: Communities  # found on all patients
    # Each patient's coherence, standardised, in the one that the other folds found.
    held_out: np.ndarray
    sd: float  # of those, before that


@dataclass(frozen=True, eq=False)
class _Edges:
    genes: int
    ends: np.ndarray  # [2, edges]
    expected: np.ndarray  # each one's z, if it lies within the subnetwork

    @classmethod
    def of(cls, normalised: sparse.csr_array) -> Self:
        edges = sparse.triu(normalised).tocoo()
        genes = normalised.shape[0]
        strongest = _largest(edges.data, _EDGES_PER_GENE * genes)
        expected = np.sqrt(edges.data[strongest] / _USUAL_WEIGHT)
        ends = np.array(edges.coords)[:, strongest]
        return cls(genes, ends, np.minimum(expected, _MOST_EXPECTED))

    def sums(self, residuals: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[edges, columns of `weights`]: the weighted sums of products, and their variances."""
        by_gene = np.ascontiguousarray(residuals.T)
        weights = weights.astype(by_gene.dtype)
        sums = []
        variances = []
        for span in spans(len(self.expected), max(_VALUES_AT_ONCE // len(weights), 1)):
            first, second = self.ends[:, span]
            products = by_gene[first] * by_gene[second]
            sums.append(products @ weights)
            variances.append(products**2 @ weights**2)
        return np.concatenate(sums), np.concatenate(variances)

    def search(self, z: np.ndarray) -> Communities:
        """`z` is each edge's evidence."""
        size = max(min(_GENES, self.genes // 4), 2)
        log_ratios = self.expected * z - self.expected**2 / 2
        one_way = sparse.coo_array((log_ratios, tuple(self.ends)), (self.genes, self.genes))
        other_way = one_way.T
        belonging = np.full(self.genes, size / self.genes)
        for _ in range(_STEPS):
            support = one_way @ belonging + other_way @ belonging
            least_support = np.partition(support, -size)[-size]
            belonging = (belonging + expit(support - least_support - 1 / 2)) / 2

        is_member = np.zeros(self.genes, bool)
        is_member[_largest(belonging, _MEMBERS_KEPT * size)] = True
        is_inside = is_member[self.ends].all(axis=0)
        ends = self.ends[:, is_inside]
        prior = belonging[ends].prod(axis=0)
        posterior = expit(np.log(prior / (1 - prior)) + log_ratios[is_inside])
        degrees = 1 + np.bincount(ends.ravel(), np.tile(posterior, 2), self.genes)
        return Communities.of_edges(
            is_member, ends, posterior / np.sqrt(degrees[ends].prod(axis=0))
        )


def find_subnetworks(
    adjacency: sparse.csr_array, residuals: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> list[FoundSubnetwork]:
    """One for each way in which the outcome can go, such as each class."""
    if targets.shape[1] == 1:
        targets = np.c_[targets, -targets]
    weights = np.zeros((len(targets), targets.shape[1], FOLDS))
    for fold in np.unique(folds):
        rows = folds == fold
        weights[rows, :, fold] = targets[rows] - targets[rows].mean(axis=0)
    edges = _Edges.of(normalise(adjacency))
    sums, variances = edges.sums(residuals, weights.reshape(len(targets), -1))

    def search(way: int, used_folds: np.ndarray) -> Communities:
        is_used = np.isin(np.arange(weights[0].size), way * FOLDS + used_folds)
        return edges.search(sums @ is_used / np.sqrt(variances @ is_used + ROUNDING))

    subnetworks = []
    for way in range(targets.shape[1]):
        held_out = np.zeros(len(targets))
        sds = []
        for fold in np.unique(folds):
            found = search(way, np.delete(np.arange(FOLDS), fold))
            coherence = found.coherence(residuals[folds == fold])[:, 0]
            sds.append(max(coherence.std(), ROUNDING))
            held_out[folds == fold] = (coherence - coherence.mean()) / sds[-1]
        by_all_folds = search(way, np.arange(FOLDS))
        subnetworks.append(FoundSubnetwork(by_all_folds, held_out, float(np.mean(sds))))
    return subnetworks


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Their positions, ascending. Ties go to the first."""
    if len(values) <= count:
        return np.arange(len(values))
    least = np.partition(values, -count)[-count]
    is_kept = values > least
    is_kept[np.flatnonzero(values == least)[: count - is_kept.sum()]] = True
    return np.flatnonzero(is_kept)
