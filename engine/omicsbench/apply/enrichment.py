"""Which gene sets hold more of an explanation's genes than chance would give them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from omicsbench.core.estimate import ALPHA
from omicsbench.inputs.gene_sets import Membership
from omicsbench.results.tables import EXPLAINED_SETS

_LEAST_MEASURED = 5  # genes of a set


def enriched_sets(
    rankings: Sequence[Sequence[str]],
    length: int,
    members: Sequence[Membership],
    symbols: Mapping[str, str],
) -> pd.DataFrame:
    """Tests the first `length` genes of the first ranking. The others are from permuted labels.

    `symbols` has every measured gene, and those with one symbol count once.
    """
    background = pd.Index(sorted(set(symbols.values())))
    table = pd.DataFrame(members, columns=Membership._fields)
    table = table.assign(gene=table["gene"].map(symbols)).drop_duplicates()
    by_set = table.groupby(["collection", "gene_set"])["gene"]
    table = table[by_set.transform("size") >= _LEAST_MEASURED]
    if table.empty:
        return EXPLAINED_SETS.frame([])
    numbers, sets = pd.factorize(pd.MultiIndex.from_frame(table[["collection", "gene_set"]]))
    places = numbers, background.get_indexer(table["gene"])
    holds = sparse.csr_array((np.ones(len(table), int), places), (len(sets), len(background)))
    measured = holds.sum(axis=1)

    def tested(ranking: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        listed = [*dict.fromkeys(symbols[gene] for gene in ranking if gene in symbols)][:length]
        inside = holds @ background.isin(listed).astype(int)
        return (
            listed,
            inside,
            stats.hypergeom.sf(inside - 1, len(background), measured, len(listed)),
        )

    (listed, inside, p), *nulls = map(tested, rankings)
    found = sets.to_frame(index=False, name=["collection", "gene_set"])
    found = found.assign(
        measured=measured, listed=inside, p=p, fdr=stats.false_discovery_control(p)
    )
    found["expected"] = measured * len(listed) / len(background)
    # The genes of a pathway vary together, and so reach a list together under any labels.
    beaten = np.array([own.min() for _, _, own in nulls]) <= p[:, None]
    is_beyond_null = (1 + beaten.sum(axis=1)) / (1 + len(nulls)) <= ALPHA
    found["passes_null"] = is_beyond_null & (found["fdr"] < ALPHA)
    names = table["gene"][table["gene"].isin(listed)]
    found["genes_found"] = names.groupby(numbers[table["gene"].isin(listed)]).agg(", ".join)
    best_first = found[inside > 0].sort_values("p", kind="stable", ignore_index=True)
    return EXPLAINED_SETS.frame(best_first)
