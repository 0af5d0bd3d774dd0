"""The one graph that all patients of a trial share, and what is derived from it alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from omicsbench.core.flags import Flag
from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.isolation import is_isolated
from omicsgraph.graphs.graph import Graph, normalise

T = TypeVar("T")

# Results of `once` that a graph keeps. A function that is made anew in each step would pile up.
_MOST_DERIVED = 16
_GRAPHS_KEPT = 4  # by a process, so that its later trials on them derive nothing again


class Neighbours(NamedTuple):
    """CSR lists of each node's neighbours, itself included."""

    starts: Tensor  # int64 [nodes + 1]
    members: Tensor  # int64


class SharedGraph:
    """The graph that a network's `forward` is given. Every node gets a self-loop.

    Whatever is derived from it is computed on first use, and kept on its device.

    Parameters
    ----------
    nodes
        The number of genes.
    edge_index
        [2, edges], with each undirected edge once.
    weight
        Of each edge; by default 1.
    device
        Where its tensors go.

    Attributes
    ----------
    adjacency
        A, as a SciPy array: symmetric, weighted, and without self-loops.
    looped
        A + I.

    Examples
    --------
    >>> graph = SharedGraph(2, np.array([[0], [1]]))
    >>> graph.looped.toarray().tolist()
    [[1.0, 1.0], [1.0, 1.0]]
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
        self.nodes = nodes
        self.device = torch.device(device)
        self.adjacency = one_way + one_way.T
        self.looped = (self.adjacency + sparse.eye_array(nodes)).tocsr()
        self.flags: set[Flag] = set()  # for the trial that is using this graph
        self._derived: dict[Callable[..., Any], Any] = {}

    def once(self, derive: Callable[["SharedGraph"], T]) -> T:
        """Compute something from the graph on the first call, and remember it.

        Parameters
        ----------
        derive
            A function of the graph. It is the key too, so define it outside `forward`.

        Returns
        -------
        object
            `derive(graph)`.

        Examples
        --------
        >>> graph = SharedGraph(2, np.array([[0], [1]]))
        >>> def degrees(graph):
        ...     return torch.tensor(graph.adjacency.sum(axis=1))
        >>> graph.once(degrees) is graph.once(degrees)
        True
        """
        if derive not in self._derived:
            if len(self._derived) >= _MOST_DERIVED:
                oldest = next(iter(self._derived))
                del self._derived[oldest]
            with torch.autocast(self.device.type, enabled=False):
                self._derived[derive] = derive(self)
        return self._derived[derive]

    def aggregation(self, matrix: sparse.sparray) -> Aggregation:
        """Make a differentiable product with a fixed matrix.

        Parameters
        ----------
        matrix
            Any SciPy sparse [rows, genes] matrix.

        Returns
        -------
        Aggregation
            A callable from [genes, ...] tensors to [rows, ...].

        Examples
        --------
        >>> graph = SharedGraph(2, np.array([[0], [1]]))
        >>> graph.aggregation(graph.adjacency)(torch.tensor([[1.0], [3.0]])).tolist()
        [[3.0], [1.0]]
        """
        return Aggregation(matrix, self.device)

    @cached_property
    def normalised(self) -> Aggregation:
        """The aggregation by D^-1/2 (A + I) D^-1/2, where D holds the degrees of A + I.

        Returns
        -------
        Aggregation
            A callable on [genes, ...] tensors.

        Examples
        --------
        >>> graph = SharedGraph(2, np.array([[0], [1]]))
        >>> graph.normalised(torch.tensor([[1.0], [3.0]])).tolist()
        [[2.0], [2.0]]
        """
        return self.aggregation(normalise(self.looped))

    @cached_property
    def neighbours(self) -> Neighbours:
        starts = torch.tensor(self.looped.indptr, dtype=torch.int64, device=self.device)
        members = torch.tensor(self.looped.indices, dtype=torch.int64, device=self.device)
        return Neighbours(starts, members)


_recently_used: dict[str, SharedGraph] = {}


def shared_graph(graph: Graph, device: str) -> SharedGraph:
    """The last few are kept, with all that was derived from them, for our models on the CPU."""
    if device != "cpu" or is_isolated.get():
        return _new_graph(graph, device)
    # Taken out and put back, so that the dict is in the order of use.
    shared = _recently_used.pop(graph.content_hash, None)
    if shared is None:
        shared = _new_graph(graph, device)
    _recently_used[graph.content_hash] = shared
    if len(_recently_used) > _GRAPHS_KEPT:
        oldest = next(iter(_recently_used))
        del _recently_used[oldest]
    return shared


def _new_graph(graph: Graph, device: str) -> SharedGraph:
    # Relative to the strongest edge, which then counts as much as a self-loop in any unit.
    weight = graph.weight / graph.weight.max() if graph.edge_count else None
    return SharedGraph(len(graph.node), graph.edge_index, weight, device=device)
