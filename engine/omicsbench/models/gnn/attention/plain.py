"""The attention in plain torch: what the kernels must equal. It builds [edges, lanes, channels]."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from omicsbench.models.gnn.shared_graph import Neighbours

SLOPE = 0.2
# Multipliers of a 32-bit hash: the golden ratio, then those of MurmurHash3's last step.
HASH = (0x9E3779B9, 0x85EBCA6B, 0xC2B2AE35)
_MASK = 2**32 - 1


class Drop(NamedTuple):
    share: float
    seed: Tensor  # one int64, on the device

    @property
    def threshold(self) -> int:
        """A weight is kept if the top 24 bits of its hash reach this."""
        return min(round(self.share * 2**24), 2**24 - 1)

    @property
    def scale(self) -> float:
        return 2**24 / (2**24 - self.threshold)


def plain_attention(
    source: Tensor, target: Tensor, attention: Tensor, neighbours: Neighbours, drop: Drop
) -> Tensor:
    nodes, lanes, _ = source.shape
    j = neighbours.members
    i = torch.repeat_interleave(neighbours.starts.diff(), output_size=len(j))
    scores = (functional.leaky_relu(source[j] + target[i], SLOPE) * attention).sum(dim=-1)
    per_node = scores.new_zeros(nodes, lanes)
    top = per_node.scatter_reduce(
        0, i[:, None].expand_as(scores), scores.detach(), "amax", include_self=False
    )
    weights = (scores - top[i]).exp()
    weights = weights / per_node.index_add(0, i, weights)[i]
    if drop.threshold:
        counters = (i * nodes + j)[:, None] * lanes + torch.arange(lanes, device=j.device)
        weights = weights * (_hash(counters, drop.seed) >> 8 >= drop.threshold) * drop.scale
    messages = weights[..., None] * source[j]
    return messages.new_zeros(source.shape).index_add(0, i, messages)


def _hash(counters: Tensor, seed: Tensor) -> Tensor:
    x = (counters * HASH[0] + seed) & _MASK
    x = ((x ^ x >> 16) * HASH[1]) & _MASK
    return ((x ^ x >> 13) * HASH[2]) & _MASK
