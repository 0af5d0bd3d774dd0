"""The ridge, with those terms of a graph's communities that prove to add to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.likelihoods import State
from omicsbench.core.priors import GENE_GRAPH
from omicsbench.core.task import Predictor
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit, predictor_of
from omicsbench.models.linear.base import FittedLinear, linear_scores
from omicsbench.models.linear.community_terms import Communities, Factors, fit_factors
from omicsbench.models.linear.forward_steps import forward_steps
from omicsbench.models.linear.ridge import Ridge, fit_ridge, least_squares_targets, tune_ridge
from omicsbench.models.model import TrialSize
from omicsgraph.graphs.graph import Graph

COHERENCE = "coherence"
MEANS = "means"

_RESOLUTIONS = (1, 3, 10)  # in STRING, communities of hundreds of genes down to a dozen
_FEWEST_GENES = 8  # of a community; smaller ones would mostly raise the bar for the others
_LARGEST_TERM = 3  # SDs. A term is not shrunk, so one odd patient could else decide its weight
_ROUNDING = 1e-9  # an SD under this counts as 0
# A co-expression graph costs with the square of its genes, and the quiet ones add mostly noise.
_LINKED_GENES = 2000


class GraphRidge(Ridge):
    name = "graphridge"
    id = "graphridge"
    version = 1
    citation = "Blondel et al., 2008"
    nodes = {"count": "all", "linked": _LINKED_GENES}
    prior = GENE_GRAPH
    graph_is_optional = True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        assert data.graph is not None
        values, labels = data.fitting
        likelihood = data.task.likelihood(labels)
        tuning = tune_ridge(data)
        chosen = _choose_terms(data, tuning.spectrum.whiten)
        if chosen is None:
            return FittedLinear.of(data.task, fit_ridge(data, tuning), values, likelihood)

        terms, columns = chosen
        widened = _widened(data, columns)
        state = fit_ridge(widened)
        state |= likelihood.link(linear_scores(state, widened.fitting.values)) | terms.state()
        predict = predictor_of(data.task, state, partial(_scores, state, terms))
        blocks = tuple(sorted({term.block for term in terms.terms}))
        return FittedGraphRidge(predict, state, blocks=blocks, task=data.task, terms=terms)

    def restore(self, kept: KeptFit) -> Predictor:
        if "term_members" not in kept.state:
            return super().restore(kept)
        assert kept.graph is not None
        terms = GraphTerms.from_state(kept.state, kept.graph)
        return predictor_of(kept.task, kept.state, partial(_scores, kept.state, terms))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        ridge_seconds = super().seconds(size, settings)
        if not size.edges:
            return ridge_seconds
        return 3 * ridge_seconds + size.edges * (2e-6 + 5e-9 * size.patients)


class Term(NamedTuple):
    block: str  # COHERENCE or MEANS
    community: Communities  # a single one
    centre: float
    sd: float

    def parts(self, z: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return _parts(self.block, self.community, z, residuals)


@dataclass(frozen=True, eq=False)
class GraphTerms:
    """The terms that a fit took, for any patient."""

    terms: list[Term]
    factors: Factors

    def parts(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """For each term, [patients, nodes]: what each gene adds to it before it is standardised."""
        z = values[:, : len(self.factors.loadings)].astype(np.float64)
        residuals = self.factors.residuals(z)
        return (term.parts(z, residuals) for term in self.terms)

    def columns(self, values: np.ndarray) -> np.ndarray:
        sums = np.transpose([parts.sum(axis=1) for parts in self.parts(values)])
        centres = np.array([term.centre for term in self.terms])
        return _standardised(sums, centres, np.array([term.sd for term in self.terms]))

    def state(self) -> State:
        members = [term.community.members.toarray()[:, 0] > 0 for term in self.terms]
        return {
            "term_members": np.array(members),
            "term_blocks": np.array([term.block for term in self.terms]),
            "term_scaling": np.array([[term.centre, term.sd] for term in self.terms]),
            "factor_loadings": self.factors.loadings,
            "residual_sd": self.factors.residual_sd,
        }

    @classmethod
    def from_state(cls, state: State, graph: Graph) -> Self:
        adjacency = graph.to_scipy().astype(np.float64)
        terms = []
        for block, is_member, (centre, sd) in zip(
            state["term_blocks"].tolist(), state["term_members"], state["term_scaling"], strict=True
        ):
            members = sparse.csr_array(is_member[:, None].astype(np.float64))
            terms.append(Term(block, Communities.of(adjacency, members), centre, sd))
        return cls(terms, Factors(state["factor_loadings"], state["residual_sd"]))


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedGraphRidge(FittedLinear):
    terms: GraphTerms

    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What a gene gives as itself, and by its part in each term."""
        features = values.shape[1]
        coefficients = self.task.all_logits(self.state["coef_"].T)  # [features and terms, logits]
        importance = ((weights.T @ values).T * coefficients[:features]).sum(axis=1)
        for term, parts, of_term in zip(
            self.terms.terms, self.terms.parts(values), coefficients[features:], strict=True
        ):
            deviations = (parts - parts.mean(axis=0)) / term.sd
            importance[: parts.shape[1]] += (weights @ of_term) @ deviations
        return importance


