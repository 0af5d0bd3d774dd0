"""What learning returns."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.flags import Flag
from omicsbench.core.likelihoods import State
from omicsbench.core.metrics import finite_log
from omicsbench.core.task import Predictor, Task
from omicsbench.models.data import Settings
from omicsgraph.graphs.graph import Graph


class UsedCommunity(NamedTuple):
    """A part of its graph that a fit made a term of."""

    block: str  # the kind of term
    members: np.ndarray  # positions among the features, the best connected first
    importance: float


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted model. A gene's or an edge's importance is what `margin` loses without it."""

    predict: Predictor
    state: State = field(default_factory=dict)  # all that `Model.restore` needs
    flags: tuple[Flag, ...] = ()
    best_epoch: int | None = None
    curve: list[dict[str, float]] = field(default_factory=list)  # a row per epoch
    blocks: tuple[str, ...] = ()  # those of the model's optional ones that it took

    def margin(self, values: np.ndarray, weights: np.ndarray) -> float:
        """The sum of the patients' logits, weighted by `weights` [patients, logits].

        Without classes, the predicted value or the risk stands for the logit.
        """
        predicted = self.predict(values)
        has_classes = weights.shape[1] > 1
        logits = finite_log(predicted) if has_classes else predicted[:, :1]
        return float((logits * weights).sum())

    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Sets one gene at a time to its training mean."""
        full_margin = self.margin(values, weights)
        losses = []
        for gene in range(values.shape[1]):
            occluded = values.copy()
            occluded[:, gene] = 0
            losses.append(full_margin - self.margin(occluded, weights))
        return np.array(losses)

    def communities(self, values: np.ndarray, weights: np.ndarray) -> list[UsedCommunity]:
        return []


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedOnGraph(Fitted):
    """A fit that can be run on another graph, which gives the importance of edges."""

    graph: Graph | None  # None if it took nothing from one

    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        raise NotImplementedError

    def edge_importance(
        self, values: np.ndarray, weights: np.ndarray, edges: list[int]
    ) -> dict[int, float]:
        """By the edge's position in the graph."""
        graph = self.graph
        if graph is None:
            return {}
        full_margin = self.margin_on(graph, values, weights)
        losses = {}
        for edge in edges:
            without_edge = replace(
                graph,
                edge_index=np.delete(graph.edge_index, edge, axis=1),
                weight=np.delete(graph.weight, edge),
            )
            losses[edge] = full_margin - self.margin_on(without_edge, values, weights)
        return losses


class KeptFit(NamedTuple):
    """What is left of a fit in a kept model."""

    state: State
    settings: Settings
    task: Task
    features: Features
    graph: Graph | None


def predictor_of(task: Task, state: State, scores: Predictor) -> Predictor:
    """`scores` gives a model's scores, and `state` has its likelihood's link."""
    return lambda values: task.predictions(state, scores(values))
