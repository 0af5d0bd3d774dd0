"""How far each gene and edge of one fitted model moves patients towards their true class.

The measure is the true class's logit minus the mean logit, against a patient with every gene at its
training mean. Classes count equally. On unseen patients, what the model only memorised averages 0.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from omicsbench.models import graph_blocks, graphlinear
from omicsbench.models.fitted import Fitted, Labelled, Predictor
from omicsbench.models.kind import ModelKind
from omicsbench.trials.fitting import shared_graph
from omicsgraph.graph import Graph

_STEPS, _BATCH = 16, 64  # of integrated gradients
_EDGES_TRIED = 100


def gene_importance(
    kind: ModelKind, fitted: Fitted, test: Labelled, graph: Graph | None
) -> np.ndarray:
    values, weights = test.values, _towards_truth(test, fitted.predict(test.values[:1]).shape[1])
    if fitted.logits:
        return _integrated_gradients(fitted, values, weights, graph)
    if kind.entry.endswith("elastic_net:fit") and not kind.source:  # what occlusion gives, at once
        slopes = fitted.weights["coef_"]
        slopes = np.r_[np.zeros_like(slopes), slopes] if len(slopes) == 1 else slopes
        return (weights @ slopes * values).sum(axis=0)
    whole, losses = _margin(fitted.predict, values, weights), []
    for gene in range(values.shape[1]):
        occluded = values.copy()
        occluded[:, gene] = 0
        losses.append(whole - _margin(fitted.predict, occluded, weights))
    return np.array(losses)


def edge_importance(
    fitted: Fitted, test: Labelled, graph: Graph, genes: np.ndarray
) -> dict[int, float]:
    """What the model loses without an edge, for those between its most important `genes`."""
    if not fitted.logits and not any(flag.startswith(graphlinear.FLAG) for flag in fitted.flags):
        return {}
    values, weights = test.values, _towards_truth(test, fitted.predict(test.values[:1]).shape[1])
    tried = np.argsort(-np.abs(genes[graph.edge_index]).prod(axis=0), kind="stable")[:_EDGES_TRIED]
    margin_on = _margin_by_graph(fitted, values, weights)
    if not fitted.logits:
        # Normalised first, so that an edge's neighbours do not grow in its place.
        scaled = graph_blocks.normalised(graph.to_scipy().astype(np.float64))
        graph = replace(graph, weight=scaled[tuple(graph.edge_index)])
    whole = margin_on(graph)

    def without(edge: int) -> Graph:
        ends, weight = np.delete(graph.edge_index, edge, axis=1), np.delete(graph.weight, edge)
        return replace(graph, edge_index=ends, weight=weight)

    return {edge: whole - margin_on(without(edge)) for edge in tried.tolist()}


def _towards_truth(test: Labelled, classes: int) -> np.ndarray:
    """[patients, classes]: the weight of each logit in the class-balanced mean margin."""
    member = np.eye(classes)[test.labels]
    sizes = member.sum(axis=0)
    return (member - 1 / classes) / (sizes[test.labels] * np.count_nonzero(sizes))[:, None]


def _margin(predict: Predictor, values: np.ndarray, weights: np.ndarray) -> float:
    return float((np.log(np.maximum(predict(values), 1e-15)) * weights).sum())


def _margin_by_graph(
    fitted: Fitted, values: np.ndarray, weights: np.ndarray
) -> Callable[[Graph], float]:
    if (logits := fitted.logits) is None:
        return lambda graph: _margin(
            graphlinear.predictor(fitted.weights, graph.to_scipy()), values, weights
        )
    import torch

    @torch.no_grad()
    def margin(graph: Graph) -> float:
        shared = shared_graph(graph, "cpu")
        scores = torch.cat([logits(batch, shared) for batch in torch.tensor(values).split(_BATCH)])
        return float((scores.numpy() * weights).sum())

    return margin


def _integrated_gradients(
    fitted: Fitted, values: np.ndarray, weights: np.ndarray, graph: Graph | None
) -> np.ndarray:
    import torch
    from captum.attr import IntegratedGradients

    logits, shared = fitted.logits, graph and shared_graph(graph, "cpu")
    assert logits is not None
    method = IntegratedGradients(lambda x, own: (logits(x, shared) * own).sum(dim=1))
    batches = zip(
        *(torch.tensor(one, dtype=torch.float32).split(_BATCH) for one in (values, weights)),
        strict=True,
    )
    parts = [
        method.attribute(
            x, additional_forward_args=(own,), n_steps=_STEPS, internal_batch_size=len(x)
        )
        for x, own in batches
    ]
    return torch.cat(parts).detach().sum(dim=0).double().numpy()
