"""Puts each split's graphs and their controls into the store, unless they are there already."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from omicsbase.hashing import content_id
from omicsbase.paths import remove_folder
from omicsbench.core.arms import REAL
from omicsbench.core.priors import REMOVALS, Prior
from omicsbench.core.splits import Split
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.graphs import part_of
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
    edge_share: float  # of those that the graph has on all of the cohort's genes


SplitGraphs = dict[tuple[str, str], StoredGraph]  # by the graph's name in the study, and control


@dataclass(frozen=True, eq=False)
class GraphMaker:
    """For one cohort."""

    fitter: Fitter
    names: Sequence[str]  # of its graphs
    controls: Sequence[str]
    keep_matrices: bool
    workspace: Workspace

    def for_planting(self, name: str) -> "GraphMaker":
        return replace(self, names=[name], controls=REMOVALS, keep_matrices=False)

    def for_split(
        self, prior: Prior, split: Split, selected: SelectedGenes, scheduler: Scheduler
    ) -> SplitGraphs:
        """All that a model with this prior runs on."""
        seed = self.fitter.control_seed(split)
        graphs = {}
        for name, control in prior.arms(self.names, self.controls):
            if control == REAL:
                graphs[name, REAL] = self.real(name, selected, scheduler)
            else:
                real = graphs[name, REAL]
                draw = partial(prior.draw_control, real.content, control, seed)
                recipe = prior.control_recipe(control, seed)
                graphs[name, control] = self._derived(real, recipe, draw)
        return graphs

    def real(self, name: str, selected: SelectedGenes, scheduler: Scheduler) -> StoredGraph:
        store = GraphStore(self.workspace.store)
        scratch = self.workspace.cache / f"zarr-{uuid.uuid4().hex}"
        matrices = store if self.keep_matrices else GraphStore(scratch)
        source = self.fitter.graph_source(name, selected)
        if isinstance(source.recipe, FromMatrix):
            _, edges = source.recipe.known_size(len(selected.linked))
            store.require_room(edges=edges)
            if self.keep_matrices:  # also where the graph is stored already
                source.matrix(matrices, scheduler)
        build = partial(source.build, matrices, scheduler)
        stored_as, graph = _stored(store, source.recipe.identity(), source.input_hash, build)
        remove_folder(scratch)
        genes = len(self.fitter.inputs.cohort.layer.genes)
        return StoredGraph(stored_as, graph, source.edge_share(genes))

    def part(self, whole: StoredGraph, genes: Sequence[str]) -> StoredGraph:
        recipe: dict[str, object] = {"kind": "subgraph", "genes": content_id(genes)}
        return self._derived(whole, recipe, partial(part_of, whole.content, genes))

    def _derived(
        self, origin: StoredGraph, recipe: dict[str, object], build: Callable[[], Graph]
    ) -> StoredGraph:
        store = GraphStore(self.workspace.store)
        stored_as, graph = _stored(store, recipe, origin.content.content_hash, build)
        share = origin.edge_share * graph.edge_count / max(origin.content.edge_count, 1)
        return StoredGraph(stored_as, graph, share)


def _stored(
    store: GraphStore, recipe: dict[str, object], input_hash: str, build: Callable[[], Graph]
) -> tuple[str, Graph]:
    name = f"{recipe['kind']}-{content_id(recipe, input_hash)}"
    if store.has("graphs", name):
        return name, store.graph(name)
    return name, store.write_graph(name, build(), recipe=recipe, input_hash=input_hash)
