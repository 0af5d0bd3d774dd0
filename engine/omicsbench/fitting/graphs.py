"""A split's graph, over its selected genes and from its training patients alone."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from omicsbench.fitting.data import TrialData
from omicsgraph.graphs.graph import Graph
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
    data: TrialData

    @cached_property
    def _association(self) -> Association:
        assert isinstance(self.recipe, FromMatrix)
        return Association(self.data.on_nodes, self.data.features.nodes, self.recipe.measure)

    @cached_property
    def _subnetwork(self) -> Graph:
        return self.networks[self.recipe.name].subgraph(self.data.features.nodes)

    @property
    def input_hash(self) -> str:
        if isinstance(self.recipe, FromMatrix):
            return self._association.input_hash
        return self._subnetwork.content_hash

    def matrix(self, matrices: GraphStore, scheduler: Scheduler = "threads") -> Matrix:
        """Of a graph that is cut from one."""
        name = self._association.default_name
        return self._association.compute(matrices, name, scheduler=scheduler)

    def build(self, matrices: GraphStore, scheduler: Scheduler = "threads") -> Graph:
        """`matrices` takes those that it needs on the way."""
        if not isinstance(self.recipe, FromMatrix):
            return self._subnetwork
        return self.recipe.build(self.matrix(matrices, scheduler), matrices, scheduler)

    def build_in_passing(self) -> Graph:
        """Nothing of it stays on the disk."""
        with tempfile.TemporaryDirectory() as scratch:
            return self.build(GraphStore(scratch))
