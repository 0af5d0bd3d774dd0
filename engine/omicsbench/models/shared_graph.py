"""The one graph that all patients of a trial share, and what is derived from it alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from omicsbench.models.aggregation import Aggregation

T = TypeVar("T")

_MOST_DERIVED = 16


class Neighbours(NamedTuple):
    """CSR lists of each node's neighbours, itself included."""

    starts: Tensor  # int64 [nodes + 1]
    members: Tensor  # int64


class SharedGraph:
    """`edge_index` [2, edges] lists each undirected edge once. Every node gets a self-loop.

    Whatever is derived from the graph is computed on first use, and kept on its device.
    """

    def __init__(
        self,
        nodes: int,
        edge_index: np.ndarray,
        weight: np.ndarray | None = None,
        *,
        device: torch.device | str = "cpu",
    ) -> None:
        weight = np.ones(edge_index.shape[1]) if weight is None else weight.astype(np.float64)
        one_way = sparse.csr_array((weight, tuple(edge_index)), shape=(nodes, nodes))
        self.nodes, self.device = nodes, torch.device(device)
        self.adjacency = one_way + one_way.T  # A: symmetric, weighted, without self-loops
        self.looped = (self.adjacency + sparse.eye_array(nodes)).tocsr()  # A + I
        self.flags: set[str] = set()  # for the trial that is using this graph
        self._derived: dict[Callable[..., Any], Any] = {}

    def once(self, derive: Callable[["SharedGraph"], T]) -> T:
        """`derive(self)`, remembered under that function."""
        if derive not in self._derived:
            if (
                len(self._derived) >= _MOST_DERIVED
            ):  # a function made anew in each step would pile up
                del self._derived[next(iter(self._derived))]
            with torch.autocast(self.device.type, enabled=False):
                self._derived[derive] = derive(self)
        return self._derived[derive]

    def aggregation(self, matrix: sparse.sparray) -> Aggregation:
        return Aggregation(matrix, self.device)

    @cached_property
    def normalised(self) -> Aggregation:
        """D^-1/2 (A + I) D^-1/2, where D holds the degrees of A + I."""
        return self.aggregation(normalise(self.looped))

    @cached_property
    def neighbours(self) -> Neighbours:
        lists = (self.looped.indptr, self.looped.indices)
        return Neighbours(
            *(torch.tensor(one, dtype=torch.int64, device=self.device) for one in lists)
        )


def normalise(matrix: sparse.sparray) -> sparse.csr_array:
    """D^-1/2 M D^-1/2. An empty row stays empty."""
    degrees = matrix.sum(axis=1)
    scale = sparse.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
    return (scale @ matrix @ scale).tocsr()
