"""Null graphs: each keeps some property of a real graph and destroys the rest."""

from dataclasses import replace

import numpy as np

from omicsbase.batches import spans
from omicsgraph.graphs.graph import Graph, pair_count, pair_keys

ALGORITHM_VERSION = 2

# The share of original edges left settles well before this many attempts.
_SWAPS_PER_EDGE = 30
_SWAPS_PER_BATCH = 2**20


def empty(graph: Graph, rng: np.random.Generator) -> Graph:
    """Keep the genes and no edge."""
    return replace(graph, edge_index=graph.edge_index[:, :0], weight=graph.weight[:0])


def random(graph: Graph, rng: np.random.Generator) -> Graph:
    """Keep the number of edges and their weights."""
    nodes = len(graph.node)
    drawn = rng.choice(pair_count(nodes), graph.edge_count, replace=False)
    # Pairs are numbered (0,1), (0,2), (1,2), (0,3) ..., so those that end in t start at t(t-1)/2.
    starts = np.arange(nodes) * (np.arange(nodes) - 1) // 2
    target = np.searchsorted(starts, drawn, side="right") - 1
    return Graph.from_pairs(graph.node, drawn - starts[target], target, graph.weight)


def rewired(graph: Graph, rng: np.random.Generator) -> Graph:
    """Keep each gene's degree, by swaps a-b, c-d -> a-d, c-b (Maslov and Sneppen)."""
    from omicsgraph.graphs.rewiring import mark_edges, swap_edges  # loads numba

    ends = graph.edge_index.T.copy()
    joined = np.zeros((len(graph.node), len(graph.node) // 8 + 1), np.uint8)
    mark_edges(ends, joined)
    for batch in spans(_SWAPS_PER_EDGE * graph.edge_count, _SWAPS_PER_BATCH):
        swap_edges(ends, joined, rng.integers(ends.size, size=(batch.stop - batch.start, 2)))
    return Graph.from_pairs(graph.node, ends[:, 0], ends[:, 1], graph.weight)


def permuted(graph: Graph, rng: np.random.Generator) -> Graph:
    """Keep the whole topology, and move the genes about on it."""
    source, target = rng.permutation(len(graph.node))[graph.edge_index]
    return Graph.from_pairs(graph.node, source, target, graph.weight)


CONTROLS = {"empty": empty, "random": random, "rewired": rewired, "permuted": permuted}


def control_recipe(control: str, seed: list[int]) -> dict[str, object]:
    return {"kind": control, "seed": seed, "version": ALGORITHM_VERSION}


def control_graph(graph: Graph, control: str, *, seed: list[int]) -> Graph:
    """Draw a control. Its attribute `edges_left` is the share of `graph`'s edges that it kept."""
    null = CONTROLS[control](graph, np.random.default_rng(seed))
    before, after = (
        pair_keys(g.edge_index[0], g.edge_index[1], len(g.node)) for g in (graph, null)
    )
    left = np.isin(before, after, assume_unique=True).sum() / max(graph.edge_count, 1)
    return replace(null, attrs={"edges_left": float(left)})
