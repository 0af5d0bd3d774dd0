"""What the report says about genes and graphs, and could not work out without the measurements.

They are of the cohort's own `nodes`. Graphs are looked at for the first point of that grid.
A selector that follows the graph is looked at without one.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.permutations import permuted_labels
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.graphs import GraphSource
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.labels import nodes_label
from omicsbench.results.tables import Row
from omicsbench.runner.graphs import SplitGraphs
from omicsbench.steps.selection import GeneSelection
from omicsgraph.graphs.graph import Graph, pair_keys
from omicsgraph.kinds.base import FromMatrix
from omicsgraph.store.graph_store import GraphStore
from omicsgraph.store.queries import across_thresholds

_SPLITS = 5  # one repeat of the usual folds
_PERMUTATIONS = 3  # of the labels, for the genes; the graphs take only the first
_MOST_GENES = 3000  # beyond which graphs are not built again
_DECILES = np.arange(0.1, 1, 0.1)


class Chosen(NamedTuple):
    """Whose genes or edges."""

    selection: GeneSelection
    graph: str  # NO_GRAPH for the genes


@dataclass(frozen=True, eq=False)
class SplitDiagnostics:
    # The first layer's genes or edges as numbers: under the real labels, and then under permuted.
    items: dict[Chosen, list[np.ndarray]] = field(default_factory=dict)
    thresholds: list[Row] = field(default_factory=list)


def null_labels(inputs: CohortInputs, seed: int) -> list[np.ndarray]:
    splits = inputs.splits[:_SPLITS]
    return permuted_labels(inputs.cohort, splits, _PERMUTATIONS if len(splits) > 1 else 0, seed)


def diagnose(
    fitter: Fitter, prepared: PreparedSplit, graphs: SplitGraphs, nulls: Sequence[np.ndarray]
) -> SplitDiagnostics:
    """`graphs` are those of the first gene selection."""
    diagnostics = SplitDiagnostics()
    if prepared.split.number >= _SPLITS:
        return diagnostics
    inputs = fitter.inputs
    position = {gene: column for column, gene in enumerate(inputs.cohort.layer.genes)}
    real_graphs = {name: graph for (name, control), graph in graphs.items() if control == REAL}
    selections = [*dict.fromkeys(point.without_graph() for point in inputs.nodes.selections())]
    for labelling, labels in enumerate([None, *nulls]):
        for selection in selections:
            selected = prepared.select(selection, labels)
            data = selected.data
            genes = np.array([position[gene] for gene in data.features.nodes])
            diagnostics.items.setdefault(Chosen(selection, NO_GRAPH), []).append(genes)
            if selection != selections[0] or labelling > 1 or len(genes) > _MOST_GENES:
                continue
            for name, stored in real_graphs.items():
                source = fitter.graph_source(name, selected)
                graph = stored.content
                if graph.node != data.features.nodes:
                    graph = source.build_in_passing()
                elif prepared.split.number == 0 and labels is None:
                    for row in _at_thresholds(source, graph):
                        diagnostics.thresholds.append({"cohort": inputs.name, "graph": name} | row)
                first_ends, second_ends = genes[graph.edge_index]
                edges = pair_keys(first_ends, second_ends, len(position))
                diagnostics.items.setdefault(Chosen(selection, name), []).append(edges)
    return diagnostics


def stability_rows(cohort: str, splits: Sequence[SplitDiagnostics]) -> Iterator[Row]:
    by_labelling: dict[Chosen, dict[int, list[np.ndarray]]] = defaultdict(dict)
    for split in splits:
        for chosen, labellings in split.items.items():
            for labelling, items in enumerate(labellings):
                by_labelling[chosen].setdefault(labelling, []).append(items)
    for chosen, by_split in by_labelling.items():
        real, *nulls = map(recurrence, by_split.values())
        if nulls:
            yield {
                "cohort": cohort,
                "nodes": nodes_label(chosen.selection),
                "graph": chosen.graph,
                "splits": len(by_split[0]),
                "recurrence": real,
                "null_recurrence": np.mean(nulls),
            }


def _at_thresholds(source: GraphSource, graph: Graph) -> list[Row]:
    if isinstance(source.recipe, FromMatrix):
        with tempfile.TemporaryDirectory() as scratch:
            matrix = source.matrix(GraphStore(scratch))
            network = getattr(source.recipe, "network", None)
            return across_thresholds(matrix, None, network, None, "threads").to_dict("records")
    if len(set(graph.weight.tolist())) < 2:
        return []
    cuts = np.unique(np.quantile(graph.weight, _DECILES)).tolist()
    return across_thresholds(graph, cuts, None, None, "threads").to_dict("records")


def recurrence(per_split: list[np.ndarray]) -> float:
    """The chance that an item of one split is also in another split."""
    _, counts = np.unique(np.concatenate(per_split), return_counts=True)
    pairs = (len(per_split) - 1) * counts.sum()
    return float((counts * (counts - 1)).sum() / pairs) if pairs else np.nan
