"""An undirected gene graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from omicsbase.hashing import content_id
from omicsgraph.graphs.genes import GeneFinder

if TYPE_CHECKING:
    import networkx
    import pandas as pd
    from scipy import sparse
    from torch_geometric.data import Data


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected gene graph without self-loops, as a store gives it.

    Attributes
    ----------
    node
        The genes' names.
    edge_index
        int32 [2, edges], positions in `node`. Each edge stands once, as source < target, in sorted
        order.
    weight
        float32 [edges].
    attrs
        JSON facts, such as WGCNA's `power`.

    Examples
    --------
    >>> from omicsgraph import GraphStore
    >>> graph = GraphStore("s.zarr").graph("net")
    >>> graph.node, graph.edge_index.tolist()
    (('A', 'B', 'C'), [[0], [1]])
    """

    node: tuple[str, ...]
    edge_index: np.ndarray
    weight: np.ndarray
    attrs: dict[str, Any] = field(default_factory=dict)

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
        order = np.argsort(keys)
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        edge_index = np.array(np.divmod(keys[order[firsts]], len(node)), dtype=np.int32)
        return cls(tuple(node), edge_index, np.fmax.reduceat(weight[order], firsts), attrs)

    @property
    def edge_count(self) -> int:
        return self.edge_index.shape[1]

    @cached_property
    def content_hash(self) -> str:
        return content_id(self.node, self.edge_index, self.weight)

    @cached_property
    def positions(self) -> GeneFinder:
        return GeneFinder(self.node)

    def degrees(self) -> np.ndarray:
        source, target = (np.bincount(end, minlength=len(self.node)) for end in self.edge_index)
        return source + target

    def neighbours(self, gene: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of a gene's neighbours, ascending, and the weights of the edges to them."""
        source, target = self.edge_index
        start, stop = np.searchsorted(source, np.array([gene, gene + 1], source.dtype))
        before = np.flatnonzero(target[:start] == gene)
        weight = np.concatenate([self.weight[before], self.weight[start:stop]])
        return np.concatenate([source[before], target[start:stop]]), weight

    def around(self, genes: Sequence[int], hops: int) -> list[int]:
        """`genes`, then those within `hops` edges of them, nearest first."""
        found, seen = list(dict.fromkeys(genes)), np.zeros(len(self.node), bool)
        for _ in range(hops):
            seen[found] = True
            is_new = seen[self.edge_index[::-1]] & ~seen[self.edge_index]
            reached = np.unique(self.edge_index[is_new])
            if not len(reached):
                break
            found += reached.tolist()
        return found

    def subgraph(self, genes: Sequence[str]) -> "Graph":
        """The edges among `genes`, in that node order. A gene this graph lacks is isolated."""
        wanted = {gene: position for position, gene in enumerate(genes)}
        ends = np.array([wanted.get(gene, -1) for gene in self.node], np.int32)[self.edge_index]
        inside = (ends >= 0).all(axis=0)
        return Graph.from_pairs(genes, ends[0, inside], ends[1, inside], self.weight[inside])

    def components(self) -> np.ndarray:
        """Each gene's component."""
        from scipy.sparse.csgraph import connected_components

        return connected_components(self._upper_triangle(), directed=False)[1]

    def statistics(self) -> dict[str, float]:
        return summarise(self.degrees(), self.components())

    def to_scipy(self) -> "sparse.csr_array":
        """Convert to the symmetric adjacency matrix.

        Returns
        -------
        scipy.sparse.csr_array
            [genes, genes], in the order of `node`.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> graph = GraphStore("s.zarr").graph("net")
        >>> graph.to_scipy().toarray()[0].tolist()
        [0.0, 1.0, 0.0]
        """
        upper = self._upper_triangle()
        return upper + upper.T

    def to_pandas(self) -> "pd.DataFrame":
        """Convert to a table of edges, which omits isolated genes.

        Returns
        -------
        DataFrame
            A row per edge: `source`, `target` and `weight`.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> graph = GraphStore("s.zarr").graph("net")
        >>> graph.to_pandas().to_dict("records")
        [{'source': 'A', 'target': 'B', 'weight': 1.0}]
        """
        import pandas as pd

        source, target = np.array(self.node, dtype=object)[self.edge_index]
        return pd.DataFrame({"source": source, "target": target, "weight": self.weight})

    def to_networkx(self) -> "networkx.Graph":
        """Convert for NetworkX.

        Returns
        -------
        networkx.Graph
            Its nodes are the genes' names, and its edges have a `weight`.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> graph = GraphStore("s.zarr").graph("net")
        >>> list(graph.to_networkx().edges)
        [('A', 'B')]
        """
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.node)
        source, target = np.array(self.node, dtype=object)[self.edge_index]
        graph.add_weighted_edges_from(zip(source, target, self.weight.tolist(), strict=True))
        return graph

    def to_pyg(self) -> "Data":
        """Convert for PyTorch Geometric.

        Returns
        -------
        torch_geometric.data.Data
            With each edge in both directions, `edge_weight`, and the genes' names as `node`.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> graph = GraphStore("s.zarr").graph("net")
        >>> graph.to_pyg().edge_index.tolist()
        [[0, 1], [1, 0]]
        """
        import torch
        from torch_geometric.data import Data

        both = self.to_scipy().tocoo()
        edges = torch.tensor(np.array(both.coords), dtype=torch.int64)
        weight, names = torch.tensor(both.data), list(self.node)
        return Data(edge_index=edges, edge_weight=weight, num_nodes=len(names), node=names)

    def _upper_triangle(self) -> "sparse.csr_array":
        from scipy import sparse

        (source, target), nodes = self.edge_index, len(self.node)
        starts = np.searchsorted(source, np.arange(nodes + 1, dtype=source.dtype)).astype(np.int32)
        columns = np.ascontiguousarray(target)  # as SciPy's graph routines need them
        return sparse.csr_array((self.weight, columns, starts), shape=(nodes, nodes))

    def __repr__(self) -> str:
        return f"<Graph: {len(self.node):,} genes, {self.edge_count:,} edges>"


def summarise(degrees: np.ndarray, membership: np.ndarray) -> dict[str, float]:
    """A graph's statistics, from each gene's degree and component."""
    nodes, edges, sizes = len(degrees), int(degrees.sum()) // 2, np.bincount(membership)
    return {
        "nodes": nodes,
        "edges": edges,
        "density": edges / max(pair_count(nodes), 1),
        "degree_mean": float(degrees.mean()),
        "degree_sd": float(degrees.std()),
        "isolated": int((degrees == 0).sum()),
        "components": len(sizes),
        "largest_component_share": float(sizes.max() / nodes),
    }


def pair_count(nodes: int) -> int:
    return nodes * (nodes - 1) // 2


def pair_keys(source: np.ndarray, target: np.ndarray, nodes: int) -> np.ndarray:
    """One integer per unordered pair, which sorts as the pairs do."""
    return np.minimum(source, target).astype(np.int64) * nodes + np.maximum(source, target)


def normalise(matrix: "sparse.sparray") -> "sparse.csr_array":
    """D^-1/2 M D^-1/2. An empty row stays empty."""
    degrees = matrix.sum(axis=1)
    scale = np.where(degrees > 0, degrees, 1) ** -0.5
    normalised = matrix.tocsr().astype(scale.dtype)
    normalised.data *= scale.repeat(np.diff(normalised.indptr))
    normalised.data *= scale[normalised.indices]
    return normalised
