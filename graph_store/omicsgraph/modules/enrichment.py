"""Each module against gene sets, by the hypergeometric test."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from statsmodels.stats.multitest import fdrcorrection

from omicsbase.errors import InputError, require_unique, some
from omicsgraph.modules.colours import colour
from omicsgraph.networks.gmt import read_gmt
from omicsgraph.networks.ids import match_genes


def enrichment_table(
    features: Sequence[str],
    labels: np.ndarray,
    paths: Sequence[Path],
    ids: Mapping[str, Sequence[str]],
    sizes: tuple[int, int],
) -> pd.DataFrame:
    """The pairs of a module and a set that share a gene. `sizes` bound a set's, in the network."""
    require_unique((path.name for path in paths), "two files of gene sets have the name")
    sets = {(path.name, name): own for path in paths for name, own in read_gmt(path).items()}
    names = sorted(frozenset().union(*sets.values()))
    named = [";".join(ids.get(feature, ())) or feature for feature in features]
    matches = match_genes(named, zip(names, range(len(names)), strict=True)).nodes
    # Probes of one gene cluster together, so each gene counts once.
    units = [
        tuple(sorted(names[n] for n in own)) or one for own, one in zip(matches, named, strict=True)
    ]
    gene, genes = pd.factorize(pd.Series(units))
    position = {name: n for n, name in enumerate(names)}
    of_names = _incidence([[position[name] for name in own] for own in sets.values()], len(names))
    of_genes = _incidence(
        [[*matches[n]] for n in np.unique(gene, return_index=True)[1]], len(names)
    )
    in_set = (of_names @ of_genes.T).astype(bool).astype(np.int32)
    in_module = _incidence([gene[labels == n] for n in range(1, labels.max() + 1)], len(genes))

    set_sizes, module_sizes = in_set.sum(axis=1), in_module.sum(axis=1)
    if not len(tested := np.flatnonzero((sizes[0] <= set_sizes) & (set_sizes <= sizes[1]))):
        raise InputError(
            f"no gene set has {sizes[0]} to {sizes[1]} of the network's genes. Those look like "
            f"{some(named[-2:])}, and the sets' like {some(names[-2:])}; do they need an id map?"
        )
    overlaps = (in_module @ in_set[tested].T).tocoo()
    module, own, shared = overlaps.row, tested[overlaps.col], overlaps.data
    p = stats.hypergeom.sf(shared - 1, len(genes), set_sizes[own], module_sizes[module])
    with_disjoint = np.r_[p, np.ones(np.prod(overlaps.shape) - len(p))]
    table = pd.DataFrame([*sets], columns=["collection", "gene_set"]).iloc[own]
    table.insert(0, "module", module + 1)
    table.insert(1, "colour", table["module"].map(colour))
    members = in_set[own].multiply(in_module[module]).tolil().rows
    table = table.assign(
        module_genes=module_sizes[module],
        set_genes=set_sizes[own],
        shared=shared,
        fold=shared * len(genes) / (module_sizes[module] * set_sizes[own]),
        p=p,
        fdr=fdrcorrection(with_disjoint)[1][: len(p)],
        genes=[" ".join(sorted("/".join(genes[n]) for n in row)) for row in members],
    ).sort_values(["module", "p", "gene_set"], ignore_index=True)
    table.attrs["notes"] = [
        f"Tested {len(tested):,} of {len(sets):,} gene sets against a background of "
        f"{len(genes):,} genes, of which {np.count_nonzero(in_set.sum(axis=0)):,} are in a set."
    ]
    return table


def _incidence(rows: Sequence[Sequence[int] | np.ndarray], width: int) -> sparse.csr_array:
    """1 where a row lists a column."""
    columns = [np.unique(np.array(row, np.int64)) for row in rows]
    starts = np.cumsum([0, *map(len, columns)])
    listed = np.concatenate([np.zeros(0, np.int64), *columns])
    return sparse.csr_array((np.ones(len(listed), np.int32), listed, starts), (len(rows), width))
