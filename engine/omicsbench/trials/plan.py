"""Expands a study into trials, each with an id that hashes all that determines it."""

import json
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from omicsbench.models.costs import Size
from omicsbench.results.results import PlanTables
from omicsbench.results.vocabulary import NO_GRAPH, REAL
from omicsbench.splits import PARTS, Split
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.models import ModelSpec
from omicsbench.study.nodes import Nodes
from omicsbench.study.schema import Study
from omicsbench.trials import streams
from omicsbench.trials.diagnostics import STABILITY, THRESHOLDS, Diagnostics
from omicsbench.trials.graphs import GraphMaker, StoredGraph
from omicsbench.trials.selection import PreparedSplit, Selection
from omicsbench.trials.trial import Trial, Workspace
from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id
from omicsgraph.store import GraphStore
from omicsgraph.tiles import Scheduler

# Part of every neural trial's id: raise it when the training loop's results change.
TRAINING_VERSION = 1


@dataclass
class Planner:
    """Collects the plan split by split, and caches the data of trials that are still to run."""

    study: Study
    workspace: Workspace
    precision: str
    finished: Container[str]
    scheduler: Scheduler = "threads"
    pending: dict[str, Trial] = field(default_factory=dict)
    _arms: list[dict[str, Any]] = field(default_factory=list)
    _graphs: list[dict[str, Any]] = field(default_factory=list)
    _genes: list[pd.DataFrame] = field(default_factory=list)
    _splits: list[pd.DataFrame] = field(default_factory=list)
    _stability: list[dict[str, Any]] = field(default_factory=list)
    _thresholds: list[dict[str, Any]] = field(default_factory=list)
    _gene_sets: list[pd.DataFrame] = field(default_factory=list)

    def add_cohort(self, inputs: CohortInputs, on_split: Callable[[], None]) -> None:
        cohort, diagnostics = inputs.cohort, Diagnostics(inputs, self.study.splits.seed)
        on_graphs: set[str] = set()
        for split in inputs.splits:
            part = np.empty(len(cohort.samples), dtype=object)
            for name in PARTS:
                part[getattr(split, name)] = name
            where = {"cohort": inputs.name, "split": split.number, "sample": cohort.samples}
            self._splits.append(
                pd.DataFrame(where | {"part": part, "group": cohort.group_numbers()})
            )
            prepared = PreparedSplit(cohort, split, inputs.spec)
            seed = [self.study.splits.seed, split.number, streams.SELECTION]
            first: dict[str, Graph] = {}
            for nodes, models in self._models_by_nodes(inputs):
                for selection in prepared.select(nodes, seed=seed):
                    graphs = self._add_selection(inputs, split, selection, models)
                    on_graphs.update(selection.data.genes if graphs else ())
                    if nodes == inputs.nodes and not first:
                        first = {one.graph: one.content for one in graphs if one.control == REAL}
            diagnostics.add(prepared, first)
            on_split()
        self._stability += diagnostics.stability()
        self._thresholds += diagnostics.thresholds
        members = inputs.gene_sets[inputs.gene_sets["gene"].isin(on_graphs)]
        self._gene_sets.append(members.assign(cohort=inputs.name))

    def tables(self) -> PlanTables:
        return PlanTables(
            plan=pd.DataFrame(self._arms).astype({"seed": "Int64", "stored_as": "string"}),
            splits=pd.concat(self._splits, ignore_index=True),
            genes=pd.concat(self._genes).drop_duplicates(ignore_index=True),
            graphs=pd.DataFrame(self._graphs, columns=_GRAPH_COLUMNS).drop_duplicates(
                ignore_index=True
            ),
            stability=pd.DataFrame(self._stability, columns=STABILITY),
            thresholds=pd.DataFrame(self._thresholds, columns=THRESHOLDS),
            gene_sets=pd.concat(self._gene_sets, ignore_index=True),
        )

    def _models_by_nodes(self, inputs: CohortInputs) -> list[tuple[Nodes, dict[str, ModelSpec]]]:
        groups: dict[str, tuple[Nodes, dict[str, ModelSpec]]] = {}
        for name, model in self._models.items():
            nodes = model.nodes or inputs.nodes
            groups.setdefault(nodes.model_dump_json(), (nodes, {}))[1][name] = model
        return list(groups.values())

    @cached_property
    def _models(self) -> dict[str, ModelSpec]:
        """The study's, with users' code copied to where the workers will import it."""
        models = dict(self.study.models)
        for name, model in self.study.models.items():
            if source := model.kind.source:
                kind = replace(model.kind, source=source.copied_to(self.workspace.cache))
                models[name] = replace(model, kind=kind)
        return models

    def _add_selection(
        self, inputs: CohortInputs, split: Split, selection: Selection, models: dict[str, ModelSpec]
    ) -> list[StoredGraph]:
        data = selection.data
        where = {"cohort": inputs.name, "split": split.number}
        nodes = {"nodes": json.dumps(selection.settings)}
        genes = pd.DataFrame({**where, **nodes, "gene": data.genes, "score": selection.scores})
        self._genes.append(genes.sort_values("score", ascending=False, kind="stable"))

        on_graphs = any(model.kind.family == "graph" for model in models.values())
        graphs = self._build_graphs(inputs, split, selection) if on_graphs else []
        self._graphs += [{**where, **nodes, **_graph_row(graph)} for graph in graphs]
        waiting = len(self.pending)
        for graph, seed, trial in self._trials(inputs.name, split, selection, graphs, models):
            self._arms.append(
                {
                    "trial_id": trial.id,
                    **where,
                    "model": trial.model,
                    "graph": graph.graph if graph else NO_GRAPH,
                    "control": graph.control if graph else REAL,
                    "seed": seed,
                    **nodes,
                    "settings": json.dumps(trial.settings, sort_keys=True),
                    "stored_as": trial.graph,
                }
            )
            if trial.id not in self.finished:
                self.pending.setdefault(trial.id, trial)
        if len(self.pending) > waiting:
            data.save(self.workspace.data_path(data.content_hash))
        return graphs

    def _build_graphs(
        self, inputs: CohortInputs, split: Split, selection: Selection
    ) -> list[StoredGraph]:
        store, scratch = GraphStore(self.workspace.store), GraphStore(self.workspace.cache / "zarr")
        maker = GraphMaker(store, store if self.study.keep_matrices else scratch, self.scheduler)
        seed = [self.study.splits.seed, split.number, streams.CONTROL]
        graphs = list(maker.for_split(inputs, self.study.controls, selection.data, seed))
        for name in scratch.matrices():
            scratch.remove(name)
        return graphs

    def _trials(
        self,
        cohort: str,
        split: Split,
        selection: Selection,
        graphs: list[StoredGraph],
        models: dict[str, ModelSpec],
    ) -> Iterator[tuple[StoredGraph | None, int | None, Trial]]:
        data = selection.data.content_hash
        patients, genes = selection.data.parts["train"].values.shape
        for name, model in models.items():
            kind = model.kind
            neural = kind.neural
            arms: list[StoredGraph | None] = [*graphs] if kind.family == "graph" else [None]
            seeds: list[int | None] = [*self.study.seeds] if kind.seeded else [None]
            # Code written for float32 often breaks under autocast, so users' models are spared it.
            precision = "float64" if not neural else "float32" if kind.source else self.precision
            method = [*kind.identity(), TRAINING_VERSION if neural else None]
            for graph, settings, seed in product(arms, model.configurations, seeds):
                stream = None if seed is None else streams.training_seed(seed, split.number)
                edges = graph and graph.content.content_hash
                size = Size(
                    kind, settings, patients, genes, graph.content.edge_count if graph else 0
                )
                trial = Trial(
                    id=content_id(
                        method, json.dumps(settings, sort_keys=True), data, edges, stream, precision
                    ),
                    cohort=cohort,
                    split=split.number,
                    model=name,
                    kind=kind,
                    settings=settings,
                    data=data,
                    graph=graph.stored_as if graph else None,
                    seed=stream,
                    precision=precision,
                    seconds=size.seconds(),
                    memory=size.memory(),
                )
                yield graph, seed, trial


_GRAPH_COLUMNS = [
    *("cohort", "split", "nodes", "graph", "control", "stored_as"),
    *("genes", "edges", "density", "isolated", "power", "scale_free", "edges_left"),
]


def _graph_row(stored: StoredGraph) -> dict[str, Any]:
    attrs = stored.content.attrs
    return {
        "graph": stored.graph,
        "control": stored.control,
        "stored_as": stored.stored_as,
        "genes": len(stored.content.node),
        **{key: attrs["statistics"][key] for key in ("edges", "density", "isolated")},
        **{key: attrs.get(key) for key in ("power", "scale_free", "edges_left")},
    }
