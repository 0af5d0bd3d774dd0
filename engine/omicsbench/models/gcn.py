"""PyG's `GCN` (Kipf and Welling 2017) on a shared graph."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.dropout import Dropout
from omicsbench.models.encoder import Encoder
from omicsbench.models.readout import FlattenReadout, MeanReadout
from omicsbench.models.shared_graph import SharedGraph


class GCN(nn.Module):
    """h' = Â h W + b per layer, where Â = D^-1/2 (A + I) D^-1/2; ReLU and dropout in between."""

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: int,
        layers: int,
        readout: str,
        dropout: float,
        head: Sequence[int] = (),
        head_norm: bool = False,
    ) -> None:
        super().__init__()
        self.encoder = Encoder(hidden)
        self.weights = nn.ParameterList(
            nn.init.xavier_uniform_(torch.empty(hidden, hidden)) for _ in range(layers)
        )
        self.biases = nn.ParameterList(torch.zeros(hidden) for _ in range(layers))
        self.dropout = Dropout(dropout)
        self.readout = (
            MeanReadout(hidden, classes)
            if readout == "mean"
            else FlattenReadout(
                nodes * hidden, classes, head=head, dropout=dropout, head_norm=head_norm
            )
        )

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Logits for `x` [patients, genes]."""
        aggregate, mix = graph.normalised, self.encoder.mix
        h = self.encoder.activations(x)
        last = len(self.weights) - 1
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            # Nothing non-linear parts the encoder's last Linear from the first layer's.
            linear = (weight @ mix.weight, weight @ mix.bias) if layer == 0 else (weight, None)
            if layer == last and isinstance(self.readout, MeanReadout):
                # The mean of Â h over genes is a weighted sum of h, so no aggregation is needed.
                share = aggregate.row_sums / len(h)
                pooled = functional.linear(torch.tensordot(share, h, dims=1), linear[0], bias)
                if linear[1] is not None:
                    pooled = pooled + share.sum() * linear[1]
                return self.readout.head(pooled)
            h = aggregate(functional.linear(h, *linear)).add_(bias)
            if layer < last:
                h = self.dropout(h.relu_())
        return self.readout(h)
