"""A small residual graph network for few patients: h' = h + ReLU(Â h W + h V + b)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.readout import in_full_precision
from omicsbench.models.gnn.shared_graph import SharedGraph

# Adam moves each weight about as far, and this keeps their sum from growing with their number.
_READOUT_SCALE = 3


class ResGCN(nn.Module):
    """No norm runs over a patient's genes, and both readouts start at zero.

    One has weights for each gene, and makes it a linear model at least. The other takes the mean
    over genes, which shows what happens anywhere along the graph's edges.
    """

    is_replayable = True

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: int,
        layers: int,
        gene_dropout: float,
        input_channels: int = 1,
    ) -> None:
        super().__init__()
        self.gene_dropout = gene_dropout
        self.embedding = nn.Parameter(torch.randn(input_channels, hidden) / input_channels**0.5)
        self.around = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(layers))
        self.own = nn.ModuleList(nn.Linear(hidden, hidden, bias=False) for _ in range(layers))
        self.per_gene = nn.Parameter(torch.zeros(nodes, hidden, classes))
        self.norm, self.pooled = nn.BatchNorm1d(hidden), nn.Linear(hidden, classes)
        for parameter in self.pooled.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Logits for `x` [patients, genes] or [patients, genes, channels]."""
        x = x.reshape(*x.shape[:2], -1).transpose(0, 1)
        # The first layer is linear in x, so it passes messages of x and not of all of h.
        both = torch.cat([graph.normalised(x), x], dim=-1)
        layers: list[tuple[Any, Any]] = [*zip(self.around, self.own, strict=True)]
        maps = torch.cat([self.embedding @ one.weight.T for one in layers[0]])
        h = x @ self.embedding + functional.linear(both, maps.T, layers[0][0].bias).relu_()
        for around, own in layers[1:]:
            h = h + around(graph.normalised(h)).add_(own(h)).relu_()
        with in_full_precision(h):
            h = h.to(self.per_gene.dtype)
            kept = functional.dropout(h.new_ones(*h.shape[:2], 1), self.gene_dropout, self.training)
            by_gene = (torch.bmm(h, self.per_gene) * kept).sum(dim=0)
            scale = _READOUT_SCALE / (len(h) * h.shape[2]) ** 0.5
            return scale * by_gene + self.pooled(self.norm(h.mean(dim=0)))
