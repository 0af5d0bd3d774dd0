"""Whether a graph joins genes that share pathways, each measure beside its null.

The background is the graph's genes that belong to any set.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph

_FOLDS, _LEAST_MEMBERS = 3, 6
_NULL_EDGES, _NULLS = 200_000, (2, 20)  # as many nulls as hold that many edges, within these bounds


def pathway_scores(graph: Graph, members: pd.DataFrame, seed: int) -> dict[str, float]:
    """`members` has a row per `gene_set` and `gene`. Empty if too few genes are in any set."""
    members = members[members["gene"].isin(graph.node)]
    gene, genes = pd.factorize(members["gene"], sort=True)
    if len(genes) < 2 * _LEAST_MEMBERS:
        return {}
    gene_set = pd.factorize(members["gene_set"])[0]
    membership = sparse.csr_array((np.ones(len(gene)), (gene, gene_set)))
    annotated, rng = graph.subgraph(genes.tolist()), np.random.default_rng(seed)

    sizes = membership.sum(axis=0)
    usable = (sizes >= _LEAST_MEMBERS) & (sizes <= len(genes) / 2)
    # Nested pathways often keep the same few genes, and would count many times.
    sets = np.unique(membership[:, np.flatnonzero(usable)].astype(bool).toarray(), axis=1)
    voting, degree = (
        neighbour_voting(annotated.to_scipy(), sets, rng) if sets.size else ([np.nan],) * 2
    )
    nulls = int(np.clip(_NULL_EDGES // max(annotated.edge_count, 1), *_NULLS))
    null = np.mean([_inside(rewired(annotated, rng), membership) for _ in range(nulls)])
    return {
        "gene_sets": sets.shape[1],
        "voting_auroc": float(np.mean(voting)),
        "degree_auroc": float(np.mean(degree)),
        "edges_inside": _inside(annotated, membership),
        "null_edges_inside": float(null),
    }


def neighbour_voting(
    adjacency: sparse.csr_array, sets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Per set, the AUROC of its hidden third against non-members: by votes, and by degree alone.

    A gene's vote is its edge weight to the visible members, over its total weight, as in EGAD.
    """
    degrees = adjacency.sum(axis=1).astype(np.float64)
    # Each set's members in a random order, dealt into the folds.
    turn = np.where(sets, rng.random(sets.shape), 2).argsort(axis=0).argsort(axis=0) % _FOLDS
    by_votes = []
    for fold in range(_FOLDS):
        hidden = sets & (turn == fold)
        votes = adjacency @ (sets & ~hidden).astype(float) / np.where(degrees, degrees, 1)[:, None]
        by_votes.append(_auroc(votes.round(12), hidden, ~sets))
    return np.mean(by_votes, axis=0), _auroc(degrees[:, None], sets, ~sets)


def _auroc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    ranks = rankdata(np.where(positive | negative, scores, np.inf), axis=0)
    count = positive.sum(axis=0)
    wins = (ranks * positive).sum(axis=0) - count * (count + 1) / 2
    return wins / (count * negative.sum(axis=0))


def _inside(graph: Graph, membership: sparse.csr_array) -> float:
    """The share of edges whose two genes share a set."""
    if not graph.edge_count:
        return np.nan
    source, target = graph.edge_index
    return float((membership[source].multiply(membership[target]).sum(axis=1) > 0).mean())
