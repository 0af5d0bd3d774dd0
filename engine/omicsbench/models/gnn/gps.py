"""PyG's `GPSConv` (Rampášek et al. 2022), with a GIN local layer and attention over all genes.

m = BN(h + GIN(h)) + BN(h + Attention(h)), and h' = BN(m + MLP(m)).
"""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.convolutions import GINLayer
from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.encoder import Encoder
from omicsbench.models.gnn.positions import ENCODINGS, FEATURES
from omicsbench.models.gnn.readout import make_readout
from omicsbench.models.gnn.shared_graph import SharedGraph


class GPSLayer(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.local = GINLayer(width)
        self.attention = nn.MultiheadAttention(width, heads)  # for its weights alone
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(3))
        self.dropout = Dropout(dropout)

    def forward(self, h: Tensor, graph: SharedGraph) -> Tensor:
        mixed = self._add(0, h, self.local(h, graph, None)) + self._add(1, h, self._attend(h))
        return self._add(2, mixed, self.narrow(self.dropout(self.widen(mixed).relu())))

    def _add(self, norm: int, h: Tensor, update: Tensor) -> Tensor:
        return self.norms[norm]((h + self.dropout(update)).flatten(0, 1)).view(h.shape)

    def _attend(self, h: Tensor) -> Tensor:
        weights = self.attention
        packed = functional.linear(h, weights.in_proj_weight, weights.in_proj_bias)
        # Each head's genes side by side: the fused kernel is much slower on strided rows.
        heads = packed.unflatten(-1, (3, weights.num_heads, -1)).permute(2, 1, 3, 0, 4).contiguous()
        attended = functional.scaled_dot_product_attention(*heads.unbind())
        return weights.out_proj(attended.permute(2, 0, 1, 3).flatten(2))


class GPS(nn.Module):
    is_replayable = True

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: int,
        layers: int,
        heads: int,
        encoding: str,
        dropout: float,
        input_channels: int = 1,
        **readout: Any,
    ) -> None:
        super().__init__()
        self.encoding = encoding
        self.encoder = Encoder(hidden, FEATURES, input_channels)
        self.layers = nn.ModuleList(GPSLayer(hidden, heads, dropout) for _ in range(layers))
        self.readout = make_readout(nodes, hidden, classes, dropout=dropout, **readout)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        h = self.encoder(x, graph.once(ENCODINGS[self.encoding]))
        for layer in self.layers:
            h = layer(h, graph)
        return self.readout(h)
