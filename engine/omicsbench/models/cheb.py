"""PyG's `ChebConv` with K = 2 (Defferrard et al. 2016): h' = h V - D^-1/2 A D^-1/2 h W + b."""

from functools import partial

from omicsbench.models.aggregation import Aggregation
from omicsbench.models.shared_graph import SharedGraph, normalise
from omicsbench.models.stack import LinearLayer, Stack


def scaled_laplacian(graph: SharedGraph) -> Aggregation:
    """2 L / λ - I, with PyG's default λ = 2 for the largest eigenvalue."""
    return graph.aggregation(-normalise(graph.adjacency))


Cheb = partial(Stack, partial(LinearLayer, scaled_laplacian, own=True, glorot=True))
