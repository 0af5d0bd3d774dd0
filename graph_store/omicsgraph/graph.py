"""An undirected gene graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from omicsgraph.hashing import content_id


@dataclass(frozen=True, eq=False)
class Graph:
    """Each edge stands once, as `source < target`, in sorted order. There are no self-loops."""

    node: tuple[str, ...]
    edge_index: np.ndarray  # int32 [2, edges], positions in `node`
    weight: np.ndarray  # float32 [edges]
    attrs: dict[str, Any] = field(default_factory=dict)  # JSON facts, such as WGCNA's `power`

    @classmethod
    def from_pairs(
        cls,
        node: Sequence[str],
        source: np.ndarray,
        target: np.ndarray,
        weight: np.ndarray | None = None,
        **attrs: Any,
    ) -> "Graph":
        """Build from pairs in any order. Self-loops go; a repeated pair keeps its top weight."""
        weight = np.ones(len(source), np.float32) if weight is None else weight.astype(np.float32)
        distinct = source != target
        keys, weight = pair_keys(source, target, len(node))[distinct], weight[distinct]
        order = np.lexsort((-weight, keys))
        order = order[np.diff(keys[order], prepend=-1) != 0]
        edge_index = np.array(np.divmod(keys[order], len(node)), dtype=np.int32)
        return cls(tuple(node), edge_index, weight[order], attrs)

    @property
    def edge_count(self) -> int:
        return self.edge_index.shape[1]

    @cached_property
    def content_hash(self) -> str:
        return content_id(self.node, self.edge_index, self.weight)

    def degrees(self) -> np.ndarray:
        return np.bincount(self.edge_index.ravel(), minlength=len(self.node))

    def subgraph(self, genes: Sequence[str]) -> "Graph":
        """The edges among `genes`, in that node order. A gene this graph lacks is isolated."""
        wanted = {gene: position for position, gene in enumerate(genes)}
        ends = np.array([wanted.get(gene, -1) for gene in self.node], np.int32)[self.edge_index]
        inside = (ends >= 0).all(axis=0)
        return Graph.from_pairs(genes, ends[0, inside], ends[1, inside], self.weight[inside])

    def statistics(self) -> dict[str, float]:
        nodes, degrees = len(self.node), self.degrees()
        upper = sparse.csr_array((self.weight, tuple(self.edge_index)), shape=(nodes, nodes))
        components, membership = connected_components(upper, directed=False)
        return {
            "nodes": nodes,
            "edges": self.edge_count,
            "density": self.edge_count / max(pair_count(nodes), 1),
            "degree_mean": float(degrees.mean()),
            "degree_sd": float(degrees.std()),
            "isolated": int((degrees == 0).sum()),
            "components": int(components),
            "largest_component_share": float(np.bincount(membership).max() / nodes),
        }


def pair_count(nodes: int) -> int:
    return nodes * (nodes - 1) // 2


def pair_keys(source: np.ndarray, target: np.ndarray, nodes: int) -> np.ndarray:
    """One integer per unordered pair, which sorts as the pairs do."""
    return np.minimum(source, target).astype(np.int64) * nodes + np.maximum(source, target)
