"""Puts each split's graphs and their controls into the store, unless they are there already."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from omicsbench.graph_kinds.base import GraphJob, GraphSource
from omicsbench.results.vocabulary import REAL
from omicsbench.trials.data import TrialData
from omicsgraph.controls import control_graph
from omicsgraph.graph import Graph
from omicsgraph.store import GraphStore

CONTROLS_VERSION = 1


@dataclass(frozen=True)
class StoredGraph:
    graph: str  # its name in the study
    control: str
    stored_as: str
    content: Graph


def split_graphs(
    sources: dict[str, GraphSource],
    controls: Sequence[str],
    data: TrialData,
    *,
    seed: list[int],
    store: GraphStore,
    matrices: GraphStore,
) -> Iterator[StoredGraph]:
    def stored(job: GraphJob) -> Graph:
        # Building is what makes the matrix, so it is not skipped where matrices are kept.
        if store.has("graphs", job.name) and matrices is not store:
            return store.graph(job.name)
        graph = job.build(matrices)
        return store.write_graph(job.name, graph, recipe=job.recipe, input_hash=job.input_hash)

    for name, source in sources.items():
        job = source.job(data.genes, data.parts["train"].values)
        real = stored(job)
        yield StoredGraph(name, REAL, job.name, real)
        for control in controls:
            recipe = {"kind": control, "seed": seed, "version": CONTROLS_VERSION}
            job = GraphJob(recipe, real.content_hash, partial(_draw, real, control, seed))
            yield StoredGraph(name, control, job.name, stored(job))


def _draw(real: Graph, control: str, seed: list[int], matrices: GraphStore) -> Graph:
    return control_graph(real, control, seed=seed)
