"""The multi-level attention network of Xing et al. (2022), which OgBench calls GATv4."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.encoder import Encoder
from omicsbench.models.gnn.gatv2 import GATv2Layer
from omicsbench.models.gnn.readout import make_readout
from omicsbench.models.gnn.shared_graph import SharedGraph


class MLAGNN(nn.Module):
    """Three values per gene: the encoded input, and a projection of each of two GATv2 levels."""

    is_replayable = True

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: Sequence[int],
        heads: Sequence[int],
        layer_norm: bool,
        dropout: float,
        **readout: Any,
    ) -> None:
        super().__init__()
        first, second = (width * count for width, count in zip(hidden, heads, strict=True))
        self.encoder = Encoder(1)
        self.first = GATv2Layer(first, heads=heads[0], inputs=1)
        self.second = GATv2Layer(second, heads=heads[1], inputs=first)
        self.dropout = Dropout(dropout)
        self.projections = nn.ModuleList([nn.Linear(first, 1), nn.Linear(second, 1)])
        kind = nn.LayerNorm if layer_norm else nn.Identity
        self.norms = nn.ModuleList(kind(nodes) for _ in range(3))
        self.readout = make_readout(nodes, 3, classes, dropout=dropout, **readout)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        encoded = self.encoder(x)
        first = self.first(encoded, graph, None).relu_()
        second = self.second(self.dropout(first), graph, None).relu_()
        levels = [encoded, self.projections[0](first), self.projections[1](second)]
        normed = [norm(level[..., 0].T).T for norm, level in zip(self.norms, levels, strict=True)]
        return self.readout(torch.stack(normed, dim=-1))
