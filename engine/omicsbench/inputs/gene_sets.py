"""Matches a study's gene sets to a cohort's genes."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from omicsbase.errors import InputError, require_unique, some
from omicsbench.core.layer import Layer
from omicsgraph.networks.gmt import read_gmt
from omicsgraph.networks.ids import match_genes

_LARGEST_SET = 500  # beyond which sharing a set says little
_LEAST_MATCHED_SHARE = 0.1  # of the genes or the file's names, whichever are fewer


class Membership(NamedTuple):
    collection: str  # its file's name
    gene_set: str
    gene: str


def memberships(paths: Sequence[Path], layer: Layer) -> list[Membership]:
    require_unique((path.name for path in paths), "two files of gene sets have the name")
    rows = []
    for path in paths:
        sets = read_gmt(path)
        names = sorted(set().union(*sets.values()))
        matches = match_genes(layer.network_names(), [(name, n) for n, name in enumerate(names)])
        genes_of = defaultdict(set)
        for gene, found in zip(layer.genes, matches.nodes, strict=True):
            for number in found:
                genes_of[names[number]].add(gene)
        matched = sum(map(bool, matches.nodes))
        if matched < max(2, _LEAST_MATCHED_SHARE * min(len(names), len(layer.genes))):
            raise InputError(
                f"{path.name} names only {matched:,} of the genes. Its ids look like "
                f"{some(names[-2:])}, the data's like {some(layer.genes[-2:])}; give an id_map"
            )
        for name, members in sets.items():
            if len(members) <= _LARGEST_SET:
                genes = {gene for member in members for gene in genes_of.get(member, ())}
                rows += [Membership(path.name, name, gene) for gene in sorted(genes)]
    return rows
