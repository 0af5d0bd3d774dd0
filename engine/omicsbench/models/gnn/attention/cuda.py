"""The attention's kernels for GPUs, in Triton. A program owns one node and a block of lanes.

The graph is symmetric, so in the backward pass a node walks its neighbours once and takes both
directions of each edge. It then writes only its own rows, and no sum depends on timing.
The program's node is i, a neighbour is j, and `d_x` is the loss's gradient with respect to `x`.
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
_HASH_0 = tl.constexpr(plain.HASH[0])
_HASH_1 = tl.constexpr(plain.HASH[1])
_HASH_2 = tl.constexpr(plain.HASH[2])
_SHIFT_1 = tl.constexpr(plain.HASH_SHIFTS[0])
_SHIFT_2 = tl.constexpr(plain.HASH_SHIFTS[1])
_UNUSED_BITS = tl.constexpr(plain.UNUSED_BITS)

_VALUES_PER_PROGRAM = 512  # a block's lanes times their padded channels
_MAX_LANES_PER_PROGRAM = 64  # however few the channels
# Triton would compile anew for values that divide by 16, and only one build is checked.
_UNSPECIALISED = ["nodes", "lanes", "threshold"]


def forward(
    source: Tensor, target: Tensor, attention: Tensor, neighbours: Neighbours, drop: plain.Drop
) -> tuple[Tensor, tuple[Tensor, ...]]:
    source = source.contiguous()
    target = target.contiguous()
    attention = attention.float().contiguous()
    out = source.new_empty(source.shape, dtype=torch.float32)
    log_total = out.new_empty(out.shape[:2])
    tensors = (source, target, attention, out, log_total)
    _launch(forward_kernel, tensors, neighbours, drop)
    return out.to(source.dtype), tensors


def backward(
    gradient: Tensor, saved: tuple[Tensor, ...], neighbours: Neighbours, drop: plain.Drop
) -> tuple[Tensor, ...]:
    source, target, attention, out, log_total = saved
    d_out = gradient.float().contiguous()
    d_source = torch.empty_like(out)
    d_target = torch.empty_like(out)
    d_attention = torch.empty_like(out)  # each node's part of it
    # The weighted mean of the weights' gradients, which the softmax subtracts from each.
    centre = (d_out * out).sum(dim=-1)
    tensors = (source, target, attention, log_total, centre, d_out, d_source, d_target, d_attention)
    _launch(backward_kernel, tensors, neighbours, drop)
    return d_source, d_target, d_attention.sum(dim=0)


def block_shape(channels: int) -> dict[str, int]:
    padded = triton.next_power_of_2(channels)
    lanes_that_fit = max(_VALUES_PER_PROGRAM // padded, 1)
    lanes = min(lanes_that_fit, _MAX_LANES_PER_PROGRAM)
    return {"CHANNELS": channels, "LANES": lanes, "PADDED": padded}


def _launch(
    kernel: Any, tensors: tuple[Tensor, ...], neighbours: Neighbours, drop: plain.Drop
) -> None:
    """`tensors` are the kernel's first arguments, from `source` on."""
    source = tensors[0]
    nodes, lanes, channels = source.shape
    shape = block_shape(channels)
    blocks = triton.cdiv(lanes, shape["LANES"])
    # Triton's interpreter runs the kernels on a CPU.
    on_device = torch.cuda.device(source.device) if source.is_cuda else nullcontext()
    with on_device:
        kernel[nodes, blocks](
            *tensors,
            neighbours.starts,
            neighbours.members,
            nodes,
            lanes,
            drop.seed,
            drop.threshold,
            drop.scale,
            **shape,
        )


@triton.jit
def _block(
    lanes: tl.tensor, CHANNELS: tl.constexpr, LANES: tl.constexpr, PADDED: tl.constexpr
) -> tuple:
    """This program's lanes, and the offsets and mask of their channels within one node."""
    lane = tl.program_id(1) * LANES + tl.arange(0, LANES)
    channel = tl.arange(0, PADDED)
    inside = (lane < lanes)[:, None] & (channel < CHANNELS)[None, :]
    offsets = lane[:, None] * CHANNELS + channel[None, :]
    return lane, offsets, inside


@triton.jit
def _load(pointers: tl.tensor, inside: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask=inside, other=0.0).to(tl.float32)


@triton.jit
def _score(z: tl.tensor, attention: tl.tensor) -> tl.tensor:
    return tl.sum(attention * tl.where(z > 0, z, z * _SLOPE), axis=1)


@triton.jit
def _dropout_factor(
    counter: tl.tensor, seed: tl.tensor, threshold: tl.tensor, scale: tl.tensor
) -> tl.tensor:
    """`scale` for a weight that is kept, and 0 for one that is dropped."""
    hashed = counter.to(tl.uint32) * _HASH_0 + seed.to(tl.uint32)
    hashed = (hashed ^ (hashed >> _SHIFT_1)) * _HASH_1
    hashed = (hashed ^ (hashed >> _SHIFT_2)) * _HASH_2
    is_kept = (hashed >> _UNUSED_BITS).to(tl.int32) >= threshold
    return tl.where(is_kept, scale, 0.0)


