"""PyG's `GAT(v2=True, concat=True)` (Brody et al. 2022).

Per head, h'_i = Σ_j softmax_j(a · LeakyReLU(s_j + t_i)) s_j + b, with s = h W + c and t = h V + d.
"""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from omicsbench.models.gnn.attention import attend
from omicsbench.models.gnn.encoder import linear
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.gnn.stack import Stack


class GATv2Layer(nn.Module):
    """`width` counts the channels of all heads. `dropout` applies to the attention weights."""

    def __init__(
        self, width: int, *, heads: int, dropout: float = 0, inputs: int | None = None
    ) -> None:
        super().__init__()
        self.dropout = dropout
        channels = width // heads
        glorot_bound = math.sqrt(6 / (heads + channels))
        attention = torch.empty(heads, channels).uniform_(-glorot_bound, glorot_bound)
        self.attention = nn.Parameter(attention)
        self.bias = nn.Parameter(torch.zeros(width))
        self.source = nn.Linear(inputs or width, width)
        self.target = nn.Linear(inputs or width, width)
        nn.init.xavier_uniform_(self.source.weight)
        nn.init.xavier_uniform_(self.target.weight)

    def forward(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        source = linear(h, self.source.weight, self.source.bias, before)
        target = linear(h, self.target.weight, self.target.bias, before)
        dropout = self.dropout if self.training else 0
        return attend(source, target, self.attention, graph, dropout) + self.bias


class GATv2(Stack):
    def __init__(self, nodes: int, classes: int, *, heads: int, **settings: Any) -> None:
        self.layer = partial(GATv2Layer, heads=heads, dropout=settings["dropout"])
        super().__init__(nodes, classes, **settings)
