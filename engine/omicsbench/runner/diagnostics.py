"""What the report says about genes and graphs, and could not work out without the measurements.

They are of the cohort's own `nodes`. Graphs are looked at for the first point of that grid.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.permutations import permuted_labels
from omicsbench.fitting.data import TrialData
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.tables import Row
from omicsbench.runner.graphs import SplitGraphs, training_matrix, unstored_graph
from omicsgraph.graphs.graph import Graph, pair_keys
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.store.graph_store import GraphStore
from omicsgraph.store.queries import across_thresholds

_SPLITS, _PERMUTATIONS = 5, 3
_MOST_GENES = 3000  # beyond which graphs are not built again


@dataclass(frozen=True, eq=False)
class SplitDiagnostics:
    # The first layer's genes or edges as numbers, by nodes, graph and labelling. 0 is the real one.
    items: dict[tuple[str, str, int], np.ndarray] = field(default_factory=dict)
    thresholds: list[Row] = field(default_factory=list)


def null_labels(inputs: CohortInputs, seed: int) -> list[np.ndarray]:
    splits = inputs.splits[:_SPLITS]
    return permuted_labels(inputs.cohort, splits, _PERMUTATIONS if len(splits) > 1 else 0, seed)


def diagnose(
    inputs: CohortInputs, prepared: PreparedSplit, graphs: SplitGraphs, nulls: Sequence[np.ndarray]
) -> SplitDiagnostics:
    """`graphs` are those of the first gene selection."""
    found, number = SplitDiagnostics(), prepared.split.number
    if number >= _SPLITS:
        return found
    position = {gene: column for column, gene in enumerate(inputs.cohort.layer.genes)}
    for labelling, labels in enumerate([None, *nulls]):
        for point, selection in enumerate(inputs.nodes.selections()):
            data = prepared.select(selection, labels).data
            genes = np.array([position[gene] for gene in data.features.nodes])
            found.items[selection.label, NO_GRAPH, labelling] = genes
            if point or labelling > 1 or len(genes) > _MOST_GENES:
                continue
            for recipe in inputs.graphs if graphs else ():
                graph = graphs[recipe.name, REAL].content
                if graph.node != data.features.nodes:
                    graph = unstored_graph(recipe, inputs.networks, data)
                elif number == labelling == 0:
                    where = {"cohort": inputs.name, "graph": recipe.name}
                    found.thresholds.extend(
                        where | row for row in _at_thresholds(recipe, graph, data)
                    )
                source, target = genes[graph.edge_index]
                edges = pair_keys(source, target, len(position))
                found.items[selection.label, recipe.name, labelling] = edges
    return found


def stability_rows(cohort: str, splits: Sequence[SplitDiagnostics]) -> Iterator[Row]:
    by_labelling: dict[tuple[str, str], dict[int, list[np.ndarray]]] = defaultdict(dict)
    for split in splits:
        for (nodes, graph, labelling), items in split.items.items():
            by_labelling[nodes, graph].setdefault(labelling, []).append(items)
    for (nodes, graph), own in by_labelling.items():
        real, *nulls = map(recurrence, own.values())
        if nulls:
            found = {"recurrence": real, "null_recurrence": np.mean(nulls), "splits": len(own[0])}
            yield {"cohort": cohort, "nodes": nodes, "graph": graph} | found


def _at_thresholds(recipe: Recipe, graph: Graph, data: TrialData) -> list[Row]:
    if isinstance(recipe, FromMatrix):
        with tempfile.TemporaryDirectory() as scratch:
            matrix = training_matrix(recipe, data, GraphStore(scratch))
            network = getattr(recipe, "network", None)
            return across_thresholds(matrix, None, network, None, "threads").to_dict("records")
    if len(set(graph.weight.tolist())) < 2:
        return []
    cuts = np.unique(np.quantile(graph.weight, np.arange(0.1, 1, 0.1))).tolist()
    return across_thresholds(graph, cuts, None, None, "threads").to_dict("records")


def recurrence(per_split: list[np.ndarray]) -> float:
    """The chance that an item of one split is also in another split."""
    counts = np.unique(np.concatenate(per_split), return_counts=True)[1]
    pairs = (len(per_split) - 1) * counts.sum()
    return float((counts * (counts - 1)).sum() / pairs) if pairs else np.nan
