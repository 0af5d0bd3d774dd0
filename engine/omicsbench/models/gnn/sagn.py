"""The scalable and adaptive graph network of Sun et al. (2021).

Per head, z_k = MLP_k(Â^k x) and z = Σ_k softmax_k(LeakyReLU(a · z_0 + b · z_k)) z_k + x R. Batch
norm, ReLU, dropout and a second MLP follow, and then the mean over heads.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.readout import make_readout
from omicsbench.models.gnn.shared_graph import SharedGraph

_SLOPE = 0.2  # of LeakyReLU below zero, in the attention over hops


class _Affine(NamedTuple):
    """slope * x + offset, for each group. Both are [groups, channels, 1]."""

    slope: Tensor
    offset: Tensor


class SAGN(nn.Module):
    is_replayable = True

    def __init__(
        self, nodes: int, classes: int, *, hidden: int, layers: int, heads: int, **readout: Any
    ) -> None:
        super().__init__()
        dropout = readout["dropout"]
        self.hops = layers + 1
        self.heads = heads
        self.per_hop = GroupedMLP(self.hops * heads, [1] + [hidden] * layers, dropout)
        self.attention = nn.Parameter(torch.empty(2, heads, hidden))
        for vectors in self.attention.data:  # a, then b
            nn.init.xavier_uniform_(vectors)
        self.residual = nn.Parameter(torch.empty(heads, hidden, 1).uniform_(-1, 1))
        self.norm = nn.BatchNorm1d(heads * hidden)
        self.dropout = Dropout(dropout)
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
        columns = x.permute(1, 2, 0).reshape(hops, 1, -1)
        first_layer = self.per_hop.first_layer(columns.repeat_interleave(self.heads, dim=0))
        total = columns.new_zeros(())
        # One head and hop at a time, since all of them together would not stay in a CPU's cache.
        for head, attention in enumerate(self.attention.unbind(1)):
            mixed = self._mix_hops(head, attention, columns, first_layer)
            h = self.dropout(_normalise(self.norm, head, mixed).relu_())
            total = total + self.after(head, h)
        mean_over_heads = total / self.heads
        return self.readout(mean_over_heads.T.unflatten(0, (genes, patients)))

    def _mix_hops(
        self, head: int, attention: Tensor, columns: Tensor, first_layer: _Affine
    ) -> Tensor:
        """One head's z, as [channels, columns]. `attention` has its a and b."""
        for_hop_zero, for_each_hop = attention
        embeddings = []
        for hop in range(len(columns)):
            group = hop * self.heads + head
            embeddings.append(self.per_hop.of_scalar(group, columns[hop], first_layer))
        scores = torch.stack([for_each_hop @ embedding for embedding in embeddings])
        scores = scores + for_hop_zero @ embeddings[0]
        mixed = self.residual[head] * columns[0]
        hop_weights = functional.leaky_relu(scores, _SLOPE).softmax(0)
        for weight, embedding in zip(hop_weights, embeddings, strict=True):
            mixed = torch.addcmul(mixed, weight, embedding)
        return mixed


class GroupedMLP(nn.Module):
    """An independent MLP for each group, with batch norm, ReLU and dropout inside."""

    def __init__(self, groups: int, widths: list[int], dropout: float) -> None:
        super().__init__()

        def initial(fan_in: int, shape: tuple[int, int]) -> Tensor:
            """Drawn as `nn.Linear` draws its parameters."""
            bound = fan_in**-0.5
            return torch.empty((groups, *shape)).uniform_(-bound, bound)

        self.weights = nn.ParameterList(
            initial(inputs, shape=(outputs, inputs)) for inputs, outputs in pairwise(widths)
        )
        self.biases = nn.ParameterList(
            initial(inputs, shape=(outputs, 1)) for inputs, outputs in pairwise(widths)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(groups * width) for width in widths[1:-1])
        self.dropout = Dropout(dropout)

    def forward(self, group: int, h: Tensor, start: int = 0) -> Tensor:
        """One group's, on `h` [channels, columns] as the layer `start` takes it."""
        for layer in range(start, len(self.weights)):
            if layer > start:
                h = self.dropout(_normalise(self.norms[layer - 1], group, h).relu_())
            h = torch.addmm(self.biases[layer][group], self.weights[layer][group], h)
        return h

    def first_layer(self, x: Tensor) -> _Affine:
        """For one channel `x` [groups, 1, columns], the first layer and its norm are a x + c.

        That gives a and c from the mean and variance of x alone.
        """
        weight = self.weights[0]
        bias = self.biases[0]
        if not self.norms:
            return _Affine(slope=weight, offset=bias)

        norm: Any = self.norms[0]
        running_mean = norm.running_mean.view(bias.shape)
        running_variance = norm.running_var.view(bias.shape)
        if self.training:
            x_variance, x_mean = torch.var_mean(x, dim=2, keepdim=True, correction=0)
            mean = weight * x_mean + bias
            variance = weight**2 * x_variance
            columns = x.shape[2]
            with torch.no_grad():
                running_mean.lerp_(mean, norm.momentum)
                unbiased_variance = variance * columns / (columns - 1)
                running_variance.lerp_(unbiased_variance, norm.momentum)
        else:
            mean = running_mean
            variance = running_variance

        scale = norm.weight.view(bias.shape) * (variance + norm.eps).rsqrt()
        slope = scale * weight
        offset = scale * (bias - mean) + norm.bias.view(bias.shape)
        return _Affine(slope=slope, offset=offset)

    def of_scalar(self, group: int, x: Tensor, first_layer: _Affine) -> Tensor:
        """As `forward`, for `x` [1, columns] and what `first_layer` gave."""
        slope = first_layer.slope[group]
        offset = first_layer.offset[group]
        h = torch.addmm(offset, slope, x)
        if not self.norms:  # the first layer is the only one
            return h
        return self(group, self.dropout(h.relu_()), start=1)


def _normalise(norm: Any, group: int, h: Tensor) -> Tensor:
    """By that group's part of a `BatchNorm1d` over all groups."""
    width = len(h)
    channels = slice(group * width, (group + 1) * width)
    running_mean = norm.running_mean[channels]
    running_variance = norm.running_var[channels]
    weight = norm.weight[channels]
    bias = norm.bias[channels]
    normed = functional.batch_norm(
        h[None],
        running_mean,
        running_variance,
        weight=weight,
        bias=bias,
        training=norm.training,
        momentum=norm.momentum,
        eps=norm.eps,
    )
    return normed[0]
