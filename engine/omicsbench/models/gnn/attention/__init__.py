"""GATv2's attention on a shared graph, fused so that nothing is stored per edge.

A **lane** is one head of one patient. Kernels take `source` and `target` [nodes, lanes, channels]
and `attention` [lanes, channels]. The forward pass keeps each softmax's log-sum, from which the
backward pass recomputes the weights. Dropout is a hash of the edge and the lane, so both passes
and all kernels drop the same ones.
"""

import warnings
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor

from omicsbench.core.flags import Flag
from omicsbench.models.gnn.attention.plain import Drop, plain_attention
from omicsbench.models.gnn.shared_graph import Neighbours, SharedGraph

_SEED_BOUND = 2**31 - 1  # a seed must fit the 32-bit hash
# A kernel may differ from the float64 result by this many epsilons of its own dtype,
_TOLERANCE_IN_EPSILONS = 10
# or by this much, if that is more.
_MIN_TOLERANCE = 1e-4


def attend(
    source: Tensor, target: Tensor, attention: Tensor, graph: SharedGraph, dropout: float
) -> Tensor:
    """Takes two [nodes, patients, heads x channels] tensors, and `attention` [heads, channels]."""
    nodes, patients, _ = source.shape
    channels = attention.shape[1]
    # The seed stays on the device, so that a replayed step draws a new one.
    if dropout:
        seed = torch.randint(_SEED_BOUND, (), device=source.device)
    else:
        seed = source.new_zeros((), dtype=torch.int64)
    drop = Drop(dropout, seed)

    source_lanes = source.reshape(nodes, -1, channels)
    target_lanes = target.reshape(nodes, -1, channels)
    attention_lanes = attention.repeat(patients, 1)
    neighbours = graph.neighbours
    kernels = kernels_for(source.device, source.dtype, channels)
    if kernels is None:
        graph.flags.add(Flag.UNFUSED_ATTENTION)
        out = plain_attention(source_lanes, target_lanes, attention_lanes, neighbours, drop)
    else:
        out = FusedAttention.apply(
            kernels, source_lanes, target_lanes, attention_lanes, neighbours, drop
        )
    return out.reshape(source.shape)


class FusedAttention(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        kernels: ModuleType,
        source: Tensor,
        target: Tensor,
        attention: Tensor,
        neighbours: Neighbours,
        drop: Drop,
    ) -> Tensor:
        out, saved = kernels.forward(source, target, attention, neighbours, drop)
        ctx.save_for_backward(*saved)
        ctx.kernels = kernels
        ctx.neighbours = neighbours
        ctx.drop = drop
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (d_out,) = gradients
        d_source, d_target, d_attention = ctx.kernels.backward(
            d_out, ctx.saved_tensors, ctx.neighbours, ctx.drop
        )
        return None, d_source, d_target, d_attention, None, None


@cache
def kernels_for(device: torch.device, dtype: torch.dtype, channels: int) -> ModuleType | None:
    """None if a GPU's kernels fail their check, which leaves plain torch."""
    if device.type == "cpu":
        return import_module(f"{__name__}.cpu")
    try:
        kernels = import_module(f"{__name__}.cuda")
        check_kernels(kernels, device, dtype, channels)
    except torch.OutOfMemoryError:
        raise  # It may pass, and so is not remembered.
    except Exception as error:
        warnings.warn(f"GATv2 uses plain torch, as its kernel failed: {error}", stacklevel=2)
        return None
    return kernels


def check_kernels(
    kernels: ModuleType, device: torch.device, dtype: torch.dtype, channels: int
) -> None:
    """Raise unless outputs and gradients equal plain torch's. No global generator is touched."""
    rng = np.random.default_rng(0)
    nodes = 7
    lanes = 19  # no whole number of blocks
    edges = np.array([[0, 0, 0, 0, 1, 2, 4], [1, 2, 3, 4, 2, 3, 5]])  # node 6 is isolated
    neighbours = SharedGraph(nodes, edges, device=device).neighbours
    source, target, d_out = torch.tensor(rng.normal(size=(3, nodes, lanes, channels)))
    attention = torch.tensor(rng.normal(size=(lanes, channels)) / np.sqrt(channels))
    attention_dtype = torch.promote_types(dtype, torch.float32)
    tolerance = max(_TOLERANCE_IN_EPSILONS * torch.finfo(dtype).eps, _MIN_TOLERANCE)

    with torch.enable_grad(), torch.autocast(device.type, enabled=False):
        source = source.to(device, dtype).requires_grad_()
        target = target.to(device, dtype).requires_grad_()
        attention = attention.to(device, attention_dtype).requires_grad_()
        source64 = source.detach().double().requires_grad_()
        target64 = target.detach().double().requires_grad_()
        attention64 = attention.detach().double().requires_grad_()
        d_out = d_out.to(device, dtype)
        seed = torch.tensor(12345, device=device)
        for drop in (Drop(share=0, seed=seed), Drop(share=0.3, seed=seed)):
            fused = FusedAttention.apply(kernels, source, target, attention, neighbours, drop)
            plain = plain_attention(source64, target64, attention64, neighbours, drop)
            fused_gradients = torch.autograd.grad(fused, (source, target, attention), d_out)
            plain_gradients = torch.autograd.grad(
                plain, (source64, target64, attention64), d_out.double()
            )
            torch.testing.assert_close(
                (fused, *fused_gradients),
                (plain, *plain_gradients),
                rtol=tolerance,
                atol=tolerance,
                check_dtype=False,
            )
