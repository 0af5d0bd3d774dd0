"""The elastic net on the genes, and on those of the graph's features that prove to carry signal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from omicsbench.core.metrics import LogLoss
from omicsbench.models.data import Labelled, Settings, TrainingData
from omicsbench.models.fitted import (
    USES,
    Fitted,
    FittedOnGraph,
    KeptFit,
    Predictor,
    State,
    used_blocks,
)
from omicsbench.models.linear import elastic_net
from omicsbench.models.linear.base import LinearModel
from omicsbench.models.linear.graph_blocks import BLOCKS, Block, choose_blocks
from omicsgraph.graphs.graph import Graph, normalise


class GraphLinear(LinearModel):
    name, id = "graphlinear", "omicsbench.models.graphlinear:fit"
    grid, needs_graph, graph_is_optional = elastic_net.ElasticNetGrid, True, True

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        return next(self.fit(data, [settings]))

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        assert data.graph is not None
        a = normalise(data.graph.to_scipy().astype(np.float64))
        for one in fit_graphlinear(data.training, data.validation, a, configurations, data.blocks):
            used = None
            if used_blocks(one.flags):
                used = replace(data.graph, weight=a[tuple(data.graph.edge_index)])
            yield FittedGraphLinear(one.predict, one.state, one.flags, graph=used)

    def restore(self, kept: KeptFit) -> Predictor:
        assert kept.graph is not None
        a = normalise(kept.graph.to_scipy().astype(np.float64))
        return partial(graphlinear_probabilities, kept.state, a)


class FittedGraphLinear(FittedOnGraph):
    """Its `graph` is normalised, so that no edge grows in the place of one that is left out."""

    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        predict = partial(graphlinear_probabilities, self.state, graph.to_scipy())
        return Fitted(predict).margin(values, weights)


def fit_graphlinear(
    training: Labelled,
    validation: Labelled | None,
    a: sparse.csr_array,
    configurations: Sequence[Settings],
    blocks: Sequence[str] | None = None,
) -> Iterator[Fitted]:
    """`a` is the normalised adjacency.

    The choice among `blocks`, by default all, is made once: it ignores the penalty.
    """
    training = Labelled(training.values.astype(np.float64), training.labels)
    chosen = choose_blocks(training, validation, a, [*BLOCKS] if blocks is None else blocks)

    def fit_with(taken: list[Block], settings: Settings) -> Fitted:
        widened = Labelled(_features(training.values, taken, a), training.labels)
        fitted = elastic_net.fit_elastic_net(widened, **settings)
        kept = {f"{block.name}_scaling": np.array([block.centre, block.scale]) for block in taken}
        flags = (*fitted.flags, *(USES + block.name for block in taken))
        return Fitted(lambda z: fitted.predict(_features(z, taken, a)), fitted.state | kept, flags)

    for settings in configurations:
        fitted = fit_with(chosen, settings)
        if validation is not None and chosen:
            # Blocks were screened against ridge, and a sparse model may do better without them.
            plain, (z, labels) = fit_with([], settings), validation
            loss, plain_loss = (LogLoss().score(labels, one.predict(z)) for one in (fitted, plain))
            fitted = fitted if loss < plain_loss else plain
        yield fitted


def graphlinear_probabilities(state: State, a: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """`a` is normalised already."""
    stored = {name: state.get(f"{name}_scaling") for name in BLOCKS}
    blocks = [Block(name, *scaling) for name, scaling in stored.items() if scaling is not None]
    return elastic_net.logistic_probabilities(state, _features(values, blocks, a))


def _features(z: np.ndarray, blocks: list[Block], a: sparse.csr_array) -> np.ndarray:
    z, in_order = z.astype(np.float64), sorted(blocks, key=lambda block: block.name)
    return np.hstack([z, *(block.of(z, a) for block in in_order)])
