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
        bound = math.sqrt(6 / (heads + width // heads))
        self.attention = nn.Parameter(torch.empty(heads, width // heads).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(width))
        self.source, self.target = (nn.Linear(inputs or width, width) for _ in range(2))
        for side in (self.source, self.target):
            nn.init.xavier_uniform_(side.weight)

    def forward(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        source, target = (linear(h, s.weight, s.bias, before) for s in (self.source, self.target))
        dropout = self.dropout if self.training else 0
        return attend(source, target, self.attention, graph, dropout) + self.bias


class GATv2(Stack):
    def __init__(self, nodes: int, classes: int, *, heads: int, **settings: Any) -> None:
        self.layer = partial(GATv2Layer, heads=heads, dropout=settings["dropout"])
        super().__init__(nodes, classes, **settings)
