"""The attention's kernels for CPUs, in numba.

Lanes go 16 at a time, as [blocks, nodes, channels, 16], so that one block's values stay in cache
and every operation is one vector instruction.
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
    inputs = [_to_blocks(one) for one in (source, target, attention[None])]
    out = torch.zeros_like(inputs[0])
    top, total = out.new_empty(2, *out.shape[:2], WIDTH)
    _each_block(_forward, (*inputs, out, top, total), neighbours, lanes, drop)
    return _from_blocks(out, lanes).to(source.dtype), (*inputs, out, top + total.log())


def backward(
    gradient: Tensor, saved: tuple[Tensor, ...], neighbours: Neighbours, drop: Drop
) -> tuple[Tensor, ...]:
    lanes, gradients = gradient.shape[1], [torch.zeros_like(one) for one in saved[:3]]
    _each_block(_backward, (*saved, _to_blocks(gradient), *gradients), neighbours, lanes, drop)
    source, target, attention = (_from_blocks(one, lanes) for one in gradients)
    return source, target, attention[0]


def _to_blocks(x: Tensor) -> Tensor:
    x = x.detach().to(torch.promote_types(x.dtype, torch.float32))
    padded = functional.pad(x, (0, 0, 0, -x.shape[1] % WIDTH)) if x.shape[1] % WIDTH else x
    return padded.unflatten(1, (-1, WIDTH)).permute(1, 0, 3, 2).contiguous()


def _from_blocks(x: Tensor, lanes: int) -> Tensor:
    return x.permute(1, 0, 3, 2).flatten(1, 2)[:, :lanes].contiguous()


def _each_block(
    kernel: numba.core.dispatcher.Dispatcher,
    tensors: tuple[Tensor, ...],
    neighbours: Neighbours,
    lanes: int,
    drop: Drop,
) -> None:
    graph, seed = [one.numpy() for one in neighbours], int(drop.seed.numpy())
    for block, arrays in enumerate(zip(*(one.detach().numpy() for one in tensors), strict=True)):
        kernel(*arrays, *graph, block * WIDTH, lanes, seed, drop.threshold, drop.scale)


@numba.njit(cache=True, nogil=True)
def _forward(
    source: Array,
    target: Array,
    attention: Array,
    out: Array,
    top: Array,
    total: Array,
    starts: Array,
    members: Array,
    first_lane: int,
    lanes: int,
    seed: int,
    threshold: int,
    scale: float,
) -> None:
    nodes, channels, _ = source.shape
    scores = np.empty((np.diff(starts).max(), WIDTH), source.dtype)
    zero, slope, kept = full(source, 0), full(source, SLOPE), full(source, scale)
    for i in range(nodes):
        first, count = starts[i], starts[i + 1] - starts[i]
        highest = full(source, -np.inf)
        for edge in range(count):
            j, score = members[first + edge], zero
            for c in range(channels):
                z = load(source, j * channels + c) + load(target, i * channels + c)
                score += load(attention, c) * if_greater(z, zero, z, z * slope)
            store(scores, edge, score)
            highest = if_greater(score, highest, score, highest)

        summed = zero
        for edge in range(count):
            weight = exp(load(scores, edge) - highest)
            summed += weight
            counter = (i * nodes + members[first + edge]) * lanes + first_lane
            store(scores, edge, if_kept(counter, seed, threshold, weight))
        store(top, i, highest)
        store(total, i, summed)

        for edge in range(count):
            j, weight = members[first + edge], load(scores, edge) * (kept / summed)
            for c in range(channels):
                here = i * channels + c
                store(out, here, load(out, here) + weight * load(source, j * channels + c))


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
    d_here = np.zeros((channels, WIDTH), source.dtype)
    zero, slope, kept = full(source, 0), full(source, SLOPE), full(source, scale)
    for i in range(nodes):
        # The weighted mean of the weights' gradients, which the softmax subtracts from each.
        centre = zero
        for c in range(channels):
            centre += load(d_out, i * channels + c) * load(out, i * channels + c)

        for edge in range(starts[i], starts[i + 1]):
            j, score, d_weight = members[edge], zero, zero
            for c in range(channels):
                value = load(source, j * channels + c)
                z = value + load(target, i * channels + c)
                score += load(attention, c) * if_greater(z, zero, z, z * slope)
                d_weight += load(d_out, i * channels + c) * value
            weight = exp(score - load(log_total, i))
            used = if_kept((i * nodes + j) * lanes + first_lane, seed, threshold, weight * kept)
            d_score = used * d_weight - weight * centre
            d_leaked = d_score * slope
            for c in range(channels):
                here, there = i * channels + c, j * channels + c
                z = load(source, there) + load(target, here)
                d_rectified = if_greater(z, zero, d_score, d_leaked)
                d_z = d_rectified * load(attention, c)
                store(d_here, c, load(d_here, c) + d_rectified * z)
                store(d_target, here, load(d_target, here) + d_z)
                store(d_source, there, load(d_source, there) + d_z + used * load(d_out, here))

        for c in range(channels):
            store(d_attention, c, load(d_attention, c) + load(d_here, c))
            store(d_here, c, zero)
