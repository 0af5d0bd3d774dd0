"""A network under its own ids, and its transfer to a cohort's genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsbase.errors import InputError, some
from omicsgraph.graphs.graph import Graph
from omicsgraph.networks.ids import Matches, match_genes

# Of the genes or the nodes, whichever are fewer. Unrelated species share a few symbols by chance.
_LEAST_MATCHED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Network:
    label: str
    graph: Graph
    other_primary: Sequence[tuple[str, int]] = ()  # ids as good as the nodes' names
    aliases: Sequence[tuple[str, int]] = ()
    least_matched_share: float = _LEAST_MATCHED_SHARE

    def among(self, genes: Sequence[str]) -> Graph:
        """Two genes are joined if any of their nodes are, with the highest of those weights."""
        names = [(name, node) for node, name in enumerate(self.graph.node)]
        matches = match_genes(genes, [*names, *self.other_primary], self.aliases)
        matched = sum(map(bool, matches.nodes))
        if matched < max(2, self.least_matched_share * min(len(genes), len(names))):
            raise InputError(self._mismatch(genes, matched))

        links = np.array(sorted((n, gene) for gene, own in enumerate(matches.nodes) for n in own))
        edge, source = _genes_at(self.graph.edge_index[0], links)
        half, target = _genes_at(self.graph.edge_index[1, edge], links)
        graph = Graph.from_pairs(genes, source[half], target, self.graph.weight[edge[half]])
        if not graph.edge_count:
            raise InputError(
                f"{self.label} names {matched:,} of the genes but joins no two of them; "
                "does it hold a gene id at both ends of its edges?"
            )
        graph.attrs.update(self.graph.attrs, coverage=_coverage(matches, links, graph))
        return graph

    def _mismatch(self, genes: Sequence[str], matched: int) -> str:
        folded = {name.casefold() for name in self.graph.node}
        but_for_case = sum(gene.casefold() in folded for gene in genes)
        cause = (
            f"{but_for_case:,} would match but for letter case, so it is likely for another "
            "species, such as mouse for human"
            if but_for_case > 2 * matched + 1
            else "it is likely for another species, or uses another kind of id"
        )
        return (
            f"{self.label} matches only {matched:,} of the {len(genes):,} genes: {cause}. "
            f"Its ids look like {_examples(self.graph.node)}, the data's like {_examples(genes)}"
        )


def _examples(ids: Sequence[str]) -> str:
    return some(ids[len(ids) // 6 :: max(len(ids) // 3, 1)][:3])


def _genes_at(ends: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every gene of every node in `ends`: that end's position, and the gene."""
    first, stop = (np.searchsorted(links[:, 0], ends, side) for side in ("left", "right"))
    position = np.repeat(np.arange(len(ends)), stop - first)
    within = np.arange(len(position)) - np.searchsorted(position, position)
    return position, links[first[position] + within, 1]


def _coverage(matches: Matches, links: np.ndarray, graph: Graph) -> dict[str, object]:
    unmatched = [gene for gene, own in zip(graph.node, matches.nodes, strict=True) if not own]
    shares_node = np.bincount(links[:, 0])[links[:, 0]] > 1
    return {
        "genes": len(graph.node),
        "matched": len(graph.node) - len(unmatched),
        "by_alias": matches.by_alias,
        "to_several_nodes": sum(len(own) > 1 for own in matches.nodes),
        "sharing_a_node": len(np.unique(links[shares_node, 1])),
        "connected": int(np.count_nonzero(graph.degrees())),
        "ambiguous": matches.ambiguous,
        "unmatched": unmatched,
    }
