"""The one graph that all patients of a trial share, and what is derived from it alone."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse

from omicsbench.models.aggregation import Aggregation


class SharedGraph:
    """`edge_index` [2, edges] lists each undirected edge once, without self-loops."""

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
        self.adjacency = one_way + one_way.T
        self.device = torch.device(device)

    @cached_property
    def normalised(self) -> Aggregation:
        """D^-1/2 (A + I) D^-1/2, where D holds the degrees of A + I."""
        looped = self.adjacency + sparse.eye_array(self.adjacency.shape[0])
        scale = sparse.diags_array(looped.sum(axis=1) ** -0.5)
        return Aggregation((scale @ looped @ scale).tocsr(), self.device)
