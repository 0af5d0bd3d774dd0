"""Names the parts of a graph that a model used, over the splits that were refitted."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from omicsbench.inputs.gene_sets import Membership
from omicsbench.results.tables import EXPLAINED_COMMUNITIES, Row

_SAME_COMMUNITY = 0.3  # of two splits, if they share so much of their union
_LEAST_MATCH = 0.1  # likewise, for a gene set to stand beside a community
_GENES_IN_A_NAME = 3


class SplitCommunity(NamedTuple):
    split: int
    term: str
    genes: Sequence[str]  # the best connected first
    is_whole: bool  # whether those are all that have an edge
    importance: float


def community_table(
    used: Sequence[SplitCommunity],
    splits: int,
    symbols: Mapping[str, str],
    memberships: Sequence[Membership],
) -> pd.DataFrame:
    """A row for each community. Each split draws its own, so those that overlap count as one."""
    merged: list[list[SplitCommunity]] = []
    for community in sorted(used, key=lambda community: -community.importance):
        same = next((group for group in merged if _is_same(group[0], community)), None)
        if same:
            same.append(community)
        else:
            merged.append([community])
    gene_sets = defaultdict(set)
    for _, gene_set, gene in memberships:
        gene_sets[gene_set].add(gene)
    table = EXPLAINED_COMMUNITIES.frame([_row(same, splits, symbols, gene_sets) for same in merged])
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def _is_same(first: SplitCommunity, second: SplitCommunity) -> bool:
    is_alike = (first.term, first.is_whole) == (second.term, second.is_whole)
    return is_alike and _overlap(first.genes, second.genes) >= _SAME_COMMUNITY


def _row(
    same: Sequence[SplitCommunity],
    splits: int,
    symbols: Mapping[str, str],
    gene_sets: Mapping[str, set[str]],
) -> Row:
    times = Counter(gene for community in same for gene in community.genes)
    members = [gene for gene in times if 2 * times[gene] >= len(same)]
    names = [symbols.get(gene, gene) for gene in members]
    row: Row = {
        "community": "the whole graph",
        "term": same[0].term,
        "genes": len(members),
        "selected": len({community.split for community in same}) / splits,
        "importance": sum(community.importance for community in same) / splits,
    }
    if same[0].is_whole:
        return row
    row["community"] = f"around {', '.join(names[:_GENES_IN_A_NAME])}"
    row["members"] = ", ".join(names)
    matches = {name: _overlap(members, genes) for name, genes in gene_sets.items()}
    if matches and max(matches.values()) >= _LEAST_MATCH:
        row["gene_set"] = max(matches, key=matches.__getitem__)
    return row


def _overlap(first: Collection[str], second: Collection[str]) -> float:
    """Jaccard's index."""
    return len({*first} & {*second}) / len({*first, *second})
