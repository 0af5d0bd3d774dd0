"""A signed hybrid co-expression network: adjacency is max(r, 0) ** power."""

import numpy as np

from omicsgraph.errors import InputError
from omicsgraph.graph import Graph, pair_count
from omicsgraph.matrix import Matrix
from omicsgraph.soft_threshold import choose_power, scan_powers
from omicsgraph.strongest import strongest_pairs
from omicsgraph.tiles import Scheduler


def wgcna_graph(
    matrix: Matrix,
    *,
    density: float = 0.1,
    weighted: bool = False,
    scheduler: Scheduler = "threads",
) -> Graph:
    """Join the `density` share of gene pairs that have the highest adjacency.

    Pairs that do not correlate positively have no adjacency and never become edges, so a density
    beyond their share is not reached.
    """
    if not 0 < density <= 1:
        raise InputError(f"density is {density}; it is a share of gene pairs, above 0 and up to 1")
    table = scan_powers(matrix, scheduler=scheduler)
    power, scale_free = choose_power(table)
    count = round(density * pair_count(len(matrix.genes)))
    # Ranked by r, which orders pairs as the adjacency does and cannot underflow.
    source, target, r = strongest_pairs(matrix, count, scheduler=scheduler)
    weight = np.maximum(r**power, np.finfo(np.float32).tiny) if weighted else None
    facts = {"power": power, "scale_free": scale_free, "soft_threshold": table}
    return Graph.from_pairs(matrix.genes, source, target, weight, **facts)
