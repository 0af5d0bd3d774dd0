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
    is_replayable = True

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
        columns, heads = x.permute(1, 2, 0).reshape(hops, 1, -1), range(self.heads)
        first = self.per_hop.first_layer(columns.repeat_interleave(self.heads, dim=0))
        total = columns.new_zeros(())
        # One head and hop at a time, since all of them together would not stay in a CPU's cache.
        for head, (of_first, of_each) in zip(heads, self.attention.unbind(1), strict=True):
            z = [
                self.per_hop.of_scalar(k * self.heads + head, columns[k], first)
                for k in range(hops)
            ]
            scores = torch.stack([of_each @ one for one in z]) + of_first @ z[0]
            mixed = self.residual[head] * columns[0]
            for share, one in zip(functional.leaky_relu(scores, 0.2).softmax(0), z, strict=True):
                mixed = torch.addcmul(mixed, share, one)
            h = self.dropout(_normalise(self.norm, head, mixed).relu_())
            total = total + self.after(head, h)
        return self.readout((total / self.heads).T.unflatten(0, (genes, patients)))


class GroupedMLP(nn.Module):
    """An independent MLP for each group, with batch norm, ReLU and dropout inside."""

    def __init__(self, groups: int, widths: list[int], dropout: float) -> None:
        super().__init__()

        def like_linear(inputs: int, *shape: int) -> Tensor:
            return torch.empty(groups, *shape).uniform_(-(inputs**-0.5), inputs**-0.5)

        self.weights = nn.ParameterList(like_linear(a, b, a) for a, b in pairwise(widths))
        self.biases = nn.ParameterList(like_linear(a, b, 1) for a, b in pairwise(widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(groups * width) for width in widths[1:-1])
        self.dropout = Dropout(dropout)

    def forward(self, group: int, h: Tensor, start: int = 0) -> Tensor:
        """One group's, on `h` [channels, columns] as the layer `start` takes it."""
        for layer in range(start, len(self.weights)):
            if layer > start:
                h = self.dropout(_normalise(self.norms[layer - 1], group, h).relu_())
            h = torch.addmm(self.biases[layer][group], self.weights[layer][group], h)
        return h

    def first_layer(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """For one channel `x` [groups, 1, columns], the first layer and its norm are a x + c.

        That gives a and c, each [groups, channels, 1], from the mean and variance of x alone.
        """
        weight, bias = self.weights[0], self.biases[0]
        if not self.norms:
            return weight, bias
        norm: Any = self.norms[0]
        mean, variance = norm.running_mean.view(bias.shape), norm.running_var.view(bias.shape)
        if self.training:
            spread, centre = torch.var_mean(x, dim=2, keepdim=True, correction=0)
            batch_mean, batch_variance = weight * centre + bias, weight**2 * spread
            with torch.no_grad():
                mean.lerp_(batch_mean, norm.momentum)
                variance.lerp_(batch_variance * x.shape[2] / (x.shape[2] - 1), norm.momentum)
            mean, variance = batch_mean, batch_variance
        scale = norm.weight.view(bias.shape) * (variance + norm.eps).rsqrt()
        return scale * weight, scale * (bias - mean) + norm.bias.view(bias.shape)

    def of_scalar(self, group: int, x: Tensor, first: tuple[Tensor, Tensor]) -> Tensor:
        """As `forward`, for `x` [1, columns] and what `first_layer` gave."""
        slope, offset = (one[group] for one in first)
        h = torch.addmm(offset, slope, x)
        return self(group, self.dropout(h.relu_()), start=1) if self.norms else h


def _normalise(norm: Any, group: int, h: Tensor) -> Tensor:
    """By that group's part of a `BatchNorm1d` over all groups."""
    own = slice(group * len(h), (group + 1) * len(h))
    mean, variance = norm.running_mean[own], norm.running_var[own]
    weight, bias = norm.weight[own], norm.bias[own]
    return functional.batch_norm(
        h[None], mean, variance, weight, bias, norm.training, norm.momentum, norm.eps
    )[0]
