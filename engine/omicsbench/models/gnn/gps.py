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
        self.widen = nn.Linear(width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(3))
        self.dropout = Dropout(dropout)

    def forward(self, h: Tensor, graph: SharedGraph) -> Tensor:
        mixed = self._local_and_global(h, graph)
        return self._add_and_norm(mixed, self._feed_forward(mixed), self.norms[2])

    def _local_and_global(self, h: Tensor, graph: SharedGraph) -> Tensor:
        from_neighbours = self._add_and_norm(h, self.local(h, graph, None), self.norms[0])
        from_all_genes = self._add_and_norm(h, self._attend(h), self.norms[1])
        return from_neighbours + from_all_genes

    def _feed_forward(self, h: Tensor) -> Tensor:
        h = self.widen(h).relu()
        h = self.dropout(h)
        return self.narrow(h)

    def _add_and_norm(self, h: Tensor, update: Tensor, norm: nn.Module) -> Tensor:
        summed = h + self.dropout(update)
        return norm(summed.flatten(0, 1)).view(h.shape)

    def _attend(self, h: Tensor) -> Tensor:
        attention = self.attention
        packed = functional.linear(h, attention.in_proj_weight, attention.in_proj_bias)
        packed = packed.unflatten(-1, (3, attention.num_heads, -1))
        # Each as [patients, heads, genes, channels], with a head's genes side by side: the fused
        # kernel is much slower on strided rows.
        query, key, value = packed.permute(2, 1, 3, 0, 4).contiguous().unbind()
        attended = functional.scaled_dot_product_attention(query, key, value)
        return attention.out_proj(attended.permute(2, 0, 1, 3).flatten(2))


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
        self.encoder = Encoder(hidden, positional_features=FEATURES, inputs=input_channels)
        self.layers = nn.ModuleList(GPSLayer(hidden, heads, dropout) for _ in range(layers))
        self.readout = make_readout(nodes, hidden, classes, dropout=dropout, **readout)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        positions = graph.once(ENCODINGS[self.encoding])
        h = self.encoder(x, positions)
        for layer in self.layers:
            h = layer(h, graph)
        return self.readout(h)
