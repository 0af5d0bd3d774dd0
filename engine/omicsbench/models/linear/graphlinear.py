"""The elastic net on the genes, and on those of the graph's features that prove to carry signal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from omicsbench.core.features import Features
from omicsbench.core.likelihoods import State
from omicsbench.core.priors import GENE_GRAPH
from omicsbench.core.task import Predictor, Task
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import (
    Fitted,
    FittedOnGraph,
    KeptFit,
    predictor_of,
)
from omicsbench.models.linear.base import linear_scores
from omicsbench.models.linear.elastic_net import ElasticNet, ElasticNetPath
from omicsbench.models.linear.graph_blocks import BLOCKS, Block, choose_blocks
from omicsbench.models.model import TrialSize
from omicsgraph.graphs.graph import Graph, normalise

_GRAPH_SLOWDOWN = 3  # a trial's rough time with edges, over that of the elastic net


class GraphLinear(ElasticNet):
    name = "graphlinear"
    id = "omicsbench.models.graphlinear:fit"
    version = 3
    citation = None
    prior = GENE_GRAPH
    graph_is_optional = True

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        assert data.graph is not None
        adjacency = _normalised_adjacency(data.graph)
        for fitted in fit_graphlinear(data, adjacency, configurations):
            normalised_graph = None
            if fitted.blocks:
                sources, targets = data.graph.edge_index
                normalised_graph = replace(data.graph, weight=adjacency[sources, targets])
            yield FittedGraphLinear(
                predict=fitted.predict,
                state=fitted.state,
                flags=fitted.flags,
                blocks=fitted.blocks,
                graph=normalised_graph,
                task=data.task,
                features=data.features,
            )

    def restore(self, kept: KeptFit) -> Predictor:
        assert kept.graph is not None
        adjacency = over_columns(_normalised_adjacency(kept.graph), kept.features)
        scores = partial(graphlinear_scores, kept.state, adjacency)
        return predictor_of(kept.task, kept.state, scores)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        slowdown = _GRAPH_SLOWDOWN if size.edges else 1
        return super().seconds(size, settings) * slowdown


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedGraphLinear(FittedOnGraph):
    """Its `graph` is normalised, so that no edge grows in the place of one that is left out."""

    task: Task
    features: Features

    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        adjacency = over_columns(graph.to_scipy(), self.features)
        scores = graphlinear_scores(self.state, adjacency, values)
        return float((self.task.all_logits(scores) * weights).sum())


def _normalised_adjacency(graph: Graph) -> sparse.csr_array:
    return normalise(graph.to_scipy().astype(np.float64))


def over_columns(adjacency: sparse.csr_array, features: Features) -> sparse.csr_array:
    """The graph among the omics columns. Each layer has its own copy, on the genes that it has."""
    if len(features.nodes) == features.omics:
        return adjacency
    copies = []
    for columns in features.channels.T:
        nodes = np.flatnonzero(columns >= 0)
        node_to_column = sparse.csr_array(
            (np.ones(len(nodes)), (nodes, columns[nodes])), shape=(len(columns), features.omics)
        )
        copies.append(node_to_column.T @ adjacency @ node_to_column)
    return sparse.csr_array(sum(copies))


def fit_graphlinear(
    data: TrainingData, adjacency: sparse.csr_array, configurations: Sequence[Settings]
) -> Iterator[Fitted]:
    """`adjacency` is normalised already. The blocks are chosen once, whatever the penalty."""
    adjacency = over_columns(adjacency, data.features)
    blocks = choose_blocks(data, adjacency)
    plain_path = _path_with(data, [], adjacency)
    if not blocks:
        for settings in configurations:
            yield plain_path.fit(**settings)
        return

    wide_path = _path_with(data, blocks, adjacency)
    names = tuple(block.name for block in blocks)
    scalings = {f"{block.name}_scaling": np.array([block.centre, block.scale]) for block in blocks}
    for settings in configurations:
        wide_fit = wide_path.fit(**settings)
        state = wide_fit.state | scalings
        predict = predictor_of(data.task, state, partial(graphlinear_scores, state, adjacency))
        fitted = Fitted(predict, state, wide_fit.flags, blocks=names)
        if data.validation is not None:
            # Blocks were screened against ridge, and a sparse model may do better without them.
            plain_fit = plain_path.fit(**settings)
            fitted = min(plain_fit, fitted, key=partial(_loss, data.task, data.validation))
        yield fitted


def _path_with(
    data: TrainingData, blocks: list[Block], adjacency: sparse.csr_array
) -> ElasticNetPath:
    return ElasticNetPath(data, _widened(data.training.values, blocks, adjacency))


def _loss(task: Task, patients: Labelled, fitted: Fitted) -> float:
    return task.tie_breaker.score(patients.labels, fitted.predict(patients.values))


def graphlinear_scores(state: State, adjacency: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """`adjacency` is normalised already, and over the omics columns."""
    blocks = []
    for name in BLOCKS:
        scaling = state.get(f"{name}_scaling")
        if scaling is not None:
            centre, scale = scaling
            blocks.append(Block(name, centre, scale))
    return linear_scores(state, _widened(values, blocks, adjacency))


def _widened(z: np.ndarray, blocks: list[Block], adjacency: sparse.csr_array) -> np.ndarray:
    """`z`, followed by the features of the blocks in the order of their names."""
    z = z.astype(np.float64)
    genes = z[:, : adjacency.shape[0]]
    parts = [z]
    for block in sorted(blocks, key=lambda block: block.name):
        parts.append(block.of(genes, adjacency))
    return np.hstack(parts)
