"""Communities of a graph, by Louvain's method (Blondel et al., 2008)."""

import numba
import numpy as np
from scipy import sparse

# A move must raise the modularity by more than rounding could, or a node could swing for ever.
_LEAST_GAIN = 1e-12


def louvain(adjacency: sparse.csr_array, resolution: float) -> np.ndarray:
    """Each node's community, numbered from 0. A higher `resolution` gives smaller ones.

    The nodes are visited in an order that is drawn from a fixed seed, so it is the same every time.
    """
    rng = np.random.default_rng(0)
    adjacency = adjacency.astype(np.float64)
    membership = np.arange(adjacency.shape[0])
    while adjacency.nnz:
        order = rng.permutation(adjacency.shape[0])
        degrees = adjacency.sum(axis=1)
        # Unsigned, which spares the compiled loop a check for negative positions.
        starts = adjacency.indptr.astype(np.uint64)
        neighbours = adjacency.indices.astype(np.uint32)
        moved = _move_nodes(starts, neighbours, adjacency.data, degrees, order, resolution)
        communities, joined = np.unique(moved, return_inverse=True)
        if len(communities) == len(joined):
            break
        membership = joined[membership]
        adjacency = _merged(adjacency, joined)
    return membership


def _merged(adjacency: sparse.csr_array, membership: np.ndarray) -> sparse.csr_array:
    """The next level, in which each community is a node."""
    merging = indicators(membership)
    reached = membership[adjacency.indices]
    to_communities = sparse.csr_array((adjacency.data, reached, adjacency.indptr), merging.shape)
    merged = merging.T.tocsr() @ to_communities
    return merged.T.tocsr()  # It is symmetric, and this is the quickest way to sort its rows.


def indicators(membership: np.ndarray) -> sparse.csr_array:
    """[nodes, communities]: 1 where a node is a member."""
    nodes = np.arange(len(membership))
    return sparse.csr_array((np.ones(len(nodes)), (nodes, membership)))


@numba.njit(cache=True, nogil=True)
def _move_nodes(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    resolution: float,
) -> np.ndarray:
    """From a community for each node, move each to its neighbours' best, until none moves."""
    community = np.arange(len(degrees)).astype(np.uint32)
    community_degrees = degrees.copy()
    total_degree = degrees.sum()
    weight_to = np.zeros(len(degrees))  # from the present node, by community
    candidates = np.zeros(len(neighbours) + 1, np.uint32)  # the communities that it has an edge to
    has_moved = True
    while has_moved:
        has_moved = False
        for node in order:
            count = 0
            for edge in range(starts[node], starts[node + 1]):
                if neighbours[edge] != node:
                    reached = community[neighbours[edge]]
                    candidates[count] = reached
                    count += weight_to[reached] == 0
                    weight_to[reached] += weights[edge]
            former = community[node]
            community_degrees[former] -= degrees[node]
            expected = resolution * degrees[node] / total_degree  # for each unit of degree
            best = former
            best_gain = weight_to[former] - expected * community_degrees[former]
            for candidate in candidates[:count]:
                gain = weight_to[candidate] - expected * community_degrees[candidate]
                if gain > best_gain + _LEAST_GAIN * total_degree:
                    best = candidate
                    best_gain = gain
                weight_to[candidate] = 0
            community[node] = best
            community_degrees[best] += degrees[node]
            has_moved |= best != former
    return community
