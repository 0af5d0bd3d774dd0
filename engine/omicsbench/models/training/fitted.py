"""A trained network: explaining it, and restoring it from a kept model. Both run on the CPU."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.core.likelihoods import LINK
from omicsbench.core.task import Predictor
from omicsbench.models.fitted import FittedOnGraph, KeptFit, predictor_of
from omicsbench.models.gnn.shared_graph import shared_graph
from omicsbench.models.training.learner import precomputed
from omicsgraph.graphs.graph import Graph

_STEPS = 16  # of integrated gradients, on the path from the training mean to a patient
_BATCH_SIZE = 64  # the patients that pass through the network at once


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedNetwork(FittedOnGraph):
    network: nn.Module

    def gene_importance(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        from captum.attr import IntegratedGradients

        def margins(x: Tensor, logit_weights: Tensor) -> Tensor:
            return (_logits(self.network, x, self.graph) * logit_weights).sum(dim=1)

        explainer = IntegratedGradients(margins)
        value_batches = torch.tensor(values).float().split(_BATCH_SIZE)
        weight_batches = torch.tensor(weights).float().split(_BATCH_SIZE)
        attributions = []
        for x, logit_weights in zip(value_batches, weight_batches, strict=True):
            attribution = explainer.attribute(
                x,
                additional_forward_args=(logit_weights,),
                n_steps=_STEPS,
                internal_batch_size=len(x),
            )
            attributions.append(attribution)
        return torch.cat(attributions).detach().sum(dim=0).double().numpy()

    @torch.no_grad()
    def margin_on(self, graph: Graph, values: np.ndarray, weights: np.ndarray) -> float:
        batches = torch.tensor(values).split(_BATCH_SIZE)
        logits = torch.cat([_logits(self.network, x, graph) for x in batches]).numpy()
        return float((logits * weights).sum())


def restore_network(network: nn.Module, kept: KeptFit) -> Predictor:
    state_dict = {
        name: torch.tensor(array) for name, array in kept.state.items() if not name.startswith(LINK)
    }
    network.load_state_dict(state_dict)

    @torch.no_grad()
    def scores(values: np.ndarray) -> np.ndarray:
        return _logits(network, torch.tensor(values), kept.graph).numpy()

    return predictor_of(kept.task, kept.state, scores)


def _logits(network: nn.Module, x: Tensor, graph: Graph | None) -> Tensor:
    shared = shared_graph(graph, "cpu") if graph else None
    network.eval()
    output = network(precomputed(network, x, shared), shared)
    if isinstance(output, tuple):  # the logits, and an extra loss
        return output[0]
    return output
