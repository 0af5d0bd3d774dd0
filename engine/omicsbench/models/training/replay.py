"""Replays a training step on a GPU as one CUDA graph, where it would launch a hundred kernels.

A step of a small network takes the GPU far less time than Python needs to launch it.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

Step = Callable[[Tensor, Tensor], Tensor]  # from a batch's values and labels to its loss


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    x: Tensor
    labels: Tensor
    loss: Tensor


class Replay:
    """Holds a recording of one step for each size of batch.

    The step must take all that varies from tensors on the GPU, and never wait for the host.
    """

    def __init__(self) -> None:
        self._recordings: dict[int, _Recording] = {}
        self._has_run = False
        self._memory_pool = torch.cuda.graph_pool_handle()

    def run(self, step: Step, x: Tensor, labels: Tensor) -> Tensor:
        if not self._has_run:
            # The first step compiles kernels and makes the optimiser's state, which happen once.
            self._has_run = True
            with _beside_the_default_stream(x.device):
                return step(x, labels)
        batch_size = len(x)
        if batch_size not in self._recordings:
            self._recordings[batch_size] = self._record(step, x.clone(), labels.clone())
        recording = self._recordings[batch_size]
        recording.x.copy_(x)
        recording.labels.copy_(labels)
        recording.graph.replay()
        return recording.loss.clone()

    def _record(self, step: Step, x: Tensor, labels: Tensor) -> _Recording:
        torch.cuda.empty_cache()  # A recording cannot use the memory that the first step freed.
        graph = torch.cuda.CUDAGraph()
        with _beside_the_default_stream(x.device), _without_garbage_collection():
            graph.capture_begin(self._memory_pool)
            try:
                loss = step(x, labels)
            finally:
                graph.capture_end()
        return _Recording(graph, x, labels, loss)


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One for the process, since cuBLAS keeps a workspace for each stream that it has met."""
    return torch.cuda.Stream(device)


@contextmanager
def _beside_the_default_stream(device: torch.device) -> Iterator[None]:
    """CUDA cannot record the default stream."""
    side = _side_stream(device)
    default = torch.cuda.current_stream(device)
    side.wait_stream(default)
    with torch.cuda.stream(side):
        yield
    default.wait_stream(side)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Freeing an earlier trial's recording would spoil the one that is being made."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
