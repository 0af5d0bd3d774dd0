"""The attention's kernels for GPUs, in Triton. A program owns one node and a block of lanes.

The graph is symmetric, so in the backward pass a node walks its neighbours once and takes both
directions of each edge. It then writes only its own rows, and no sum depends on timing.
"""

from contextlib import nullcontext
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from omicsbench.models.gnn.attention import plain
from omicsbench.models.gnn.shared_graph import Neighbours

_SLOPE = tl.constexpr(plain.SLOPE)
_HASH_0, _HASH_1, _HASH_2 = map(tl.constexpr, plain.HASH)
_VALUES_PER_PROGRAM = 512
# Triton would compile anew for values that divide by 16, and only one build is checked.
_UNSPECIALISED = ["nodes", "lanes", "threshold"]


def forward(
    source: Tensor, target: Tensor, attention: Tensor, neighbours: Neighbours, drop: plain.Drop
) -> tuple[Tensor, tuple[Tensor, ...]]:
    inputs = (source.contiguous(), target.contiguous(), attention.float().contiguous())
    out = source.new_empty(source.shape, dtype=torch.float32)
    log_total = out.new_empty(out.shape[:2])
    _launch(forward_kernel, (*inputs, out, log_total), neighbours, drop)
    return out.to(source.dtype), (*inputs, out, log_total)


def backward(
    gradient: Tensor, saved: tuple[Tensor, ...], neighbours: Neighbours, drop: plain.Drop
) -> tuple[Tensor, ...]:
    *inputs, out, log_total = saved
    gradient = gradient.float().contiguous()
    d_source, d_target, d_attention = (torch.empty_like(out) for _ in range(3))
    centre = (gradient * out).sum(dim=-1)
    tensors = (*inputs, log_total, centre, gradient, d_source, d_target, d_attention)
    _launch(backward_kernel, tensors, neighbours, drop)
    return d_source, d_target, d_attention.sum(dim=0)


