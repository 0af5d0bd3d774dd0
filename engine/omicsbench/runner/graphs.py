"""Puts each split's graphs and their controls into the store, unless they are there already."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from omicsbase.hashing import content_id
from omicsbench.core import seeds
from omicsbench.core.arms import REAL
from omicsbench.runner.data import TrialData
from omicsbench.runner.workspace import Resources
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.schema import Study
from omicsgraph.graphs.controls import control_graph, control_recipe
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.measures.association import Association
from omicsgraph.storage.matrix import Matrix
from omicsgraph.store.graph_store import GraphStore


@dataclass(frozen=True)
class StoredGraph:
    stored_as: str
    content: Graph


SplitGraphs = dict[tuple[str, str], StoredGraph]  # by the graph's name in the study, and control


class GraphMaker:
    def __init__(self, study: Study, resources: Resources) -> None:
        self.study, self.scheduler, workspace = study, resources.scheduler, resources.workspace
        self.store, self.scratch = GraphStore(workspace.store), GraphStore(workspace.cache / "zarr")
        self.matrices = self.store if study.keep_matrices else self.scratch

    def for_split(self, inputs: CohortInputs, split: int, data: TrialData) -> SplitGraphs:
        seed, graphs = [self.study.splits.seed, split, seeds.CONTROL], {}
        for recipe in inputs.graphs:
            real = graphs[recipe.name, REAL] = self._real(recipe, inputs, data)
            for control in self.study.controls:
                draw = partial(control_graph, real.content, control, seed=seed)
                null = self._stored(control_recipe(control, seed), real.content.content_hash, draw)
                graphs[recipe.name, control] = null
        for name in self.scratch.matrices():
            self.scratch.remove(name)
        return graphs

    def _real(self, recipe: Recipe, inputs: CohortInputs, data: TrialData) -> StoredGraph:
        if not isinstance(recipe, FromMatrix):
            graph = inputs.networks[recipe.name].subgraph(data.genes)
            return self._stored(recipe.identity(), graph.content_hash, lambda: graph)

        # The training rows are all that a graph may see.
        association = Association(data.parts["train"].values, data.genes, recipe.measure)
        self.store.require_room(edges=recipe.known_size(len(data.genes))[1])
        name, scheduler = association.default_name, self.scheduler
        matrix = partial(association.compute, self.matrices, name, scheduler=scheduler)
        if self.matrices is self.store:
            matrix()

        def build() -> Graph:
            return recipe.build(matrix(), self.matrices, scheduler)

        return self._stored(recipe.identity(), association.input_hash, build)

    def _stored(
        self, recipe: dict[str, Any], input_hash: str, build: Callable[[], Graph]
    ) -> StoredGraph:
        name = f"{recipe['kind']}-{content_id(recipe, input_hash)}"
        if self.store.has("graphs", name):
            return StoredGraph(name, self.store.graph(name))
        graph = self.store.write_graph(name, build(), recipe=recipe, input_hash=input_hash)
        return StoredGraph(name, graph)


def unstored_graph(recipe: Recipe, inputs: CohortInputs, data: TrialData) -> Graph:
    if not isinstance(recipe, FromMatrix):
        return inputs.networks[recipe.name].subgraph(data.genes)
    with tempfile.TemporaryDirectory() as scratch:
        store = GraphStore(scratch)
        return recipe.build(training_matrix(recipe, data, store), store)


def training_matrix(recipe: FromMatrix, data: TrialData, store: GraphStore) -> Matrix:
    association = Association(data.parts["train"].values, data.genes, recipe.measure)
    return association.compute(store, association.default_name)
