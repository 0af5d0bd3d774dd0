"""Gives a user's torch module the input that it asks for."""

from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from omicsbench.models.gnn.shared_graph import SharedGraph


class UserNetwork(nn.Module):
    """No input carries a label, so a module cannot see those of the patients that it predicts."""

    may_rebind_parameters = True

    def __init__(self, network: nn.Module, input: str, classes: int) -> None:
        super().__init__()
        self.network = network
        self._input = input
        self._classes = classes
        self._graph: SharedGraph | None = None
        self._batches: dict[int, Any] = {}  # of that graph, by the number of patients

    def forward(self, x: Tensor, graph: SharedGraph) -> Any:
        x = x.clone()  # the module may change it in place
        if self._input == "pyg":
            output = self.network(self._batch(x, graph))
        elif self._input == "shared":
            patients, genes = x.shape[:2]
            genes_first = x.reshape(patients, genes, -1).transpose(0, 1).contiguous()
            output = self.network(genes_first, graph)
        else:
            output = self.network(x)
        has_extra_loss = isinstance(output, tuple) and len(output) == 2
        logits = output[0] if has_extra_loss else output
        if not isinstance(logits, Tensor) or logits.shape != (len(x), self._classes):
            got = list(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise ValueError(
                f"{type(self.network).__name__} returned {got}, not logits of shape "
                f"[{len(x)} patients, {self._classes} outputs] or (logits, extra loss)"
            )
        return output

    def _batch(self, x: Tensor, graph: SharedGraph) -> Any:
        from torch_geometric.data import Batch, Data

        if graph is not self._graph:
            self._graph = graph
            self._batches = {}
        patients = len(x)
        if patients not in self._batches:
            looped = graph.looped.tocoo()
            patient = Data(
                x=x.new_zeros(graph.nodes, 1),
                edge_index=torch.tensor(np.array(looped.coords, np.int64), device=x.device),
                edge_weight=torch.tensor(looped.data, dtype=x.dtype, device=x.device),
            )
            self._batches[patients] = Batch.from_data_list([patient] * patients)
        batch = copy(self._batches[patients])
        batch.x = x.reshape(patients * graph.nodes, -1)
        batch.edge_index = batch.edge_index.clone()
        batch.edge_weight = batch.edge_weight.clone()
        return batch
