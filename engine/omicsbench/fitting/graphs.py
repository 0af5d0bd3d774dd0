"""A split's graph, over its selected genes and from its training patients alone."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.fitting.prepared import SelectedGenes
from omicsgraph.graphs.graph import Graph, pair_count
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.measures.association import Association
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.store.graph_store import GraphStore


@dataclass(frozen=True, eq=False)
class GraphSource:
    """What a graph is built from. It has a name before it is built, so a store can be asked."""

    recipe: Recipe
    networks: Mapping[str, Graph]  # by name, the graphs that do not depend on the split
    selected: SelectedGenes

    @property
    def _nodes(self) -> Sequence[str]:
        return self.selected.data.features.nodes

    @property
    def _links_all(self) -> bool:
        return len(self.selected.linked) == len(self._nodes)

    @cached_property
    def _association(self) -> Association:
        assert isinstance(self.recipe, FromMatrix)
        linked = self.selected.linked
        values = np.take(self.selected.data.parts["train"].values, linked, axis=1)
        genes = tuple(self._nodes[position] for position in linked)
        return Association(values, genes, self.recipe.measure)

    @cached_property
    def _subnetwork(self) -> Graph:
        return self.networks[self.recipe.name].subgraph(self._nodes)

    @property
    def input_hash(self) -> str:
        if not isinstance(self.recipe, FromMatrix):
            return self._subnetwork.content_hash
        if self._links_all:
            return self._association.input_hash
        return content_id(self._association.input_hash, self._nodes)

    def edge_share(self, genes: int) -> float:
        """Of the graph on all `genes` of the cohort. One from the data is taken to be as dense."""
        if isinstance(self.recipe, FromMatrix):
            return pair_count(len(self.selected.linked)) / max(pair_count(genes), 1)
        return self._subnetwork.edge_count / max(self.networks[self.recipe.name].edge_count, 1)

    def matrix(self, matrices: GraphStore, scheduler: Scheduler = "threads") -> Matrix:
        """Of a graph that is cut from one."""
        name = self._association.default_name
        return self._association.compute(matrices, name, scheduler=scheduler)

    def build(self, matrices: GraphStore, scheduler: Scheduler = "threads") -> Graph:
        """`matrices` takes those that it needs on the way."""
        if not isinstance(self.recipe, FromMatrix):
            return self._subnetwork
        graph = self.recipe.build(self.matrix(matrices, scheduler), matrices, scheduler)
        if self._links_all:
            return graph
        return part_of(graph, self._nodes)

    def build_in_passing(self) -> Graph:
        """Nothing of it stays on the disk."""
        with tempfile.TemporaryDirectory() as scratch:
            return self.build(GraphStore(scratch))


def part_of(graph: Graph, genes: Sequence[str]) -> Graph:
    """The edges among `genes`, with the facts on how `graph` was made."""
    return replace(graph.subgraph(genes), attrs=graph.attrs)