@triton.jit
def _edge(
    z: tl.tensor,
    value: tl.tensor,
    attention: tl.tensor,
    d_out: tl.tensor,
    log_total: tl.tensor,
    centre: tl.tensor,
    dropout_factor: tl.tensor,
) -> tuple:
    """The weight after dropout, and the gradient of `z` but for the factor `attention`."""
    weight = tl.exp(_score(z, attention) - log_total)
    d_weight = dropout_factor * tl.sum(d_out * value, axis=1)
    d_score = weight * (d_weight - centre)
    kept_weight = weight * dropout_factor
    d_rectified = d_score[:, None] * tl.where(z > 0, 1.0, _SLOPE)
    return kept_weight, d_rectified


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
    i = tl.program_id(0).to(tl.int64)
    node_stride = lanes * CHANNELS
    seed = tl.load(seed_at)
    lane, offsets, inside = _block(lanes, CHANNELS, LANES, PADDED)
    attention_block = _load(attention + offsets, inside)
    target_i = _load(target + i * node_stride + offsets, inside)
    max_score = tl.full([LANES], float("-inf"), tl.float32)
    total = tl.zeros([LANES], tl.float32)
    weighted_sum = tl.zeros([LANES, PADDED], tl.float32)

    edge = tl.load(starts + i)
    end = tl.load(starts + i + 1)
    while edge < end:
        j = tl.load(members + edge)
        source_j = _load(source + j * node_stride + offsets, inside)
        score = _score(source_j + target_i, attention_block)
        # The running softmax: what was summed shrinks whenever the top score rises.
        new_max_score = tl.maximum(max_score, score)
        shrink = tl.exp(max_score - new_max_score)
        weight = tl.exp(score - new_max_score)
        counter = (i * nodes + j) * lanes + lane
        kept_weight = weight * _dropout_factor(counter, seed, threshold, scale)
        weighted_sum = weighted_sum * shrink[:, None] + kept_weight[:, None] * source_j
        total = total * shrink + weight
        max_score = new_max_score
        edge += 1

    tl.store(out + i * node_stride + offsets, weighted_sum / total[:, None], mask=inside)
    tl.store(log_total + i * lanes + lane, max_score + tl.log(total), mask=lane < lanes)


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
    i = tl.program_id(0).to(tl.int64)
    node_stride = lanes * CHANNELS
    seed = tl.load(seed_at)
    lane, offsets, inside = _block(lanes, CHANNELS, LANES, PADDED)
    offsets_i = i * node_stride + offsets
    lane_inside = lane < lanes
    attention_block = _load(attention + offsets, inside)
    source_i = _load(source + offsets_i, inside)
    target_i = _load(target + offsets_i, inside)
    d_out_i = _load(d_out + offsets_i, inside)
    log_total_i = _load(log_total + i * lanes + lane, lane_inside)
    centre_i = _load(centre + i * lanes + lane, lane_inside)
    d_source_i = tl.zeros([LANES, PADDED], tl.float32)
    d_target_i = tl.zeros([LANES, PADDED], tl.float32)
    d_attention_i = tl.zeros([LANES, PADDED], tl.float32)

    edge = tl.load(starts + i)
    end = tl.load(starts + i + 1)
    while edge < end:
        j = tl.load(members + edge)
        offsets_j = j * node_stride + offsets

        # The message from j to i.
        source_j = _load(source + offsets_j, inside)
        z = source_j + target_i
        factor = _dropout_factor((i * nodes + j) * lanes + lane, seed, threshold, scale)
        kept_weight, d_rectified = _edge(
            z, source_j, attention_block, d_out_i, log_total_i, centre_i, factor
        )
        d_target_i += d_rectified * attention_block
        d_attention_i += d_rectified * z

        # The message from i to j.
        d_out_j = _load(d_out + offsets_j, inside)
        z = source_i + _load(target + offsets_j, inside)
        factor = _dropout_factor((j * nodes + i) * lanes + lane, seed, threshold, scale)
        log_total_j = _load(log_total + j * lanes + lane, lane_inside)
        centre_j = _load(centre + j * lanes + lane, lane_inside)
        kept_weight, d_rectified = _edge(
            z, source_i, attention_block, d_out_j, log_total_j, centre_j, factor
        )
        d_source_i += d_rectified * attention_block + kept_weight[:, None] * d_out_j
        edge += 1

    tl.store(d_source + offsets_i, d_source_i, mask=inside)
    tl.store(d_target + offsets_i, d_target_i, mask=inside)
    tl.store(d_attention + offsets_i, d_attention_i, mask=inside)
