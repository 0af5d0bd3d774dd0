"""PyG's `BasicGNN` between an encoder and a readout, and the layer that most of its models use."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.encoder import Encoder, linear
from omicsbench.models.gnn.readout import MeanReadout, in_full_precision, make_readout
from omicsbench.models.gnn.shared_graph import SharedGraph


class Stack(nn.Module):
    """Layers of one width, with ReLU and dropout between them. A subclass gives `layer`.

    A layer is called as `layer(h, graph, before)`, and stands for itself applied to `before(h)`.
    """

    is_replayable = True
    layer: Callable[[int], nn.Module]

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: int,
        layers: int,
        dropout: float,
        input_channels: int = 1,
        **readout: Any,
    ) -> None:
        super().__init__()
        self.encoder = Encoder(hidden, inputs=input_channels)
        self.layers = nn.ModuleList(self.layer(hidden) for _ in range(layers))
        self.dropout = Dropout(dropout)
        self.readout = make_readout(nodes, hidden, classes, dropout=dropout, **readout)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Logits for `x` [patients, genes]."""
        *inner, last = self.layers
        h = self.encoder.activations(x)
        before: nn.Linear | None = self.encoder.mix
        for layer in inner:
            h = self.dropout(layer(h, graph, before).relu_())
            before = None
        if isinstance(self.readout, MeanReadout) and isinstance(last, LinearLayer):
            with in_full_precision(h):
                pooled = last.mean(h.to(x.dtype), graph, before)
                return self.readout.head(pooled)
        return self.readout(last(h, graph, before))


class LinearLayer(nn.Module):
    """h' = P h W + b, and optionally + h V, for a matrix P that depends on the graph alone.

    h and h' are [genes, patients, width]. `around` holds W and b, and `own` holds V.
    """

    has_own_term = False  # h V
    glorot = False  # whether it starts as Glorot and Bengio propose, and not as nn.Linear

    @staticmethod
    def operator(graph: SharedGraph) -> Aggregation:
        """P."""
        raise NotImplementedError

    def __init__(self, width: int) -> None:
        super().__init__()
        self.around = nn.Linear(width, width)
        self.own = nn.Linear(width, width, bias=False) if self.has_own_term else None
        if self.glorot:
            nn.init.zeros_(self.around.bias)
            nn.init.xavier_uniform_(self.around.weight)
            if self.own is not None:
                nn.init.xavier_uniform_(self.own.weight)

    def forward(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        aggregate = graph.once(self.operator)
        aggregated = aggregate(linear(h, self.around.weight, None, before))
        if self.own is None:
            return aggregated.add_(self.around.bias)
        return aggregated.add_(linear(h, self.own.weight, self.around.bias, before))

    def mean(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        """The output's mean over genes. That is a weighted sum of `h`, and needs no aggregation."""
        gene_weights = graph.once(self.operator).column_means
        aggregated = torch.tensordot(gene_weights, h, dims=1)
        if before is not None:
            bias = gene_weights.sum() * before.bias
            aggregated = functional.linear(aggregated, before.weight, bias)
        neighbour_term = self.around(aggregated)
        if self.own is None:
            return neighbour_term
        self_term = linear(h.mean(dim=0), self.own.weight, None, before)
        return neighbour_term + self_term
