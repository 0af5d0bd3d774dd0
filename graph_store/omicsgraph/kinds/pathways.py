"""Joins genes that share gene sets of a GMT file. The weight is how many they share."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse

from omicsbase.errors import InputError
from omicsbase.schema import Count, InputFile
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromNetwork
from omicsgraph.networks.gmt import read_gmt
from omicsgraph.networks.ids import placeholders
from omicsgraph.networks.network import Network


class Pathways(FromNetwork):
    path: InputFile
    # A set like "Metabolism" would make thousands of genes one clique.
    max_size: Annotated[int, Field(ge=2)] = 200
    min_shared: Count = 1
    weighted: bool = False

    def read(self, genes: Sequence[str] | None) -> Network:
        padding = placeholders(genes or ())
        sets = [members - padding for members in read_gmt(self.path).values()]
        node = sorted(set().union(*sets))
        position = {gene: index for index, gene in enumerate(node)}
        small = [members for members in sets if 2 <= len(members) <= self.max_size]
        if not small:
            raise InputError(
                f"{self.path} has no set of 2 to {self.max_size} genes; raise max_size"
            )
        which = np.repeat(np.arange(len(small)), [len(members) for members in small])
        member = [position[gene] for members in small for gene in members]
        membership = sparse.csr_array((np.ones(len(member)), (which, member)))
        shared = sparse.triu(membership.T @ membership, k=1, format="coo")
        keep = shared.data >= self.min_shared
        weight = shared.data[keep] if self.weighted else None
        graph = Graph.from_pairs(node, shared.row[keep], shared.col[keep], weight)
        return Network(self.path.name, graph)
