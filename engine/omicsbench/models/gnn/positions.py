"""Positional encodings: ten features per gene that depend on the graph alone, without weights."""

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsgraph.graphs.graph import normalise

FEATURES = 10


def laplacian(graph: SharedGraph) -> Tensor:
    """The normalised Laplacian's eigenvectors after the first; zeros where there are too few."""
    features = np.zeros((graph.nodes, FEATURES))
    if graph.adjacency.nnz:
        matrix = np.eye(graph.nodes) - normalise(graph.adjacency.sign()).toarray()
        vectors = linalg.eigh(matrix, subset_by_index=(1, min(FEATURES, graph.nodes - 1)))[1]
        # An eigenvector's sign is arbitrary, so its largest entry is made positive.
        largest = np.take_along_axis(vectors, np.abs(vectors).argmax(axis=0, keepdims=True), 0)
        features[:, : vectors.shape[1]] = vectors * np.sign(largest)
    return _on_device(features, graph)


def random_walk(graph: SharedGraph) -> Tensor:
    """The chance that a walk is back at its start after 1 to 10 steps."""
    # The symmetric form S has the walk's diagonals, and diag S^(a+b) sums the rows of S^a ∘ S^b.
    step, power, returns = normalise(graph.looped.sign()), np.eye(graph.nodes), []
    for _ in range(FEATURES // 2):
        previous, power = power, step @ power
        returns += [(previous * power).sum(axis=1), (power * power).sum(axis=1)]
    return _on_device(np.transpose(returns), graph)


def _on_device(features: np.ndarray, graph: SharedGraph) -> Tensor:
    return torch.tensor(features, dtype=torch.get_default_dtype(), device=graph.device)


ENCODINGS = {"laplacian": laplacian, "random_walk": random_walk}