def _scores(state: State, terms: GraphTerms, values: np.ndarray) -> np.ndarray:
    return linear_scores(state, np.c_[values, terms.columns(values)])


def _choose_terms(data: TrainingData, whiten: Predictor) -> tuple[GraphTerms, np.ndarray] | None:
    """The terms, and their columns for the patients to fit on. None if no term adds."""
    assert data.graph is not None
    blocks = [COHERENCE, MEANS]
    if data.labels_chose_genes:
        blocks.remove(MEANS)  # such genes all lean to the training labels, and their means more so
    if data.blocks is not None:
        blocks = [block for block in blocks if block in data.blocks]
    adjacency = data.graph.to_scipy().astype(np.float64)
    levels = [*_levels(adjacency)] if blocks else []
    if not levels:
        return None

    z = data.fitting.values[:, : adjacency.shape[0]].astype(np.float64)
    groups = np.arange(len(z)) if data.groups is None else data.groups[: len(z)]
    factors, residuals = fit_factors(z, groups)
    candidates = []
    sums = []
    for block in blocks:
        for level in levels:
            candidates += [(block, level, number) for number in range(level.members.shape[1])]
            sums.append(_parts(block, level, z, residuals) @ level.members)
    raw = np.hstack(sums)
    centres = raw.mean(axis=0)
    sds = np.maximum(raw.std(axis=0), _ROUNDING)
    columns = _standardised(raw, centres, sds)

    # The whole graph is one guess and the communities are many, so each kind gets half the risk.
    is_whole = np.array([level is levels[0] for _, level, _ in candidates])
    shares = np.where(is_whole, 1 / is_whole.sum(), 1 / max((~is_whole).sum(), 1)) / 2
    targets = least_squares_targets(data, data.fitting)
    taken = forward_steps(whiten(columns), whiten(targets), groups, shares)
    if not taken:
        return None
    terms = []
    for position in taken:
        block, level, number = candidates[position]
        community = Communities.of(adjacency, level.members[:, [number]])
        terms.append(Term(block, community, centres[position], sds[position]))
    return GraphTerms(terms, factors), columns[:, taken]


def _levels(adjacency: sparse.csr_array) -> Iterator[Communities]:
    """The genes that have an edge, as one community; and then ever smaller communities."""
    from omicsgraph.graphs.communities import indicators, louvain  # loads numba

    has_edge = adjacency.sum(axis=1) > 0
    if has_edge.sum() < _FEWEST_GENES:
        return
    yield Communities.of(adjacency, sparse.csr_array(has_edge[:, None].astype(np.float64)))
    for resolution in _RESOLUTIONS:
        members = indicators(louvain(adjacency, resolution))
        large = np.flatnonzero(members.sum(axis=0) >= _FEWEST_GENES)
        if len(large):
            yield Communities.of(adjacency, members[:, large])


def _parts(
    block: str, communities: Communities, z: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    if block == COHERENCE:
        return communities.coherence_parts(residuals)
    return communities.mean_parts(z)


def _standardised(sums: np.ndarray, centres: np.ndarray, sds: np.ndarray) -> np.ndarray:
    return np.clip((sums - centres) / sds, -_LARGEST_TERM, _LARGEST_TERM)


def _widened(data: TrainingData, columns: np.ndarray) -> TrainingData:
    """With the terms beside the clinical ones, which the ridge does not shrink either."""
    count = columns.shape[1]
    names = [f"term {number}" for number in range(count)]
    features = Features(
        (*data.features.genes, *names), (*data.features.layers, *[CLINICAL] * count)
    )
    trained = len(data.training.labels)
    training = Labelled(np.c_[data.training.values, columns[:trained]], data.training.labels)
    if data.validation is None or not data.trains_on_validation:
        groups = None if data.groups is None else data.groups[:trained]
        return replace(data, features=features, training=training, validation=None, groups=groups)
    validation = Labelled(np.c_[data.validation.values, columns[trained:]], data.validation.labels)
    return replace(data, features=features, training=training, validation=validation)
