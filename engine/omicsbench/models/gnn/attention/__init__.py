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


def attend(
    source: Tensor, target: Tensor, attention: Tensor, graph: SharedGraph, dropout: float
) -> Tensor:
    """Takes two [nodes, patients, heads x channels] tensors, and `attention` [heads, channels]."""
    nodes, patients, _ = source.shape
    # The seed stays on the device, so that a replayed step draws a new one.
    seed = torch.randint(2**31 - 1, (), device=source.device) if dropout else None
    drop = Drop(dropout, source.new_zeros((), dtype=torch.int64) if seed is None else seed)
    left, right = (side.reshape(nodes, -1, attention.shape[1]) for side in (source, target))
    inputs = (left, right, attention.repeat(patients, 1), graph.neighbours, drop)
    kernels = kernels_for(source.device, source.dtype, attention.shape[1])
    if kernels is None:
        graph.flags.add(Flag.UNFUSED_ATTENTION)
        return plain_attention(*inputs).reshape(source.shape)
    return FusedAttention.apply(kernels, *inputs).reshape(source.shape)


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
        ctx.kernels, ctx.rest = kernels, (neighbours, drop)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.kernels.backward(gradients[0], ctx.saved_tensors, *ctx.rest), None, None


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
    rng, nodes, lanes = np.random.default_rng(0), 7, 19
    edges = np.array([[0, 0, 0, 0, 1, 2, 4], [1, 2, 3, 4, 2, 3, 5]])  # node 6 is isolated
    neighbours = SharedGraph(nodes, edges, device=device).neighbours
    source, target, direction = torch.tensor(rng.normal(size=(3, nodes, lanes, channels)))
    attention = torch.tensor(rng.normal(size=(lanes, channels)) / np.sqrt(channels))
    with torch.enable_grad(), torch.autocast(device.type, enabled=False):
        given = [one.to(device, dtype).requires_grad_() for one in (source, target)]
        given.append(
            attention.to(device, torch.promote_types(dtype, torch.float32)).requires_grad_()
        )
        exact = [one.detach().double().requires_grad_() for one in given]
        direction = direction.to(device, dtype)
        tolerance = max(10 * torch.finfo(dtype).eps, 1e-4)
        seed = torch.tensor(12345, device=device)
        for drop in (Drop(0, seed), Drop(0.3, seed)):
            fused = FusedAttention.apply(kernels, *given, neighbours, drop)
            plain = plain_attention(exact[0], exact[1], exact[2], neighbours, drop)
            torch.testing.assert_close(
                (fused, *torch.autograd.grad(fused, given, direction)),
                (plain, *torch.autograd.grad(plain, exact, direction.double())),
                rtol=tolerance,
                atol=tolerance,
                check_dtype=False,
            )
