"""Tells from their measurements which samples are likely one patient's. No label is read."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import combine_pvalues
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from omicsbench.core.scales import are_calls

_MOST_GENES = 2000  # samples are compared in so many of the most variable genes
_MOST_CANDIDATE_GENES = 3 * _MOST_GENES  # a wider table is thinned evenly before those are chosen
_FEWEST_GROUPS = 6  # fewer are rather subtypes or sites

_NEIGHBOURS = 20  # at most so many of a sample's nearest are searched for a gap
# Correlations are cut to these, since Fisher's z is infinite at -1 and 1.
_LOWEST_CORRELATION = -0.99
_HIGHEST_CORRELATION = 0.9999
# Between a sample's near-duplicates and its next neighbour, as Fisher's z of their correlations.
# Its size was chosen on public cohorts: see "Found groups" in docs/benchmarks.md.
_LEAST_GAP = 0.2
_LEAST_GAP_IN_ERRORS = 3  # standard errors of z, which ask for more where genes are few
_LEAST_DEGREES_OF_FREEDOM = 1e-9  # with three genes or fewer, z has no standard error
_STRANGERS_IN_CALLS = 0.7  # strangers share common mutations, and segments of copy numbers
# A rare subtype is as tight as loose replicates are, so beyond this size they must be near copies.
_LARGEST_LOOSE_SET = 3
_REPLICATED_SHARE = 0.5  # if so many of the samples have a gap, loose sets may be of any size
_NEAR_COPY = 0.9  # the correlation above which two samples are near copies
_GENES_OF_A_COPY = 100  # with more effective genes, near copies count however many there are

_STRANGER_PAIRS = 2000  # drawn at random, as the null for the pairs within groups
_MOST_STRANGERS_AS_ALIKE = 0.15  # the share of those that may be as alike as the median pair
_SIGNIFICANCE = 1e-4  # the level for the pairs' p-values, combined by Fisher's method
_SHARED_EFFECTS = 3  # the leading components that are taken for a treatment or a tissue


class Similarity:
    """The correlation between samples, over their ranks in the most variable genes."""

    def __init__(self, values: np.ndarray) -> None:
        stride = values.shape[1] // _MOST_CANDIDATE_GENES + 1
        values = values[:, ::stride]
        self._are_calls = are_calls(values)
        spread = pd.DataFrame(values).std().fillna(0).to_numpy()
        most_variable = np.argsort(-spread, kind="stable")[:_MOST_GENES]
        ranks = pd.DataFrame(values[:, most_variable]).rank()
        scores = (ranks - ranks.mean()) / ranks.std()
        if not self._are_calls:  # how much of a sample was loaded says nothing of whose it is
            scores = scores.sub(scores.mean(axis=1), axis=0)
        self._profiles = normalize(scores.fillna(0).to_numpy())
        self.largest_group = max(len(values) // _FEWEST_GROUPS, 2)

    def near_duplicates(self) -> np.ndarray:
        """[pairs, 2]: the samples that list each other before a large gap in their neighbours."""
        if len(self._profiles) <= self.largest_group:
            return np.empty((0, 2), int)
        search = NearestNeighbors(
            n_neighbors=min(self.largest_group, _NEIGHBOURS), algorithm="brute"
        )
        distances, neighbours = search.fit(self._profiles).kneighbors()
        correlations = 1 - distances**2 / 2  # since profiles have unit length
        is_gap = self._gaps(correlations.clip(_LOWEST_CORRELATION, _HIGHEST_CORRELATION))
        is_before_a_gap = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        listed = {(row, neighbours[row, rank]) for row, rank in np.argwhere(is_before_a_gap)}
        mutual = [(row, neighbour) for row, neighbour in listed if (neighbour, row) in listed]
        return np.array(mutual, int).reshape(-1, 2)

    def are_alike(self, groups: np.ndarray) -> bool:
        """Whether the samples that share a number are far more alike than strangers."""
        rng = np.random.default_rng(0)
        relatives = _pairs_within(groups, rng)
        strangers = _pairs_between(groups, rng)
        for profiles in (self._profiles, self._without_shared_effects):
            observed = _correlations(profiles, relatives)
            null = np.sort(_correlations(profiles, strangers))
            strangers_as_alike = len(null) - np.searchsorted(null, observed)
            p_values = (1 + strangers_as_alike) / (1 + len(null))
            is_far_more_alike = np.median(p_values) <= _MOST_STRANGERS_AS_ALIKE
            if is_far_more_alike and combine_pvalues(p_values).pvalue < _SIGNIFICANCE:
                return True
        return False

    def _gaps(self, correlations: np.ndarray) -> np.ndarray:
        """Whether a gap follows each of [samples, neighbours] but the last, nearest first."""
        genes = self._effective_genes()
        degrees_of_freedom = (genes - 3).clip(min=_LEAST_DEGREES_OF_FREEDOM)
        least_gap = np.maximum(_LEAST_GAP, _LEAST_GAP_IN_ERRORS / np.sqrt(degrees_of_freedom))
        drops_in_z = -np.diff(np.arctanh(correlations), axis=1)
        is_gap = drops_in_z > least_gap

        is_near_copy = correlations[:, :-1] > _NEAR_COPY
        if is_gap.any(axis=1).mean() < _REPLICATED_SHARE:
            larger_sets = slice(_LARGEST_LOOSE_SET - 1, None)
            is_gap[:, larger_sets] &= is_near_copy[:, larger_sets]
        if self._are_calls:
            next_is_stranger = correlations[:, 1:] < _STRANGERS_IN_CALLS
            return is_gap & is_near_copy & next_is_stranger
        return is_gap | (is_near_copy & (genes > _GENES_OF_A_COPY))

    def _effective_genes(self) -> np.ndarray:
        """[samples, 1]. A few mutations say little, however many genes were measured."""
        concentration = (self._profiles**4).sum(axis=1, keepdims=True)
        genes = np.zeros_like(concentration)
        return np.divide(1, concentration, out=genes, where=concentration > 0)

    @cached_property
    def _without_shared_effects(self) -> np.ndarray:
        """A treatment or a tissue can hide how alike a patient's samples are."""
        _, _, effects = randomized_svd(self._profiles, _SHARED_EFFECTS, random_state=0)
        return normalize(self._profiles - self._profiles @ effects.T @ effects)


def _pairs_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[pairs, 2]: each sample with the next of its group, in a random order."""
    order = np.lexsort((rng.random(len(groups)), groups))
    successive = np.c_[order[:-1], order[1:]]
    return successive[np.diff(groups[order]) == 0]


def _pairs_between(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[pairs, 2]: distinct random pairs of samples from different groups."""
    drawn = rng.integers(len(groups), size=(_STRANGER_PAIRS, 2))
    pairs = np.unique(np.sort(drawn, axis=1), axis=0)
    return pairs[groups[pairs[:, 0]] != groups[pairs[:, 1]]]


def _correlations(profiles: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.vecdot(profiles[pairs[:, 0]], profiles[pairs[:, 1]])
