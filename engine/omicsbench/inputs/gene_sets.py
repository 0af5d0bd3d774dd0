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
# A file that matches fewer genes is refused, as one whose ids are of another kind.
_LEAST_MATCHED_GENES = 2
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
        member_names = sorted(set().union(*sets.values()))
        genes_of = _genes_by_name(member_names, layer, path)
        for name, members in sets.items():
            if len(members) <= _LARGEST_SET:
                genes = {gene for member in members for gene in genes_of.get(member, ())}
                rows += [Membership(path.name, name, gene) for gene in sorted(genes)]
    return rows


def _genes_by_name(names: list[str], layer: Layer, path: Path) -> dict[str, set[str]]:
    """The layer's genes that each of the `names` in the file at `path` stands for."""
    numbered_names = [(name, number) for number, name in enumerate(names)]
    matches = match_genes(layer.network_names(), numbered_names).nodes
    matched = sum(1 for numbers in matches if numbers)
    possible = min(len(names), len(layer.genes))
    if matched < max(_LEAST_MATCHED_GENES, _LEAST_MATCHED_SHARE * possible):
        raise InputError(
            f"{path.name} names only {matched:,} of the genes. Its ids look like "
            f"{some(names[-2:])}, the data's like {some(layer.genes[-2:])}; give an id_map"
        )
    genes_of = defaultdict(set)
    for gene, numbers in zip(layer.genes, matches, strict=True):
        for number in numbers:
            genes_of[names[number]].add(gene)
    return genes_of
