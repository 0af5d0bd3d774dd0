"""All that one split needs before it trains. It is a Dask task, for any machine of a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.splits import Split
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.runner.diagnostics import SplitDiagnostics, diagnose
from omicsbench.runner.graphs import GraphMaker, SplitGraphs, StoredGraph
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import Selector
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

    inputs: CohortInputs
    selections: Mapping[GeneSelection, bool]  # and whether any model takes graphs on each
    selectors: Mapping[str, Selector]  # carried along, since another process lacks a script's own
    graphs: GraphMaker
    nulls: Sequence[np.ndarray]  # permuted labels

    def prepare(self, number: int, scheduler: Scheduler = "synchronous") -> SplitPlan:
        """`scheduler` is for the tiles of its graphs."""
        cohort, split = self.inputs.cohort, self.inputs.splits[number]
        prepared = PreparedSplit(cohort, split, self.inputs.spec, self.graphs.seed, self.selectors)
        by_nodes: dict[Sequence[str], SplitGraphs] = {}
        shared = {}
        for selection, takes_graphs in self.selections.items():
            selected = prepared.select(selection)
            data, nodes = selected.data, selected.data.features.nodes
            self.graphs.workspace.save_data(data)
            if takes_graphs and nodes not in by_nodes:
                by_nodes[nodes] = self.graphs.for_split(split.number, data, scheduler)
            graphs = (
                {key: GraphFacts.of(one) for key, one in by_nodes[nodes].items()}
                if takes_graphs
                else {}
            )
            about = data.content_hash, data.features, selected.scores, selected.by_labels
            shared[selection] = TrialInputs(split, selection, *about, graphs)
        first = shared.get(self.inputs.nodes.selections()[0])
        diagnosed = by_nodes[first.features.nodes] if first and first.graphs else {}
        return SplitPlan(shared, diagnose(self.inputs, prepared, diagnosed, self.nulls))
