"""The attention's kernels for CPUs, in numba.

Lanes go 16 at a time, as [blocks, nodes, channels, 16], so that one block's values stay in cache
and every operation is one vector instruction. An edge carries a message from node j to node i, and
`d_x` is the loss's gradient with respect to `x`.
"""

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from omicsbench.models.gnn.attention.plain import SLOPE, Drop
from omicsbench.models.gnn.attention.vectors import (
    WIDTH,
    exp,
    full,
    if_greater,
    if_kept,
    load,
    store,
)
from omicsbench.models.gnn.shared_graph import Neighbours

Array = np.ndarray


def forward(
    source: Tensor, target: Tensor, attention: Tensor, neighbours: Neighbours, drop: Drop
) -> tuple[Tensor, tuple[Tensor, ...]]:
    lanes = source.shape[1]
    dtype = source.dtype
    source = _to_blocks(source)
    target = _to_blocks(target)
    attention = _to_blocks(attention[None])
    blocks, nodes, _, _ = source.shape
    out = torch.zeros_like(source)
    max_scores, totals = out.new_empty(2, blocks, nodes, WIDTH)

    tensors = (source, target, attention, out, max_scores, totals)
    _each_block(_forward, tensors, neighbours, lanes, drop)

    result = _from_blocks(out, lanes).to(dtype)
    log_total = max_scores + totals.log()
    return result, (source, target, attention, out, log_total)


def backward(
    gradient: Tensor, saved: tuple[Tensor, ...], neighbours: Neighbours, drop: Drop
) -> tuple[Tensor, ...]:
    lanes = gradient.shape[1]
    source, target, attention, out, log_total = saved
    d_source = torch.zeros_like(source)
    d_target = torch.zeros_like(target)
    d_attention = torch.zeros_like(attention)
    d_out = _to_blocks(gradient)

    tensors = (source, target, attention, out, log_total, d_out, d_source, d_target, d_attention)
    _each_block(_backward, tensors, neighbours, lanes, drop)
    del tensors, d_out  # to make room for the copies below

    return (
        _from_blocks(d_source, lanes),
        _from_blocks(d_target, lanes),
        _from_blocks(d_attention, lanes)[0],
    )


def _to_blocks(x: Tensor) -> Tensor:
    """From [nodes, lanes, channels] to [blocks, nodes, channels, WIDTH], padded with zeros."""
    x = x.detach().to(torch.promote_types(x.dtype, torch.float32))
    missing_lanes = -x.shape[1] % WIDTH
    if missing_lanes:
        x = functional.pad(x, (0, 0, 0, missing_lanes))
    return x.unflatten(1, (-1, WIDTH)).permute(1, 0, 3, 2).contiguous()


def _from_blocks(x: Tensor, lanes: int) -> Tensor:
    return x.permute(1, 0, 3, 2).flatten(1, 2)[:, :lanes].contiguous()


def _each_block(
    kernel: numba.core.dispatcher.Dispatcher,
    tensors: tuple[Tensor, ...],
    neighbours: Neighbours,
    lanes: int,
    drop: Drop,
) -> None:
    """`tensors` are the kernel's first arguments, and it gets one block of each at a time."""
    starts = neighbours.starts.numpy()
    members = neighbours.members.numpy()
    seed = int(drop.seed.numpy())
    arrays = [tensor.detach().numpy() for tensor in tensors]
    for block, block_arrays in enumerate(zip(*arrays, strict=True)):
        first_lane = block * WIDTH
        kernel(*block_arrays, starts, members, first_lane, lanes, seed, drop.threshold, drop.scale)


@numba.njit(cache=True, nogil=True)
def _forward(
    source: Array,
    target: Array,
    attention: Array,
    out: Array,
    max_scores: Array,
    totals: Array,
    starts: Array,
    members: Array,
    first_lane: int,
    lanes: int,
    seed: int,
    threshold: int,
    scale: float,
) -> None:
    nodes, channels, _ = source.shape
    max_degree = np.diff(starts).max()
    per_edge = np.empty((max_degree, WIDTH), source.dtype)  # a node's scores, and then its weights
    zero = full(source, 0)
    slope = full(source, SLOPE)
    dropout_scale = full(source, scale)
    for i in range(nodes):
        first_edge = starts[i]
        degree = starts[i + 1] - starts[i]

        max_score = full(source, -np.inf)
        for edge in range(degree):
            j = members[first_edge + edge]
            score = zero
            for c in range(channels):
                z = load(source, j * channels + c) + load(target, i * channels + c)
                score += load(attention, c) * if_greater(z, zero, z, z * slope)
            store(per_edge, edge, score)
            max_score = if_greater(score, max_score, score, max_score)

        total = zero
        for edge in range(degree):
            weight = exp(load(per_edge, edge) - max_score)
            total += weight
            j = members[first_edge + edge]
            counter = (i * nodes + j) * lanes + first_lane
            store(per_edge, edge, if_kept(counter, seed, threshold, weight))
        store(max_scores, i, max_score)
        store(totals, i, total)

        for edge in range(degree):
            j = members[first_edge + edge]
            weight = load(per_edge, edge) * (dropout_scale / total)
            for c in range(channels):
                row_i = i * channels + c
                row_j = j * channels + c
                store(out, row_i, load(out, row_i) + weight * load(source, row_j))


@numba.njit(cache=True, nogil=True)
def _backward(
    source: Array,
    target: Array,
    attention: Array,
    out: Array,
    log_total: Array,
    d_out: Array,
    d_source: Array,
    d_target: Array,
    d_attention: Array,
    starts: Array,
    members: Array,
    first_lane: int,
    lanes: int,
    seed: int,
    threshold: int,
    scale: float,
) -> None:
    nodes, channels, _ = source.shape
    # Summed per node first, which keeps float32 accurate over a hundred thousand edges.
    d_attention_i = np.zeros((channels, WIDTH), source.dtype)
    zero = full(source, 0)
    slope = full(source, SLOPE)
    dropout_scale = full(source, scale)
    for i in range(nodes):
        # The weighted mean of the weights' gradients, which the softmax subtracts from each.
        centre = zero
        for c in range(channels):
            centre += load(d_out, i * channels + c) * load(out, i * channels + c)

        for edge in range(starts[i], starts[i + 1]):
            j = members[edge]
            score = zero
            d_weight = zero
            for c in range(channels):
                value = load(source, j * channels + c)
                z = value + load(target, i * channels + c)
                score += load(attention, c) * if_greater(z, zero, z, z * slope)
                d_weight += load(d_out, i * channels + c) * value
            weight = exp(score - load(log_total, i))
            counter = (i * nodes + j) * lanes + first_lane
            kept_weight = if_kept(counter, seed, threshold, weight * dropout_scale)
            d_score = kept_weight * d_weight - weight * centre
            d_leaked = d_score * slope
            for c in range(channels):
                row_i = i * channels + c
                row_j = j * channels + c
                z = load(source, row_j) + load(target, row_i)
                d_rectified = if_greater(z, zero, d_score, d_leaked)
                d_z = d_rectified * load(attention, c)
                store(d_attention_i, c, load(d_attention_i, c) + d_rectified * z)
                store(d_target, row_i, load(d_target, row_i) + d_z)
                d_source_j = load(d_source, row_j) + d_z
                store(d_source, row_j, d_source_j + kept_weight * load(d_out, row_i))

        for c in range(channels):
            store(d_attention, c, load(d_attention, c) + load(d_attention_i, c))
            store(d_attention_i, c, zero)
