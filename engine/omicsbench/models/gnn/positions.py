"""Positional encodings: ten features per gene that depend on the graph alone, without weights."""

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsgraph.graphs.graph import normalise

FEATURES = 10  # per gene: eigenvectors, or steps of the walk


def laplacian(graph: SharedGraph) -> Tensor:
    """The normalised Laplacian's eigenvectors after the first; zeros where there are too few."""
    features = np.zeros((graph.nodes, FEATURES))
    if graph.adjacency.nnz:
        matrix = np.eye(graph.nodes) - normalise(graph.adjacency.sign()).toarray()
        count = min(FEATURES, graph.nodes - 1)
        _, vectors = linalg.eigh(matrix, subset_by_index=(1, count))
        # An eigenvector's sign is arbitrary, so its largest entry is made positive.
        largest_at = np.abs(vectors).argmax(axis=0, keepdims=True)
        largest = np.take_along_axis(vectors, largest_at, axis=0)
        features[:, :count] = vectors * np.sign(largest)
    return _on_device(features, graph)


def random_walk(graph: SharedGraph) -> Tensor:
    """The chance that a walk is back at its start after 1 to 10 steps."""
    # The symmetric form S has the walk's diagonals, and diag S^(a+b) sums the rows of S^a ∘ S^b.
    step = normalise(graph.looped.sign())
    power = np.eye(graph.nodes)
    return_chances = []
    for _ in range(FEATURES // 2):
        previous = power
        power = step @ previous
        return_chances.append((previous * power).sum(axis=1))
        return_chances.append((power * power).sum(axis=1))
    return _on_device(np.transpose(return_chances), graph)


def _on_device(features: np.ndarray, graph: SharedGraph) -> Tensor:
    return torch.tensor(features, dtype=torch.get_default_dtype(), device=graph.device)


ENCODINGS = {"laplacian": laplacian, "random_walk": random_walk}
