"""The attention in plain torch: what the kernels must equal. It builds [edges, lanes, channels]."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from omicsbench.models.gnn.shared_graph import Neighbours

SLOPE = 0.2  # of LeakyReLU below zero, as in PyG's `GATv2Conv`
# Multipliers of a 32-bit hash: the golden ratio, then those of MurmurHash3's last step.
HASH = (0x9E3779B9, 0x85EBCA6B, 0xC2B2AE35)
HASH_SHIFTS = (16, 13)  # MurmurHash3's, before the second and the third multiplier
UNUSED_BITS = 8  # the lowest of a hash, which play no part in dropout
_LEVELS = 2 ** (32 - UNUSED_BITS)
_LOW_32_BITS = 2**32 - 1


class Drop(NamedTuple):
    share: float
    seed: Tensor  # one int64, on the device

    @property
    def threshold(self) -> int:
        """A weight is kept if the top 24 bits of its hash reach this."""
        return min(round(self.share * _LEVELS), _LEVELS - 1)

    @property
    def scale(self) -> float:
        """The factor on kept weights that preserves their expectation."""
        return _LEVELS / (_LEVELS - self.threshold)


def plain_attention(
    source: Tensor, target: Tensor, attention: Tensor, neighbours: Neighbours, drop: Drop
) -> Tensor:
    nodes, lanes, _ = source.shape
    # Each edge carries a message from node j to node i.
    j = neighbours.members
    i = torch.repeat_interleave(neighbours.starts.diff(), output_size=len(j))
    scores = (functional.leaky_relu(source[j] + target[i], SLOPE) * attention).sum(dim=-1)

    # The softmax over the edges into each node.
    zeros = scores.new_zeros(nodes, lanes)
    receivers = i[:, None].expand_as(scores)
    max_score = zeros.scatter_reduce(0, receivers, scores.detach(), "amax", include_self=False)
    weights = (scores - max_score[i]).exp()
    weights = weights / zeros.index_add(0, i, weights)[i]

    if drop.threshold:
        counters = (i * nodes + j)[:, None] * lanes + torch.arange(lanes, device=j.device)
        weights = weights * _is_kept(counters, drop) * drop.scale
    messages = weights[..., None] * source[j]
    return messages.new_zeros(source.shape).index_add(0, i, messages)


def _is_kept(counters: Tensor, drop: Drop) -> Tensor:
    hashed = (counters * HASH[0] + drop.seed) & _LOW_32_BITS
    for shift, multiplier in zip(HASH_SHIFTS, HASH[1:], strict=True):
        hashed = hashed ^ (hashed >> shift)
        hashed = (hashed * multiplier) & _LOW_32_BITS
    return (hashed >> UNUSED_BITS) >= drop.threshold
