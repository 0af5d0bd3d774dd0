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

_LEVELS = 3  # the input, and the two GATv2 layers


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
        first_channels, second_channels = hidden
        first_heads, second_heads = heads
        first_width = first_channels * first_heads
        second_width = second_channels * second_heads
        self.encoder = Encoder(width=1)
        self.first = GATv2Layer(first_width, heads=first_heads, inputs=1)
        self.second = GATv2Layer(second_width, heads=second_heads, inputs=first_width)
        self.dropout = Dropout(dropout)
        self.projections = nn.ModuleList([nn.Linear(first_width, 1), nn.Linear(second_width, 1)])
        norm_class = nn.LayerNorm if layer_norm else nn.Identity
        self.norms = nn.ModuleList(norm_class(nodes) for _ in range(_LEVELS))
        self.readout = make_readout(nodes, _LEVELS, classes, dropout=dropout, **readout)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        encoded = self.encoder(x)
        first = self.first(encoded, graph, None).relu_()
        second = self.second(self.dropout(first), graph, None).relu_()
        levels = [encoded, self.projections[0](first), self.projections[1](second)]
        normed = []
        for norm, level in zip(self.norms, levels, strict=True):
            by_patient = level[..., 0].T  # [patients, genes]
            normed.append(norm(by_patient).T)
        return self.readout(torch.stack(normed, dim=-1))
