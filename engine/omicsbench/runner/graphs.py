"""Puts each split's graphs and their controls into the store, unless they are there already."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from omicsbase.hashing import content_id
from omicsbase.paths import remove_folder
from omicsbench.core.arms import REAL
from omicsbench.core.priors import Prior
from omicsbench.core.splits import Split
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.graphs import GraphSource
from omicsbench.fitting.prepared import SelectedGenes
from omicsbench.runner.workspace import Workspace
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import FromMatrix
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

    fitter: Fitter
    controls: Sequence[str]
    keep_matrices: bool
    workspace: Workspace

    def for_split(
        self, prior: Prior, split: Split, selected: SelectedGenes, scheduler: Scheduler
    ) -> SplitGraphs:
        """All that a model with this prior runs on."""
        store = GraphStore(self.workspace.store)
        scratch = self.workspace.cache / f"zarr-{uuid.uuid4().hex}"
        seed = self.fitter.control_seed(split)
        names = [recipe.name for recipe in self.fitter.inputs.graphs]
        graphs = {}
        for name, control in prior.arms(names, self.controls):
            if control == REAL:
                matrices = store if self.keep_matrices else GraphStore(scratch)
                source = self.fitter.graph_source(name, selected)
                graphs[name, REAL] = self._real(source, store, matrices, scheduler)
            else:
                real = graphs[name, REAL].content
                recipe = prior.control_recipe(control, seed)
                draw = partial(prior.draw_control, real, control, seed)
                graphs[name, control] = _stored(store, recipe, real.content_hash, draw)
        remove_folder(scratch)
        return graphs

    def _real(
        self, source: GraphSource, store: GraphStore, matrices: GraphStore, scheduler: Scheduler
    ) -> StoredGraph:
        if isinstance(source.recipe, FromMatrix):
            _, edges = source.recipe.known_size(len(source.selected.linked))
            store.require_room(edges=edges)
            if self.keep_matrices:  # also where the graph is stored already
                source.matrix(matrices, scheduler)
        build = partial(source.build, matrices, scheduler)
        return _stored(store, source.recipe.identity(), source.input_hash, build)


def _stored(
    store: GraphStore, recipe: dict[str, object], input_hash: str, build: Callable[[], Graph]
) -> StoredGraph:
    name = f"{recipe['kind']}-{content_id(recipe, input_hash)}"
    if store.has("graphs", name):
        return StoredGraph(name, store.graph(name))
    return StoredGraph(name, store.write_graph(name, build(), recipe=recipe, input_hash=input_hash))
