"""Whether a graph joins genes that share pathways, each measure beside its null.

The background is the graph's genes that belong to any set.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph

_FOLDS = 3  # a third of a set is hidden at a time
_LEAST_MEMBERS = 6  # of a set that is voted on, which leaves two to hide in each fold
_LARGEST_SHARE = 0.5  # of the background that such a set may hold
_VOTE_DECIMALS = 12  # so that rounding errors break no tie between votes
# A graph is rewired as often as it takes to hold this many edges, within the two bounds.
_NULL_EDGES = 200_000
_FEWEST_NULLS = 2
_MOST_NULLS = 20


def pathway_scores(graph: Graph, members: pd.DataFrame, seed: int) -> dict[str, float]:
    """`members` has a row per `gene_set` and `gene`. Empty if too few genes are in any set."""
    members = members[members["gene"].isin(graph.node)]
    gene_numbers, genes = pd.factorize(members["gene"], sort=True)
    largest_set = _LARGEST_SHARE * len(genes)
    if largest_set < _LEAST_MEMBERS:
        return {}
    set_numbers, _ = pd.factorize(members["gene_set"])
    membership = sparse.csr_array((np.ones(len(members)), (gene_numbers, set_numbers)))
    annotated = graph.subgraph(genes.tolist())
    rng = np.random.default_rng(seed)

    sizes = membership.sum(axis=0)
    usable = np.flatnonzero((sizes >= _LEAST_MEMBERS) & (sizes <= largest_set))
    # Nested pathways often keep the same few genes, and would count many times.
    sets = np.unique(membership[:, usable].astype(bool).toarray(), axis=1)
    voting_auroc = np.nan
    degree_auroc = np.nan
    if sets.size:
        by_votes, by_degree = neighbour_voting(annotated.to_scipy(), sets, rng)
        voting_auroc = float(np.mean(by_votes))
        degree_auroc = float(np.mean(by_degree))

    nulls_needed = _NULL_EDGES // max(annotated.edge_count, 1)
    nulls = int(np.clip(nulls_needed, _FEWEST_NULLS, _MOST_NULLS))
    null_shares = [_share_inside(rewired(annotated, rng), membership) for _ in range(nulls)]
    return {
        "gene_sets": sets.shape[1],
        "voting_auroc": voting_auroc,
        "degree_auroc": degree_auroc,
        "edges_inside": _share_inside(annotated, membership),
        "null_edges_inside": float(np.mean(null_shares)),
    }


def neighbour_voting(
    adjacency: sparse.csr_array, sets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Per set, the AUROC of its hidden third against non-members: by votes, and by degree alone.

    A gene's vote is its edge weight to the visible members, over its total weight, as in EGAD.
    """
    degrees = adjacency.sum(axis=1).astype(np.float64)
    total_weights = np.where(degrees, degrees, 1)[:, None]
    # Each set's members in a random order, before all other genes, and dealt into the folds.
    sort_keys = np.where(sets, rng.random(sets.shape), 2)
    fold_of_gene = sort_keys.argsort(axis=0).argsort(axis=0) % _FOLDS
    by_votes = []
    for fold in range(_FOLDS):
        hidden = sets & (fold_of_gene == fold)
        visible = sets & ~hidden
        votes = adjacency @ visible.astype(float) / total_weights
        by_votes.append(_auroc(votes.round(_VOTE_DECIMALS), positive=hidden, negative=~sets))
    by_degree = _auroc(degrees[:, None], positive=sets, negative=~sets)
    return np.mean(by_votes, axis=0), by_degree


def _auroc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """Of each column. Genes that are neither positive nor negative rank last, and play no part."""
    ranks = rankdata(np.where(positive | negative, scores, np.inf), axis=0)
    positives = positive.sum(axis=0)
    negatives = negative.sum(axis=0)
    wins = (ranks * positive).sum(axis=0) - positives * (positives + 1) / 2
    return wins / (positives * negatives)


def _share_inside(graph: Graph, membership: sparse.csr_array) -> float:
    """The share of edges whose two genes share a set."""
    if not graph.edge_count:
        return np.nan
    source, target = graph.edge_index
    shared_sets = membership[source].multiply(membership[target]).sum(axis=1)
    return float((shared_sets > 0).mean())
