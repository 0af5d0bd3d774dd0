"""A trained network: explaining it, and restoring it from a kept model. Both run on the CPU."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.core.likelihoods import LINK
from omicsbench.models.fitted import FittedOnGraph, KeptFit, Predictor, predictor_of
from omicsbench.models.gnn.shared_graph import shared_graph
from omicsbench.models.training.learner import precomputed
from omicsgraph.graphs.graph import Graph

_STEPS, _BATCH = 16, 64  # of integrated gradients


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedNetwork(FittedOnGraph):
    network: nn.Module

    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        from captum.attr import IntegratedGradients

        def margins(x: Tensor, own: Tensor) -> Tensor:
            return (_logits(self.network, x, self.graph) * own).sum(dim=1)

        attribute = partial(IntegratedGradients(margins).attribute, n_steps=_STEPS)
        batches = (torch.tensor(one).float().split(_BATCH) for one in (values, weights))
        parts = [
            attribute(x, additional_forward_args=(own,), internal_batch_size=len(x))
            for x, own in zip(*batches, strict=True)
        ]
        return torch.cat(parts).detach().sum(dim=0).double().numpy()

    @torch.no_grad()
    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        logits = [_logits(self.network, x, graph) for x in torch.tensor(values).split(_BATCH)]
        return float((torch.cat(logits).numpy() * weights).sum())


def restore_network(network: nn.Module, kept: KeptFit) -> Predictor:
    weights = {name: one for name, one in kept.state.items() if not name.startswith(LINK)}
    network.load_state_dict({name: torch.tensor(one) for name, one in weights.items()})

    @torch.no_grad()
    def scores(values: np.ndarray) -> np.ndarray:
        return _logits(network, torch.tensor(values), kept.graph).numpy()

    return predictor_of(kept.task, kept.state, scores)


def _logits(network: nn.Module, x: Tensor, graph: Graph | None) -> Tensor:
    shared = shared_graph(graph, "cpu") if graph else None
    output = network.eval()(precomputed(network, x, shared), shared)
    return output[0] if isinstance(output, tuple) else output
