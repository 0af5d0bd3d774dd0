"""The scalable and adaptive graph network of Sun et al. (2021).

Per head, z_k = MLP_k(Â^k x) and z = Σ_k softmax_k(LeakyReLU(a · z_0 + b · z_k)) z_k + x R. Batch
norm, ReLU, dropout and a second MLP follow, and then the mean over heads.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.readout import make_readout
from omicsbench.models.gnn.shared_graph import SharedGraph


class SAGN(nn.Module):
    def __init__(
        self, nodes: int, classes: int, *, hidden: int, layers: int, heads: int, **readout: Any
    ) -> None:
        super().__init__()
        dropout = readout["dropout"]
        self.hops, self.heads = layers + 1, heads
        self.per_hop = GroupedMLP(self.hops * heads, [1] + [hidden] * layers, dropout)
        self.attention = nn.Parameter(torch.empty(2, heads, hidden))
        for side in self.attention.data:
            nn.init.xavier_uniform_(side)
        self.residual = nn.Parameter(torch.empty(heads, hidden, 1).uniform_(-1, 1))
        self.norm, self.dropout = nn.BatchNorm1d(heads * hidden), Dropout(dropout)
        self.after = GroupedMLP(heads, [hidden] * (layers + 1), dropout)
        self.readout = make_readout(nodes, hidden, classes, **readout)

    def precompute(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Â^k x as [patients, hops, genes]. It holds no weights, so training does it once."""
        hops = [x.T]
        while len(hops) < self.hops:
            hops.append(graph.normalised(hops[-1]))
        return torch.stack(hops).permute(2, 0, 1).contiguous()

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Logits for the output of `precompute`. A column below is one gene of one patient."""
        patients, hops, genes = x.shape
        columns = x.permute(1, 2, 0).reshape(hops, 1, 1, -1)
        z = self.per_hop(columns.expand(-1, self.heads, -1, -1).flatten(0, 1))
        z = z.unflatten(0, (hops, self.heads))
        of_first, of_each = self.attention.unsqueeze(2)
        shares = functional.leaky_relu(of_first @ z[0] + of_each @ z, 0.2).softmax(dim=0)
        mixed = torch.addcmul((shares * z).sum(dim=0), self.residual, columns[0])
        h = self.after(self.dropout(_normalise(self.norm, mixed).relu())).mean(dim=0)
        return self.readout(h.T.unflatten(0, (genes, patients)))


class GroupedMLP(nn.Module):
    """Independent MLPs on [groups, channels, columns], with batch norm, ReLU and dropout inside."""

    def __init__(self, groups: int, widths: list[int], dropout: float) -> None:
        super().__init__()

        def like_linear(inputs: int, *shape: int) -> Tensor:
            return torch.empty(groups, *shape).uniform_(-(inputs**-0.5), inputs**-0.5)

        self.weights = nn.ParameterList(like_linear(a, b, a) for a, b in pairwise(widths))
        self.biases = nn.ParameterList(like_linear(a, b, 1) for a, b in pairwise(widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(groups * width) for width in widths[1:-1])
        self.dropout = Dropout(dropout)

    def forward(self, h: Tensor) -> Tensor:
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            if layer:
                h = self.dropout(_normalise(self.norms[layer - 1], h).relu())
            h = torch.baddbmm(bias, weight, h)
        return h


def _normalise(norm: nn.Module, h: Tensor) -> Tensor:
    return norm(h.reshape(1, -1, h.shape[-1])).view(h.shape)
