"""Each module against gene sets, by the hypergeometric test."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from omicsbase.errors import InputError, require_unique, some
from omicsgraph.modules.colours import colour
from omicsgraph.networks.gene_sets import incidence, over_representation
from omicsgraph.networks.gmt import read_gmt
from omicsgraph.networks.ids import match_genes


class _Background(NamedTuple):
    """The network's genes. Probes of one gene cluster together, so each gene counts once."""

    genes: pd.Index  # each is its names in the sets or, without any, its feature's name
    gene_of_feature: np.ndarray
    in_set: sparse.csr_array  # [sets, genes]


def enrichment_table(
    features: Sequence[str],
    labels: np.ndarray,
    paths: Sequence[Path],
    ids: Mapping[str, Sequence[str]],
    sizes: tuple[int, int],
) -> pd.DataFrame:
    """The pairs of a module and a set that share a gene. `sizes` bound a set's, in the network."""
    require_unique((path.name for path in paths), "two files of gene sets have the name")
    sets = {
        (path.name, name): members for path in paths for name, members in read_gmt(path).items()
    }
    member_names = sorted(frozenset().union(*sets.values()))
    feature_names = [";".join(ids.get(feature, ())) or feature for feature in features]
    genes, gene_of_feature, in_set = _background(feature_names, member_names, sets.values())
    modules = range(1, labels.max() + 1)
    in_module = incidence([gene_of_feature[labels == module] for module in modules], len(genes))

    smallest, largest = sizes
    set_sizes = in_set.sum(axis=1)
    tested = np.flatnonzero((smallest <= set_sizes) & (set_sizes <= largest))
    if not len(tested):
        raise InputError(
            f"no gene set has {smallest} to {largest} of the network's genes. Those look like "
            f"{some(feature_names[-2:])}, and the sets' like {some(member_names[-2:])}; "
            "do they need an id map?"
        )
    overlaps = over_representation(in_module, in_set[tested])
    set_rows = tested[overlaps.gene_set]
    shared_genes = in_set[set_rows].multiply(in_module[overlaps.gene_list]).tolil().rows

    table = pd.DataFrame(list(sets), columns=["collection", "gene_set"]).iloc[set_rows]
    table.insert(0, "module", overlaps.gene_list + 1)
    table.insert(1, "colour", table["module"].map(colour))
    table = table.assign(
        module_genes=overlaps.list_size,
        set_genes=overlaps.set_size,
        shared=overlaps.shared,
        fold=overlaps.shared * len(genes) / (overlaps.list_size * overlaps.set_size),
        p=overlaps.p,
        fdr=overlaps.fdr,
        genes=[" ".join(sorted("/".join(genes[gene]) for gene in row)) for row in shared_genes],
    )
    table = table.sort_values(["module", "p", "gene_set"], ignore_index=True)
    table.attrs["notes"] = [
        f"Tested {len(tested):,} of {len(sets):,} gene sets against a background of "
        f"{len(genes):,} genes, of which {np.count_nonzero(in_set.sum(axis=0)):,} are in a set."
    ]
    return table


def _background(
    feature_names: Sequence[str], member_names: Sequence[str], sets: Collection[frozenset[str]]
) -> _Background:
    """`member_names` are all the names in `sets`."""
    position = {name: number for number, name in enumerate(member_names)}
    matches = match_genes(feature_names, position.items()).nodes
    identities = [
        tuple(sorted(member_names[number] for number in matched)) or feature
        for matched, feature in zip(matches, feature_names, strict=True)
    ]
    gene_of_feature, genes = pd.factorize(pd.Series(identities))
    _, first_features = np.unique(gene_of_feature, return_index=True)

    names_by_set = [[position[name] for name in members] for members in sets]
    names_by_gene = [list(matches[feature]) for feature in first_features]
    set_has_name = incidence(names_by_set, len(member_names))
    gene_has_name = incidence(names_by_gene, len(member_names))
    in_set = (set_has_name @ gene_has_name.T).astype(bool).astype(np.int32)
    return _Background(genes, gene_of_feature, in_set)
