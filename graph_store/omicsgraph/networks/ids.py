"""Matches gene ids to a network's nodes. docs/networks.md states the rules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_ACCESSION = re.compile(
    r"""(
        [OPQ]\d[A-Z\d]{3}\d | [A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2}  # UniProt
      | ENS[A-Z]*[GTP]\d{11}                                        # Ensembl
      | (?:[NX][MRP]|[AWY]P|N[CG])_\d{6,}                           # RefSeq
    )(?:[.-]\d+)*""",
    re.VERBOSE,
)
# Placeholders, and the database tags of sp|P04637|P53_HUMAN.
_NOT_IDS = {"", "?", "-", "NA", "sp", "tr"}

Names = Iterable[tuple[str, int]]  # an id, and the position of a node that has it


@dataclass(frozen=True)
class Matches:
    nodes: list[set[int]]  # per gene
    by_alias: int
    ambiguous: list[str]  # the genes that stay unmatched because their alias is


def bare(identifier: str) -> str:
    """An accession without its isoform or version. Anything else, such as NKX2-1, stays whole."""
    accession = _ACCESSION.fullmatch(identifier)
    return accession[1] if accession else identifier


def placeholders(genes: Iterable[str]) -> set[str]:
    """What tables write for an id that they lack, unless the data has a gene of that name."""
    return {"NA", "N/A", "NaN", "nan", "None", "-", "?"}.difference(genes)


def parts(identifier: str) -> list[str]:
    return [part for raw in re.split("[;|]", identifier) if (part := raw.strip()) not in _NOT_IDS]


def all_forms(genes: Iterable[str]) -> set[str]:
    """Every id under which a network may list these genes."""
    return {form for gene in genes for form in (gene, *map(bare, parts(gene)))}


def match_genes(genes: Sequence[str], primary: Names, aliases: Names = ()) -> Matches:
    by_name, by_alias = _Index(primary), _Index(aliases)
    nodes = [by_name.find(gene) for gene in genes]
    named = set().union(*nodes)
    aliased, ambiguous = 0, []
    for gene, found in zip(genes, nodes, strict=True):
        if found:
            continue
        hits = {part: hit for part in by_alias.pieces(gene) if (hit := by_alias.find(part))}
        for part, hit in hits.items():
            # Accessions and Entrez numbers are exact, even where they name several proteins.
            if _ACCESSION.fullmatch(part) or part.isdigit() or (len(hit) == 1 and not hit & named):
                found |= hit
        aliased += bool(found)
        if hits and not found:
            ambiguous.append(gene)
    return Matches(nodes, aliased, ambiguous)


class _Index:
    def __init__(self, names: Names) -> None:
        self._whole: dict[str, set[int]] = defaultdict(set)
        self._part: dict[str, set[int]] = defaultdict(set)
        self._bare: dict[str, set[int]] = defaultdict(set)
        for name, node in names:
            self._whole[name].add(node)
            for part in parts(name):
                self._part[part].add(node)
                self._bare[bare(part)].add(node)

    def pieces(self, gene: str) -> list[str]:
        return [gene] if gene in self._whole else parts(gene)

    def find(self, gene: str) -> set[int]:
        found: set[int] = set()
        for piece in self.pieces(gene):
            exact = self._whole.get(piece) or self._part.get(piece)
            found |= exact or self._whole.get(bare(piece)) or self._bare.get(bare(piece), set())
        return found