def block_shape(channels: int) -> dict[str, int]:
    padded = triton.next_power_of_2(channels)
    lanes = min(max(_VALUES_PER_PROGRAM // padded, 1), 64)
    return {"CHANNELS": channels, "LANES": lanes, "PADDED": padded}


def _launch(
    kernel: Any, tensors: tuple[Tensor, ...], neighbours: Neighbours, drop: plain.Drop
) -> None:
    (nodes, lanes, channels), device = tensors[0].shape, tensors[0].device
    shape = block_shape(channels)
    with torch.cuda.device(device) if device.type == "cuda" else nullcontext():
        kernel[nodes, triton.cdiv(lanes, shape["LANES"])](
            *tensors, *neighbours, nodes, lanes, drop.seed, drop.threshold, drop.scale, **shape
        )


@triton.jit
def _block(
    lanes: tl.tensor, CHANNELS: tl.constexpr, LANES: tl.constexpr, PADDED: tl.constexpr
) -> tuple:
    """This program's lanes, and the offsets and mask of their channels within one node."""
    lane, channel = tl.program_id(1) * LANES + tl.arange(0, LANES), tl.arange(0, PADDED)
    inside = (lane < lanes)[:, None] & (channel < CHANNELS)[None, :]
    return lane, lane[:, None] * CHANNELS + channel[None, :], inside


@triton.jit
def _load(pointers: tl.tensor, inside: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask=inside, other=0.0).to(tl.float32)


@triton.jit
def _score(z: tl.tensor, attention: tl.tensor) -> tl.tensor:
    return tl.sum(attention * tl.where(z > 0, z, z * _SLOPE), axis=1)


@triton.jit
def _kept(counter: tl.tensor, seed: tl.tensor, threshold: tl.tensor, scale: tl.tensor) -> tl.tensor:
    x = counter.to(tl.uint32) * _HASH_0 + seed.to(tl.uint32)
    x = (x ^ (x >> 16)) * _HASH_1
    x = (x ^ (x >> 13)) * _HASH_2
    return tl.where((x >> 8).to(tl.int32) >= threshold, scale, 0.0)


@triton.jit
def _edge(
    z: tl.tensor,
    value: tl.tensor,
    attention: tl.tensor,
    d_out: tl.tensor,
    log_total: tl.tensor,
    centre: tl.tensor,
    kept: tl.tensor,
) -> tuple:
    """The weight as used, and the gradient before LeakyReLU, but for the factor `attention`."""
    weight = tl.exp(_score(z, attention) - log_total)
    d_score = weight * (kept * tl.sum(d_out * value, axis=1) - centre)
    return weight * kept, d_score[:, None] * tl.where(z > 0, 1.0, _SLOPE)


@triton.jit(do_not_specialize=_UNSPECIALISED)
def forward_kernel(
    source: tl.tensor,
    target: tl.tensor,
    attention: tl.tensor,
    out: tl.tensor,
    log_total: tl.tensor,
    starts: tl.tensor,
    members: tl.tensor,
    nodes: tl.tensor,
    lanes: tl.tensor,
    seed_at: tl.tensor,
    threshold: tl.tensor,
    scale: tl.tensor,
    CHANNELS: tl.constexpr,
    LANES: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    i, row = tl.program_id(0).to(tl.int64), lanes * CHANNELS
    seed = tl.load(seed_at)
    lane, offsets, inside = _block(lanes, CHANNELS, LANES, PADDED)
    a, own = _load(attention + offsets, inside), _load(target + i * row + offsets, inside)
    top, total = tl.full([LANES], float("-inf"), tl.float32), tl.zeros([LANES], tl.float32)
    summed = tl.zeros([LANES, PADDED], tl.float32)
    edge, end = tl.load(starts + i), tl.load(starts + i + 1)
    while edge < end:
        j = tl.load(members + edge)
        value = _load(source + j * row + offsets, inside)
        score = _score(value + own, a)
        # The running softmax: what was summed shrinks whenever the top score rises.
        higher = tl.maximum(top, score)
        shrink, weight = tl.exp(top - higher), tl.exp(score - higher)
        used = weight * _kept((i * nodes + j) * lanes + lane, seed, threshold, scale)
        summed = summed * shrink[:, None] + used[:, None] * value
        total = total * shrink + weight
        top = higher
        edge += 1
    tl.store(out + i * row + offsets, summed / total[:, None], mask=inside)
    tl.store(log_total + i * lanes + lane, top + tl.log(total), mask=lane < lanes)


@triton.jit(do_not_specialize=_UNSPECIALISED)
def backward_kernel(
    source: tl.tensor,
    target: tl.tensor,
    attention: tl.tensor,
    log_total: tl.tensor,
    centre: tl.tensor,
    d_out: tl.tensor,
    d_source: tl.tensor,
    d_target: tl.tensor,
    d_attention: tl.tensor,
    starts: tl.tensor,
    members: tl.tensor,
    nodes: tl.tensor,
    lanes: tl.tensor,
    seed_at: tl.tensor,
    threshold: tl.tensor,
    scale: tl.tensor,
    CHANNELS: tl.constexpr,
    LANES: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    i, row = tl.program_id(0).to(tl.int64), lanes * CHANNELS
    seed = tl.load(seed_at)
    lane, offsets, inside = _block(lanes, CHANNELS, LANES, PADDED)
    here, real, a = i * row + offsets, lane < lanes, _load(attention + offsets, inside)
    source_i, target_i = _load(source + here, inside), _load(target + here, inside)
    d_out_i = _load(d_out + here, inside)
    log_total_i = _load(log_total + i * lanes + lane, real)
    centre_i = _load(centre + i * lanes + lane, real)
    for_source = tl.zeros([LANES, PADDED], tl.float32)
    for_target = tl.zeros([LANES, PADDED], tl.float32)
    for_attention = tl.zeros([LANES, PADDED], tl.float32)
    edge, end = tl.load(starts + i), tl.load(starts + i + 1)
    while edge < end:
        j = tl.load(members + edge)
        there = j * row + offsets

        source_j = _load(source + there, inside)
        z = source_j + target_i
        kept = _kept((i * nodes + j) * lanes + lane, seed, threshold, scale)
        used, d_z = _edge(z, source_j, a, d_out_i, log_total_i, centre_i, kept)
        for_target += d_z * a
        for_attention += d_z * z

        d_out_j = _load(d_out + there, inside)
        z = source_i + _load(target + there, inside)
        kept = _kept((j * nodes + i) * lanes + lane, seed, threshold, scale)
        log_total_j = _load(log_total + j * lanes + lane, real)
        centre_j = _load(centre + j * lanes + lane, real)
        used, d_z = _edge(z, source_i, a, d_out_j, log_total_j, centre_j, kept)
        for_source += d_z * a + used[:, None] * d_out_j
        edge += 1
    tl.store(d_source + here, for_source, mask=inside)
    tl.store(d_target + here, for_target, mask=inside)
    tl.store(d_attention + here, for_attention, mask=inside)
