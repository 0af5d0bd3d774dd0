"""The elastic net on the genes, and on those of the graph's features that prove to carry signal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from omicsbench.core.features import Features
from omicsbench.core.likelihoods import State
from omicsbench.core.priors import GENE_GRAPH
from omicsbench.core.task import Task
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import (
    Fitted,
    FittedOnGraph,
    KeptFit,
    Predictor,
    predictor_of,
)
from omicsbench.models.linear.base import linear_scores
from omicsbench.models.linear.elastic_net import ElasticNet, ElasticNetPath
from omicsbench.models.linear.graph_blocks import BLOCKS, Block, choose_blocks
from omicsbench.models.model import TrialSize
from omicsgraph.graphs.graph import Graph, normalise


class GraphLinear(ElasticNet):
    name, id, citation = "graphlinear", "omicsbench.models.graphlinear:fit", None
    version = 3
    prior = GENE_GRAPH
    graph_is_optional = True

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        assert data.graph is not None
        a, task, features = (
            normalise(data.graph.to_scipy().astype(np.float64)),
            data.task,
            data.features,
        )
        for one in fit_graphlinear(data, a, configurations):
            used = None
            if one.blocks:
                used = replace(data.graph, weight=a[tuple(data.graph.edge_index)])
            parts = one.predict, one.state, one.flags
            yield FittedGraphLinear(
                *parts, blocks=one.blocks, graph=used, task=task, features=features
            )

    def restore(self, kept: KeptFit) -> Predictor:
        assert kept.graph is not None
        a = over_columns(normalise(kept.graph.to_scipy().astype(np.float64)), kept.features)
        return predictor_of(kept.task, kept.state, partial(graphlinear_scores, kept.state, a))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return super().seconds(size, settings) * (3 if size.edges else 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedGraphLinear(FittedOnGraph):
    """Its `graph` is normalised, so that no edge grows in the place of one that is left out."""

    task: Task
    features: Features

    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        scores = graphlinear_scores(
            self.state, over_columns(graph.to_scipy(), self.features), values
        )
        return float((self.task.all_logits(scores) * weights).sum())


def over_columns(a: sparse.csr_array, features: Features) -> sparse.csr_array:
    """The graph among the omics columns. Each layer has its own copy, on the genes that it has."""
    if len(features.nodes) == features.omics:
        return a
    copies = []
    for columns in features.channels.T:
        nodes = np.flatnonzero(columns >= 0)
        shape = len(columns), features.omics
        placing = sparse.csr_array((np.ones(len(nodes)), (nodes, columns[nodes])), shape)
        copies.append(placing.T @ a @ placing)
    return sparse.csr_array(sum(copies))


def fit_graphlinear(
    data: TrainingData, a: sparse.csr_array, configurations: Sequence[Settings]
) -> Iterator[Fitted]:
    """`a` is the normalised adjacency. The blocks are chosen once, whatever the penalty."""
    task, (values, labels), a = data.task, data.training, over_columns(a, data.features)
    chosen = choose_blocks(data, a)

    def path_with(blocks: list[Block]) -> ElasticNetPath:
        column = np.arange((widened := _widened(values, blocks, a)).shape[1])
        is_clinical = (column >= data.features.omics) & (column < len(data.features))
        return ElasticNetPath(task, Labelled(widened, labels), is_clinical)

    plain, wide = path_with([]), path_with(chosen)
    scaling = {f"{block.name}_scaling": np.array([block.centre, block.scale]) for block in chosen}
    for settings in configurations:
        fitted: Fitted = wide.fit(**settings)
        if chosen:
            state = fitted.state | scaling
            predict = predictor_of(task, state, partial(graphlinear_scores, state, a))
            fitted = Fitted(
                predict, state, fitted.flags, blocks=tuple(block.name for block in chosen)
            )
        if chosen and data.validation is not None:
            # Blocks were screened against ridge, and a sparse model may do better without them.
            fits, (z, truth) = (plain.fit(**settings), fitted), data.validation
            fitted = min(fits, key=lambda one: task.tie_breaker.score(truth, one.predict(z)))
        yield fitted


def graphlinear_scores(state: State, a: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """`a` is normalised already, and over the omics columns."""
    stored = {name: state.get(f"{name}_scaling") for name in BLOCKS}
    blocks = [Block(name, *scaling) for name, scaling in stored.items() if scaling is not None]
    return linear_scores(state, _widened(values, blocks, a))


def _widened(z: np.ndarray, blocks: list[Block], a: sparse.csr_array) -> np.ndarray:
    z, in_order = z.astype(np.float64), sorted(blocks, key=lambda block: block.name)
    return np.hstack([z, *(block.of(z[:, : a.shape[0]], a) for block in in_order)])
