"""The terms of a graph that `graphridge` may add, and the choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from omicsbench.core.likelihoods import State
from omicsbench.core.task import Predictor
from omicsbench.models.data import TrainingData
from omicsbench.models.linear.community_terms import (
    FOLDS,
    ROUNDING,
    Communities,
    Factors,
    fit_factors,
)
from omicsbench.models.linear.forward_steps import forward_steps
from omicsbench.models.linear.normal_scores import NormalScores
from omicsbench.models.linear.ridge import least_squares_targets
from omicsbench.models.linear.subnetwork_search import find_subnetworks
from omicsgraph.graphs.graph import Graph

COHERENCE = "coherence"
MEANS = "means"
SUBNETWORK = "subnetwork"  # the coherence of a part that was searched for

_RESOLUTIONS = (1, 3, 10)  # in STRING, communities of hundreds of genes down to a dozen
_FEWEST_GENES = 8  # of a community; smaller ones would mostly raise the bar for the others
_LARGEST_TERM = 3  # SDs. A term is not shrunk, so one odd patient could else decide its weight

# Of the risk of taking a term in vain. The whole graph is one guess, and the communities are many.
_RISK_OF_THE_WHOLE = 0.48
_RISK_OF_COMMUNITIES = 0.48
# Each fold's labels have shaped the other folds' subnetworks, so their test is too bold.
_RISK_OF_SUBNETWORKS = 0.04


class Term(NamedTuple):
    block: str
    community: Communities  # a single one
    centre: float
    sd: float

    @property
    def is_member(self) -> np.ndarray:
        return self.community.members.toarray()[:, 0] > 0

    def parts(self, z: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        if self.block == MEANS:
            return self.community.mean_parts(z)
        return self.community.coherence_parts(residuals)


@dataclass(frozen=True, eq=False)
class GraphTerms:
    """The terms that a fit took, for any patient."""

    terms: list[Term]
    normal_scores: NormalScores | None  # None in a model that version 1 kept
    factors: Factors

    def parts(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """For each term, [patients, nodes]: what each gene adds to it before it is standardised."""
        z = values[:, : len(self.factors.loadings)].astype(np.float64)
        scores = self.normal_scores.of(z).astype(np.float64) if self.normal_scores else z
        residuals = self.factors.residuals(scores)
        return (term.parts(z, residuals) for term in self.terms)

    def columns(self, values: np.ndarray) -> np.ndarray:
        sums = np.transpose([parts.sum(axis=1) for parts in self.parts(values)])
        centres = np.array([term.centre for term in self.terms])
        return _clipped((sums - centres) / np.array([term.sd for term in self.terms]))

    def state(self) -> State:
        assert self.normal_scores is not None
        state = {
            "term_members": np.array([term.is_member for term in self.terms]),
            "term_blocks": np.array([term.block for term in self.terms]),
            "term_scaling": np.array([[term.centre, term.sd] for term in self.terms]),
            "knots": self.normal_scores.knots,
            "knot_scores": self.normal_scores.scores,
            "factor_loadings": self.factors.loadings,
            "residual_sd": self.factors.residual_sd,
        }
        for number, term in enumerate(self.terms):
            if term.block == SUBNETWORK:
                edges = sparse.triu(term.community.adjacency).tocoo()
                state[f"term_{number}_ends"] = np.array(edges.coords)
                state[f"term_{number}_weights"] = edges.data
        return state

    @classmethod
    def from_state(cls, state: State, graph: Graph) -> Self:
        adjacency = graph.to_scipy()
        terms = []
        for number, block in enumerate(state["term_blocks"].tolist()):
            is_member = state["term_members"][number]
            if block == SUBNETWORK:
                ends = state[f"term_{number}_ends"]
                community = Communities.of_edges(is_member, ends, state[f"term_{number}_weights"])
            else:
                community = _community(adjacency, is_member)
            terms.append(Term(block, community, *state["term_scaling"][number]))
        normal_scores = None
        if "knots" in state:
            normal_scores = NormalScores(state["knots"], state["knot_scores"])
        return cls(terms, normal_scores, Factors(state["factor_loadings"], state["residual_sd"]))


class _Candidate(NamedTuple):
    block: str
    among: Communities
    number: int  # of its community there
    centre: float
    sd: float
    column: np.ndarray  # standardised, for the patients to fit on

    def as_term(self, adjacency: sparse.csr_array) -> Term:
        community = self.among
        if community.members.shape[1] > 1:
            community = Communities.of(adjacency, community.members[:, [self.number]])
        return Term(self.block, community, self.centre, self.sd)


class Deviations(NamedTuple):
    normal_scores: NormalScores
    factors: Factors
    residuals: np.ndarray  # what those leave of the patients to fit on


class Patients:
    """What the terms of any graph are computed from."""

    def __init__(self, data: TrainingData) -> None:
        values = data.fitting.values[:, : len(data.features.nodes)]
        self.z = np.asfortranarray(values, np.float32)
        self.groups = np.arange(len(values)) if data.groups is None else data.groups[: len(values)]
        self.folds = np.unique(self.groups, return_inverse=True)[1] % FOLDS

    @cached_property
    def deviations(self) -> Deviations:
        normal_scores, scores = NormalScores.fit(self.z)
        return Deviations(normal_scores, *fit_factors(scores, self.folds))


def choose_terms(
    data: TrainingData, patients: Patients, whiten: Predictor
) -> tuple[GraphTerms, np.ndarray] | None:
    """The terms, and their columns for the patients to fit on. None if no term adds."""
    assert data.graph is not None
    blocks = _allowed_blocks(data)
    has_edge = data.graph.degrees() > 0
    if not blocks or has_edge.sum() < _FEWEST_GENES:
        return None

    adjacency = data.graph.to_scipy()
    normal_scores, factors, residuals = patients.deviations
    targets = least_squares_targets(data, data.fitting)

    def of_levels(*levels: Communities) -> Iterator[_Candidate]:
        for level in levels:
            if COHERENCE in blocks:
                yield from _candidates(COHERENCE, level, level.coherence(residuals))
            if MEANS in blocks:
                yield from _candidates(MEANS, level, level.means(patients.z))

    searched = []
    if SUBNETWORK in blocks:
        subnetworks = find_subnetworks(adjacency, residuals, targets, patients.folds)
        for community, held_out, sd in subnetworks:
            centre = float(community.coherence(residuals).mean())
            searched.append(_Candidate(SUBNETWORK, community, 0, centre, sd, held_out))

    candidates: list[_Candidate] = []
    shares: list[float] = []
    for of_kind, risk in (
        ([*of_levels(_community(adjacency, has_edge))], _RISK_OF_THE_WHOLE),
        ([*of_levels(*_louvain_levels(adjacency))], _RISK_OF_COMMUNITIES),
        (searched, _RISK_OF_SUBNETWORKS),
    ):
        candidates += of_kind
        shares += [risk / len(of_kind) for _ in of_kind]
    columns = _clipped(np.array([candidate.column for candidate in candidates], np.float64).T)
    taken = forward_steps(whiten(columns), whiten(targets), patients.groups, np.array(shares))
    if not taken:
        return None
    terms = [candidates[position].as_term(adjacency) for position in taken]
    return GraphTerms(terms, normal_scores, factors), columns[:, taken]


def _allowed_blocks(data: TrainingData) -> list[str]:
    blocks = [COHERENCE, MEANS, SUBNETWORK]
    if data.labels_chose_genes:
        blocks.remove(MEANS)  # such genes all lean to the training labels, and their means more so
    return [block for block in blocks if data.blocks is None or block in data.blocks]


def _community(adjacency: sparse.csr_array, is_member: np.ndarray) -> Communities:
    return Communities.of(adjacency, sparse.csr_array(is_member[:, None].astype(np.float32)))


def _louvain_levels(adjacency: sparse.csr_array) -> Iterator[Communities]:
    from omicsgraph.graphs.communities import indicators, louvain  # loads numba

    for resolution in _RESOLUTIONS:
        members = indicators(louvain(adjacency, resolution))
        large = np.flatnonzero(members.sum(axis=0) >= _FEWEST_GENES)
        if len(large):
            yield Communities.of(adjacency, members[:, large])


def _candidates(block: str, level: Communities, sums: np.ndarray) -> Iterator[_Candidate]:
    for number, column in enumerate(sums.T.astype(np.float64)):
        centre = column.mean()
        sd = max(column.std(), ROUNDING)
        yield _Candidate(block, level, number, centre, sd, (column - centre) / sd)


def _clipped(columns: np.ndarray) -> np.ndarray:
    return np.clip(columns, -_LARGEST_TERM, _LARGEST_TERM)
