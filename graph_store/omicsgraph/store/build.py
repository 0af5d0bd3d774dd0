"""Adds graphs, controls and modules to a store, from users' tables."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from omicsbase.errors import InputError, require_known, require_unique
from omicsbase.schema import validate
from omicsgraph.graphs.controls import CONTROLS, control_graph, control_recipe
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds import GRAPH_KINDS
from omicsgraph.kinds.base import FromMatrix, FromNetwork
from omicsgraph.measures.association import Association
from omicsgraph.measures.measurements import Measurements
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler

if TYPE_CHECKING:
    from omicsgraph.measures.association import PatientsByGenes


GraphData: TypeAlias = "PatientsByGenes | Matrix | Sequence[str] | None"

_ABOVE_ANY_LOG = 100


def add_graph(
    store: Storage, name: str, data: "GraphData", settings: dict[str, Any], scheduler: Scheduler
) -> Graph:
    store.has("graphs", name)  # refuses a bad name before any work
    kind = settings["kind"]
    require_known(kind, GRAPH_KINDS, "kind")
    if isinstance(data, Matrix) and issubclass(GRAPH_KINDS[kind], FromMatrix):
        measure = data.attrs["recipe"]["measure"]
        if settings.setdefault("measure", measure) != measure:
            raise InputError(f"the matrix {data.name} holds {measure}, not {settings['measure']}")
    recipe = validate(GRAPH_KINDS[kind], {"name": name, **settings}, kind, Path())
    if isinstance(recipe, FromNetwork):
        graph = recipe.graph(None if data is None else _genes_of(data))
        identity = recipe.identity()
        return store.write_graph(name, graph, recipe=identity, input_hash=graph.content_hash)
    assert isinstance(recipe, FromMatrix)
    if data is None:
        raise InputError(f"a {kind} graph needs measurements, or a matrix")
    source = data if isinstance(data, Matrix) else Association.of(data, recipe.measure)
    return _from_matrix(store, recipe, source, scheduler)


def add_control(store: Storage, name: str, real: Graph, control: str, seed: int) -> Graph:
    require_known(control, CONTROLS, "control")
    if seed < 0:
        raise InputError(f"the seed is {seed}; it cannot be negative")
    recipe, input_hash = control_recipe(control, [seed]), real.content_hash
    if store.holds("graphs", name, recipe=recipe, input_hash=input_hash):
        return store.graph(name)
    store.require_room(edges=real.edge_count)
    null = control_graph(real, control, seed=[seed])
    return store.write_graph(name, null, recipe=recipe, input_hash=input_hash)


def add_modules(
    store: Storage,
    name: str,
    data: "PatientsByGenes",
    settings: dict[str, Any],
    scheduler: Scheduler,
) -> None:
    from omicsgraph.modules.detection import ModuleRecipe, find_modules  # graphs do without these

    recipe = validate(ModuleRecipe, settings, "modules", Path())
    table = Association.of(data, recipe.measure)
    # The reader that makes `Measurements` has looked at the scale already.
    if not isinstance(data, Measurements) and np.mean(table.values > _ABOVE_ANY_LOG) > 0.01:
        advice = "normalise and log them first, or give their file to `omicsbench store modules`"
        warnings.warn(f"the values look like raw counts or intensities; {advice}", stacklevel=3)
    find_modules(store, name, table, recipe, scheduler)


def _genes_of(data: "PatientsByGenes | Matrix | Sequence[str]") -> list[str]:
    if isinstance(data, str):
        raise InputError(f"expected a table, a matrix or a list of genes, not the text {data!r}")
    listed: Any = data.genes if isinstance(data, Matrix) else getattr(data, "columns", data)
    genes = [str(gene) for gene in listed]
    require_unique(genes, "the data repeats the gene")
    return genes


def _from_matrix(
    store: Storage, recipe: FromMatrix, source: Matrix | Association, scheduler: Scheduler
) -> Graph:
    input_hash = source.attrs["input_hash"] if isinstance(source, Matrix) else source.input_hash
    identity = recipe.identity()
    if store.holds("graphs", recipe.name, recipe=identity, input_hash=input_hash):
        return store.graph(recipe.name)

    matrices, edges = recipe.known_size(len(source.genes))
    if isinstance(source, Association):
        source = source.stored(store, scheduler, matrices=matrices, edges=edges)
    else:
        store.require_room(edges=edges)
    graph = recipe.build(source, store, scheduler)
    graph = replace(graph, attrs={**graph.attrs, "matrix": source.name})
    return store.write_graph(recipe.name, graph, recipe=identity, input_hash=input_hash)
