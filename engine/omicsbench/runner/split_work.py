"""All that one split needs before it trains. It is a Dask task, for any machine of a cluster."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.features import Features
from omicsbench.core.plantings import EFFECTS, Planting
from omicsbench.core.priors import GENE_GRAPH, Prior
from omicsbench.core.splits import Split, first_repeat
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.planting import plant
from omicsbench.fitting.prepared import PreparedSplit, SelectedGenes
from omicsbench.runner.diagnostics import SplitDiagnostics, diagnose
from omicsbench.runner.graphs import GraphMaker, SplitGraphs, StoredGraph
from omicsbench.steps.selection import WHOLE_GRAPH, GeneSelection
from omicsgraph.storage.tiles import Scheduler

Selections = Mapping[GeneSelection, Sequence[Prior]]  # and the priors that models take on each


@dataclass(frozen=True, eq=False)
class GraphFacts:
    """What the driver needs to know of a stored graph."""

    stored_as: str
    content_hash: str
    edges: int
    edge_share: float
    attrs: Mapping[str, Any]

    @classmethod
    def of(cls, graph: StoredGraph) -> "GraphFacts":
        content = graph.content
        edges = content.edge_count
        return cls(graph.stored_as, content.content_hash, edges, graph.edge_share, content.attrs)


@dataclass(frozen=True, eq=False)
class TrialInputs:
    """What the trials of one split on the same genes share. The data itself is in the cache."""

    split: Split
    selection: GeneSelection
    data_hash: str
    features: Features
    scores: np.ndarray
    by_labels: bool
    graphs: dict[tuple[str, str], GraphFacts]  # by the graph's name in the study, and control

    def serves(self, graph: str, control: str) -> bool:
        """Where a selection follows the graph, each arm has inputs to itself."""
        return graph == NO_GRAPH or (graph, control) in self.graphs


class PlantedInputs(NamedTuple):
    strength: float
    inputs: list[TrialInputs]


@dataclass(frozen=True, eq=False)
class SplitPlan:
    inputs: list[TrialInputs]
    planted: dict[Planting, PlantedInputs]
    diagnostics: SplitDiagnostics


@dataclass(frozen=True, eq=False)
class SplitWork:
    """The same for all splits of a cohort. It holds no model, whose code workers may lack."""

    fitter: Fitter
    selections: Selections
    planted_selections: Selections  # those of the positive controls
    graphs: GraphMaker
    nulls: Sequence[np.ndarray]  # permuted labels

    def prepare(self, number: int, scheduler: Scheduler = "synchronous") -> SplitPlan:
        """`scheduler` is for the tiles of its graphs."""
        splits = self.fitter.inputs.splits
        prepared = self.fitter.prepare(splits[number])
        real = _InputMaker(prepared, self.graphs, scheduler)
        inputs = real.inputs(self.selections)
        planted = {}
        if self.planted_selections and number < len(first_repeat(splits)):
            planted = dict(self._planted(real))
        diagnosed = self.fitter.inputs.nodes.selections()[0].without_graph()
        graphs = real.graphs(diagnosed, self.selections.get(diagnosed, ()))
        return SplitPlan(inputs, planted, diagnose(self.fitter, prepared, graphs, self.nulls))

    def _planted(self, real: "_InputMaker") -> Iterator[tuple[Planting, PlantedInputs]]:
        for name, effect in product(self.graphs.names, EFFECTS):
            graphs = self.graphs.for_planting(name)
            whole = real.whole_graph(name, graphs)
            prepared, strength = plant(real.prepared, whole.content, effect)
            inputs = _InputMaker(prepared, graphs, real.scheduler).inputs(self.planted_selections)
            yield Planting(name, effect), PlantedInputs(strength, inputs)


class _InputMaker:
    """For one split's values. Selections that pick the same genes share their graphs."""

    def __init__(self, prepared: PreparedSplit, maker: GraphMaker, scheduler: Scheduler) -> None:
        self.prepared = prepared
        self.scheduler = scheduler
        self._maker = maker
        self._built: dict[tuple[object, ...], SplitGraphs] = {}
        self._saved: set[str] = set()

    def inputs(self, selections: Selections) -> list[TrialInputs]:
        inputs = []
        for selection, priors in selections.items():
            if not selection.follows_graph:
                selected = self.prepared.select(selection)
                inputs.append(self._saved_inputs(selected, self._graphs_of(selected, priors)))
                continue
            for arm, whole in self.graphs(selection.whole(), priors).items():
                selected = self.prepared.select(selection, graph=whole.content)
                part = self._maker.part(whole, selected.data.features.nodes)
                inputs.append(self._saved_inputs(selected, {arm: part}))
        return inputs

    def graphs(self, selection: GeneSelection, priors: Sequence[Prior]) -> SplitGraphs:
        return self._graphs_of(self.prepared.select(selection), priors) if priors else {}

    def whole_graph(self, name: str, maker: GraphMaker) -> StoredGraph:
        """Over all genes. `maker` builds it if no model has needed it."""
        selected = self.prepared.select(WHOLE_GRAPH)
        key = _key(GENE_GRAPH, selected)
        if key in self._built:
            return self._built[key][name, REAL]
        return maker.real(name, selected, self.scheduler)

    def _graphs_of(self, selected: SelectedGenes, priors: Sequence[Prior]) -> SplitGraphs:
        graphs: SplitGraphs = {}
        for prior in priors:
            key = _key(prior, selected)
            if key not in self._built:
                split = self.prepared.split
                self._built[key] = self._maker.for_split(prior, split, selected, self.scheduler)
            graphs |= self._built[key]
        return graphs

    def _saved_inputs(self, selected: SelectedGenes, graphs: SplitGraphs) -> TrialInputs:
        data = selected.data
        if data.content_hash not in self._saved:
            self._maker.workspace.save_data(data)
            self._saved.add(data.content_hash)
        return TrialInputs(
            split=self.prepared.split,
            selection=selected.selection,
            data_hash=data.content_hash,
            features=data.features,
            scores=selected.scores,
            by_labels=selected.by_labels,
            graphs={arm: GraphFacts.of(graph) for arm, graph in graphs.items()},
        )


def _key(prior: Prior, selected: SelectedGenes) -> tuple[object, ...]:
    return (
        prior.name,
        selected.data.features.nodes,
        selected.linked,
        selected.selection.patient_share,
    )
