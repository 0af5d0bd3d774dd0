"""All that one split needs before it trains. It is a Dask task, for any machine of a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.priors import Prior
from omicsbench.core.splits import Split
from omicsbench.fitting.fitter import Fitter
from omicsbench.runner.diagnostics import SplitDiagnostics, diagnose
from omicsbench.runner.graphs import GraphMaker, SplitGraphs, StoredGraph
from omicsbench.steps.selection import GeneSelection
from omicsgraph.storage.tiles import Scheduler


@dataclass(frozen=True, eq=False)
class GraphFacts:
    """What the driver needs to know of a stored graph."""

    stored_as: str
    content_hash: str
    edges: int
    attrs: Mapping[str, Any]

    @classmethod
    def of(cls, graph: StoredGraph) -> "GraphFacts":
        content = graph.content
        return cls(graph.stored_as, content.content_hash, content.edge_count, content.attrs)


@dataclass(frozen=True, eq=False)
class TrialInputs:
    """What the trials of one split and gene selection share. The data itself is in the cache."""

    split: Split
    selection: GeneSelection
    data_hash: str
    features: Features
    scores: np.ndarray
    by_labels: bool
    graphs: dict[tuple[str, str], GraphFacts]  # by the graph's name in the study, and control


@dataclass(frozen=True, eq=False)
class SplitPlan:
    inputs: dict[GeneSelection, TrialInputs]
    diagnostics: SplitDiagnostics


@dataclass(frozen=True, eq=False)
class SplitWork:
    """The same for all splits of a cohort. It holds no model, whose code workers may lack."""

    fitter: Fitter
    selections: Mapping[GeneSelection, Sequence[Prior]]  # and the priors that models take on each
    graphs: GraphMaker
    nulls: Sequence[np.ndarray]  # permuted labels

    def prepare(self, number: int, scheduler: Scheduler = "synchronous") -> SplitPlan:
        """`scheduler` is for the tiles of its graphs."""
        split = self.fitter.inputs.splits[number]
        prepared = self.fitter.prepare(split)
        # Selections that pick the same genes share their graphs.
        built: dict[tuple[object, ...], SplitGraphs] = {}
        graphs: dict[GeneSelection, SplitGraphs] = {}
        shared = {}
        for selection, priors in self.selections.items():
            selected = prepared.select(selection)
            data = selected.data
            self.graphs.workspace.save_data(data)
            graphs[selection] = {}
            for prior in priors:
                key = (prior.name, data.features.nodes, selected.linked)
                if key not in built:
                    built[key] = self.graphs.for_split(prior, split, selected, scheduler)
                graphs[selection] |= built[key]
            shared[selection] = TrialInputs(
                split=split,
                selection=selection,
                data_hash=data.content_hash,
                features=data.features,
                scores=selected.scores,
                by_labels=selected.by_labels,
                graphs={arm: GraphFacts.of(graph) for arm, graph in graphs[selection].items()},
            )
        diagnosed = graphs.get(self.fitter.inputs.nodes.selections()[0], {})
        return SplitPlan(shared, diagnose(self.fitter, prepared, diagnosed, self.nulls))
