"""Clustering and shortest paths, exactly, with each set of genes held as a row of bits."""

import numpy as np

from omicsgraph.graphs.graph import Graph


def path_statistics(graph: Graph) -> dict[str, float]:
    """Mean clustering over all genes; mean path length and diameter of the largest component.

    Weights are ignored. Time grows with genes x edges.
    """
    nodes, adjacency = len(graph.node), graph.to_scipy()
    neighbours = np.split(adjacency.indices, adjacency.indptr[1:-1])
    joined = np.zeros((nodes, -(-nodes // 64)), np.uint64)
    for gene, around in enumerate(neighbours):
        row = np.zeros(joined.shape[1] * 64, bool)
        row[around] = True
        joined[gene] = np.packbits(row, bitorder="little").view(np.uint64)

    clustering = sum(
        np.bitwise_count(joined[around] & joined[gene]).sum() / (len(around) * (len(around) - 1))
        for gene, around in enumerate(neighbours)
        if len(around) > 1
    )

    membership = graph.components()
    members = np.flatnonzero(membership == np.bincount(membership).argmax())
    # Each gene's row holds the genes within `steps` of it, itself included.
    within, steps, total = joined, int(len(members) > 1), 0
    within.view(np.uint8)[members, members >> 3] |= (1 << (members & 7)).astype(np.uint8)
    pairs, unfinished = len(members) * (len(members) - 1), members
    while True:
        unreached = len(members) - np.bitwise_count(within[unfinished]).sum(axis=1, dtype=np.int64)
        total += int(unreached.sum())
        unfinished = unfinished[unreached > 0]
        if not len(unfinished):
            break
        within[unfinished] = [np.bitwise_or.reduce(within[neighbours[gene]]) for gene in unfinished]
        steps += 1
    return {
        "clustering": float(clustering / nodes),
        "mean_path_length": (pairs + total) / max(pairs, 1),
        "diameter": steps,
    }
