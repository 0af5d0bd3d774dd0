"""Tells from their measurements which samples are likely one patient's. No label is read."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import combine_pvalues
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from omicsbench.core.scales import are_calls

_MOST_GENES = 2000
_FEWEST_GROUPS = 6  # fewer are rather subtypes or sites
_NEIGHBOURS = 20
# Between a sample's near-duplicates and its next neighbour, as Fisher's z of their correlations.
_LEAST_GAP, _LEAST_GAP_IN_ERRORS = 0.2, 3
_STRANGERS_IN_CALLS = 0.7  # strangers share common mutations, and segments of copy numbers
# A rare subtype is as tight as loose replicates are, so beyond this size they must be near copies.
_LARGEST_LOOSE_SET, _NEAR_COPY = 3, 0.9
_GENES_OF_A_COPY = 100  # with these, near copies count however many there are
_MOST_STRANGERS_AS_ALIKE, _SIGNIFICANCE = 0.15, 1e-4
_STRANGER_PAIRS, _SHARED_EFFECTS = 2000, 3


class Similarity:
    """The correlation between samples, over their ranks in the most variable genes."""

    def __init__(self, values: np.ndarray) -> None:
        values = values[:, :: values.shape[1] // (3 * _MOST_GENES) + 1]
        spread = pd.DataFrame(values).std().fillna(0).to_numpy()
        genes = np.argsort(-spread, kind="stable")[:_MOST_GENES]
        ranks = pd.DataFrame(values[:, genes]).rank()
        scores, self._are_calls = (ranks - ranks.mean()) / ranks.std(), are_calls(values)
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
        correlation = (1 - distances**2 / 2).clip(-0.99, 0.9999)
        gaps = -np.diff(np.arctanh(correlation), axis=1)
        before, after = correlation[:, :-1], correlation[:, 1:]
        # A few mutations say little, however many genes were measured.
        weights = (self._profiles**4).sum(axis=1, keepdims=True)
        genes = np.divide(1, weights, out=np.zeros_like(weights), where=weights > 0)
        is_gap = gaps > np.maximum(
            _LEAST_GAP, _LEAST_GAP_IN_ERRORS / np.sqrt((genes - 3).clip(1e-9))
        )
        if is_gap.any(axis=1).mean() < 0.5:
            larger = slice(_LARGEST_LOOSE_SET - 1, None)
            is_gap[:, larger] &= before[:, larger] > _NEAR_COPY
        if self._are_calls:
            is_gap &= (before > _NEAR_COPY) & (after < _STRANGERS_IN_CALLS)
        else:
            is_gap |= (before > _NEAR_COPY) & (genes > _GENES_OF_A_COPY)
        before_a_gap = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        listed = {(row, neighbours[row, rank]) for row, rank in np.argwhere(before_a_gap)}
        return np.array([pair for pair in listed if pair[::-1] in listed], int).reshape(-1, 2)

    def are_alike(self, groups: np.ndarray) -> bool:
        """Whether the samples that share a number are far more alike than strangers."""
        rng, count = np.random.default_rng(0), len(groups)
        order = np.lexsort((rng.random(count), groups))
        pairs = np.c_[order[:-1], order[1:]][np.diff(groups[order]) == 0]
        strangers = np.unique(np.sort(rng.integers(count, size=(_STRANGER_PAIRS, 2))), axis=0)
        strangers = strangers[groups[strangers[:, 0]] != groups[strangers[:, 1]]]
        for profiles in (self._profiles, self._without_shared_effects):
            own, others = (np.vecdot(*profiles[ends.T]) for ends in (pairs, strangers))
            as_alike = (1 + len(others) - np.searchsorted(np.sort(others), own)) / (1 + len(others))
            is_far = np.median(as_alike) <= _MOST_STRANGERS_AS_ALIKE
            if is_far and combine_pvalues(as_alike).pvalue < _SIGNIFICANCE:
                return True
        return False

    @cached_property
    def _without_shared_effects(self) -> np.ndarray:
        """A treatment or a tissue can hide how alike a patient's samples are."""
        *_, effects = randomized_svd(self._profiles, _SHARED_EFFECTS, random_state=0)
        return normalize(self._profiles - self._profiles @ effects.T @ effects)
