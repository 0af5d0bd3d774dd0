"""The ridge, with those terms of a graph that prove to add to it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.likelihoods import State
from omicsbench.core.priors import GENE_GRAPH
from omicsbench.core.task import Predictor
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit, UsedCommunity, predictor_of
from omicsbench.models.linear.base import FittedLinear, linear_scores
from omicsbench.models.linear.graph_terms import GraphTerms, Patients, choose_terms
from omicsbench.models.linear.ridge import Ridge, fit_ridge, tune_ridge
from omicsbench.models.model import TrialSize
from omicsbench.steps.selection import WHOLE_GRAPH


class GraphRidge(Ridge):
    name = "graphridge"
    id = "graphridge"
    version = 2
    citation = "Blondel et al., 2008"
    nodes = {"count": "all", "linked": WHOLE_GRAPH.linked}
    prior = GENE_GRAPH
    graph_is_optional = True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        assert data.graph is not None
        values, labels = data.fitting
        likelihood = data.task.likelihood(labels)
        kept = {} if data.across_graphs is None else data.across_graphs
        if not kept:
            kept.update(tuning=tune_ridge(data), patients=Patients(data))
        tuning = kept["tuning"]
        chosen = choose_terms(data, kept["patients"], tuning.spectrum.whiten)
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
        return 2.7 * ridge_seconds + size.edges * (4e-7 + 1.8e-9 * size.patients)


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

    def communities(self, values: np.ndarray, weights: np.ndarray) -> list[UsedCommunity]:
        coefficients = self.task.all_logits(self.state["coef_"].T)[values.shape[1] :]
        importances = ((weights.T @ self.terms.columns(values)).T * coefficients).sum(axis=1)
        used = []
        for term, importance in zip(self.terms.terms, importances, strict=True):
            ties = term.community.adjacency.sum(axis=1)
            members = np.flatnonzero(term.is_member)
            by_ties = members[np.argsort(-ties[members], kind="stable")]
            used.append(UsedCommunity(term.block, by_ties, importance))
        return used


def _scores(state: State, terms: GraphTerms, values: np.ndarray) -> np.ndarray:
    return linear_scores(state, np.c_[values, terms.columns(values)])


def _widened(data: TrainingData, columns: np.ndarray) -> TrainingData:
    """With the terms as further clinical ones, which the ridge does not shrink."""
    count = columns.shape[1]
    names = [f"term {number}" for number in range(count)]
    features = Features(
        genes=(*data.features.genes, *names),
        layers=(*data.features.layers, *[CLINICAL] * count),
        blocks=(*data.features.blocks, *[""] * count),
    )
    trained = len(data.training.labels)
    training = Labelled(np.c_[data.training.values, columns[:trained]], data.training.labels)
    if data.validation is None or not data.trains_on_validation:
        groups = None if data.groups is None else data.groups[:trained]
        return replace(data, features=features, training=training, validation=None, groups=groups)
    validation = Labelled(np.c_[data.validation.values, columns[trained:]], data.validation.labels)
    return replace(data, features=features, training=training, validation=validation)
