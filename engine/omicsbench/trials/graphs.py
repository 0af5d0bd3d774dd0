"""Puts each split's graphs and their controls into the store, unless they are there already."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from omicsbench.results.vocabulary import REAL
from omicsbench.study.inputs import CohortInputs
from omicsbench.trials.data import TrialData
from omicsgraph.association import Association
from omicsgraph.controls import control_graph, control_recipe
from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.matrix import Matrix
from omicsgraph.store import GraphStore
from omicsgraph.tiles import Scheduler


@dataclass(frozen=True)
class StoredGraph:
    graph: str  # its name in the study
    control: str
    stored_as: str
    content: Graph


@dataclass(frozen=True)
class GraphMaker:
    store: GraphStore
    matrices: GraphStore  # the same store if the study keeps its matrices, else a scratch one
    scheduler: Scheduler = "threads"

    def for_split(
        self, inputs: CohortInputs, controls: Sequence[str], data: TrialData, seed: list[int]
    ) -> Iterator[StoredGraph]:
        for recipe in inputs.graphs:
            name, real = self._real(recipe, inputs, data)
            yield StoredGraph(recipe.name, REAL, name, real)
            for control in controls:
                draw = partial(control_graph, real, control, seed=seed)
                stored = self._stored(control_recipe(control, seed), real.content_hash, draw)
                yield StoredGraph(recipe.name, control, *stored)

    def _real(self, recipe: Recipe, inputs: CohortInputs, data: TrialData) -> tuple[str, Graph]:
        if not isinstance(recipe, FromMatrix):
            graph = inputs.networks[recipe.name].subgraph(data.genes)
            return self._stored(recipe.identity(), graph.content_hash, lambda: graph)

        # The training rows are all that a graph may see.
        association = Association(data.parts["train"].values, data.genes, recipe.measure)
        self.store.require_room(edges=recipe.known_size(len(data.genes))[1])
        matrix = partial(
            association.compute, self.matrices, association.default_name, scheduler=self.scheduler
        )
        if self.matrices is self.store:
            matrix()
        return self._stored(
            recipe.identity(),
            association.input_hash,
            lambda: recipe.build(matrix(), self.matrices, self.scheduler),
        )

    def _stored(
        self, recipe: dict[str, Any], input_hash: str, build: Callable[[], Graph]
    ) -> tuple[str, Graph]:
        name = f"{recipe['kind']}-{content_id(recipe, input_hash)}"
        if self.store.has("graphs", name):
            return name, self.store.graph(name)
        return name, self.store.write_graph(name, build(), recipe=recipe, input_hash=input_hash)


def unstored_graph(recipe: Recipe, inputs: CohortInputs, data: TrialData) -> Graph:
    if not isinstance(recipe, FromMatrix):
        return inputs.networks[recipe.name].subgraph(data.genes)
    with tempfile.TemporaryDirectory() as scratch:
        store = GraphStore(scratch)
        return recipe.build(training_matrix(recipe, data, store), store)


def training_matrix(recipe: FromMatrix, data: TrialData, store: GraphStore) -> Matrix:
    association = Association(data.parts["train"].values, data.genes, recipe.measure)
    return association.compute(store, association.default_name)
