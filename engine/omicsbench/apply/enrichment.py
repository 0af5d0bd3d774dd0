"""Which gene sets hold more of an explanation's genes than chance would give them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from omicsbench.core.estimate import ALPHA
from omicsbench.inputs.gene_sets import Membership
from omicsbench.results.tables import EXPLAINED_SETS
from omicsgraph.networks.gene_sets import incidence, over_representation

_LEAST_MEASURED = 5  # a set with fewer measured genes is not tested


def enriched_sets(
    rankings: Sequence[Sequence[str]],
    length: int,
    members: Sequence[Membership],
    symbols: Mapping[str, str],
) -> pd.DataFrame:
    """Tests the first `length` genes of the first ranking. The others are from permuted labels.

    `symbols` has every measured gene, and those with one symbol count once.
    """
    sets = _testable_sets(members, symbols)
    if not sets:
        return EXPLAINED_SETS.frame([])
    background = {symbol: column for column, symbol in enumerate(sorted(set(symbols.values())))}
    in_set = _incidence_of(sets.values(), background)
    top, *null_tops = [set(_distinct_symbols(ranking, symbols)[:length]) for ranking in rankings]
    overlaps = over_representation(_incidence_of([top], background), in_set)

    # The genes of a pathway vary together, and so reach a list together under any labels.
    nulls = [over_representation(_incidence_of([genes], background), in_set) for genes in null_tops]
    best_null_p = np.array([null.p.min(initial=1) for null in nulls])
    times_beaten = (best_null_p <= overlaps.p[:, None]).sum(axis=1)
    permutation_p = (1 + times_beaten) / (1 + len(nulls))

    table = pd.DataFrame(list(sets), columns=["collection", "gene_set"])
    table["genes_found"] = [
        ", ".join(gene for gene in genes if gene in top) for genes in sets.values()
    ]
    table = table.iloc[overlaps.gene_set].assign(
        measured=overlaps.set_size,
        listed=overlaps.shared.astype(np.int64),
        expected=overlaps.set_size * len(top) / len(background),
        p=overlaps.p,
        fdr=overlaps.fdr,
        passes_null=(permutation_p <= ALPHA) & (overlaps.fdr < ALPHA),
    )
    best_first = table.sort_index().sort_values("p", kind="stable", ignore_index=True)
    return EXPLAINED_SETS.frame(best_first)


def _testable_sets(
    members: Sequence[Membership], symbols: Mapping[str, str]
) -> dict[tuple[str, str], list[str]]:
    """The symbols of each set that has enough of them, by its collection and name."""
    genes_by_set = defaultdict(list)
    for collection, gene_set, gene in members:
        genes_by_set[collection, gene_set].append(gene)
    sets = {key: _distinct_symbols(genes, symbols) for key, genes in genes_by_set.items()}
    return {key: measured for key, measured in sets.items() if len(measured) >= _LEAST_MEASURED}


def _distinct_symbols(genes: Sequence[str], symbols: Mapping[str, str]) -> list[str]:
    """Of those that were measured, in their order."""
    return list(dict.fromkeys(symbols[gene] for gene in genes if gene in symbols))


def _incidence_of(rows: Iterable[Iterable[str]], background: Mapping[str, int]) -> sparse.csr_array:
    columns = [[background[symbol] for symbol in row] for row in rows]
    return incidence(columns, len(background))
