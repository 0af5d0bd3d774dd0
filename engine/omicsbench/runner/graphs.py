"""Puts each split's graphs and their controls into the store, unless they are there already."""

import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from omicsbase.hashing import content_id
from omicsbase.paths import remove_folder
from omicsbench.core import seeds
from omicsbench.core.arms import REAL
from omicsbench.fitting.data import TrialData
from omicsbench.runner.workspace import Workspace
from omicsgraph.graphs.controls import control_graph, control_recipe
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.measures.association import Association
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.store.graph_store import GraphStore


@dataclass(frozen=True)
class StoredGraph:
    stored_as: str
    content: Graph


SplitGraphs = dict[tuple[str, str], StoredGraph]  # by the graph's name in the study, and control


@dataclass(frozen=True, eq=False)
class GraphMaker:
    """For one cohort."""

    recipes: Sequence[Recipe]
    networks: Mapping[str, Graph]  # by name, the graphs that do not depend on the split
    controls: Sequence[str]
    seed: int
    keep_matrices: bool
    workspace: Workspace

    def for_split(self, split: int, data: TrialData, scheduler: Scheduler) -> SplitGraphs:
        seed, graphs, store = (
            [self.seed, split, seeds.CONTROL],
            {},
            GraphStore(self.workspace.store),
        )
        scratch = self.workspace.cache / f"zarr-{uuid.uuid4().hex}"
        for recipe in self.recipes:
            matrices = store if self.keep_matrices else GraphStore(scratch)
            real = graphs[recipe.name, REAL] = self._real(recipe, data, store, matrices, scheduler)
            for control in self.controls:
                draw = partial(control_graph, real.content, control, seed=seed)
                origin = control_recipe(control, seed), real.content.content_hash
                graphs[recipe.name, control] = _stored(store, *origin, draw)
        remove_folder(scratch)
        return graphs

    def _real(
        self,
        recipe: Recipe,
        data: TrialData,
        store: GraphStore,
        matrices: GraphStore,
        scheduler: Scheduler,
    ) -> StoredGraph:
        if not isinstance(recipe, FromMatrix):
            graph = self.networks[recipe.name].subgraph(data.features.nodes)
            return _stored(store, recipe.identity(), graph.content_hash, lambda: graph)

        association = Association(data.on_nodes, data.features.nodes, recipe.measure)
        store.require_room(edges=recipe.known_size(len(data.features.nodes))[1])
        matrix = partial(
            association.compute, matrices, association.default_name, scheduler=scheduler
        )
        if self.keep_matrices:
            matrix()

        def build() -> Graph:
            return recipe.build(matrix(), matrices, scheduler)

        return _stored(store, recipe.identity(), association.input_hash, build)


def _stored(
    store: GraphStore, recipe: dict[str, Any], input_hash: str, build: Callable[[], Graph]
) -> StoredGraph:
    name = f"{recipe['kind']}-{content_id(recipe, input_hash)}"
    if store.has("graphs", name):
        return StoredGraph(name, store.graph(name))
    return StoredGraph(name, store.write_graph(name, build(), recipe=recipe, input_hash=input_hash))


def unstored_graph(recipe: Recipe, networks: Mapping[str, Graph], data: TrialData) -> Graph:
    if not isinstance(recipe, FromMatrix):
        return networks[recipe.name].subgraph(data.features.nodes)
    with tempfile.TemporaryDirectory() as scratch:
        store = GraphStore(scratch)
        return recipe.build(training_matrix(recipe, data, store), store)


def training_matrix(recipe: FromMatrix, data: TrialData, store: GraphStore) -> Matrix:
    association = Association(data.on_nodes, data.features.nodes, recipe.measure)
    return association.compute(store, association.default_name)
