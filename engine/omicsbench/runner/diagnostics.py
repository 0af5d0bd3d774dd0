"""What the report says about genes and graphs, and could not work out without the measurements."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.permutations import permuted_labels
from omicsbench.results.tables import Row
from omicsbench.runner.data import TrialData
from omicsbench.runner.graphs import SplitGraphs, training_matrix, unstored_graph
from omicsbench.runner.prepared import PreparedSplit
from omicsbench.study.inputs import CohortInputs
from omicsgraph.graphs.graph import Graph, pair_keys
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.store.graph_store import GraphStore
from omicsgraph.store.queries import across_thresholds

_SPLITS, _PERMUTATIONS = 5, 3
_MOST_GENES = 3000  # beyond which graphs are not built again


class Diagnostics:
    """Of the cohort's own `nodes`. Graphs are looked at for the first point of that grid."""

    def __init__(self, inputs: CohortInputs, seed: int) -> None:
        self._inputs, self._splits = inputs, inputs.splits[:_SPLITS]
        wanted = _PERMUTATIONS if len(self._splits) > 1 else 0
        self._nulls = permuted_labels(inputs.cohort, self._splits, wanted, seed)
        self._position = {gene: number for number, gene in enumerate(inputs.cohort.layer.genes)}
        # By nodes and graph, then by labelling, of which the real one is 0: each split's items.
        self._items: dict[tuple[str, str], dict[int, list[np.ndarray]]] = {}
        self.thresholds: list[Row] = []

    def add(self, prepared: PreparedSplit, graphs: SplitGraphs) -> None:
        """`graphs` are those of the first gene selection."""
        number = prepared.split.number
        if number >= _SPLITS:
            return
        for labelling, labels in enumerate([None, *self._nulls]):
            selections = prepared.select(self._inputs.nodes.selections(), labels)
            for point, selected in enumerate(selections):
                nodes, data = selected.selection.label, selected.data
                genes = np.array([self._position[gene] for gene in data.genes])
                self._keep(nodes, NO_GRAPH, labelling, genes)
                if point or labelling > 1 or len(genes) > _MOST_GENES:
                    continue
                for recipe in self._inputs.graphs if graphs else ():
                    graph = graphs[recipe.name, REAL].content
                    if graph.node != data.genes:
                        graph = unstored_graph(recipe, self._inputs, data)
                    elif number == labelling == 0:
                        self._add_thresholds(recipe, graph, data)
                    source, target = genes[graph.edge_index]
                    edges = pair_keys(source, target, len(self._position))
                    self._keep(nodes, recipe.name, labelling, edges)

    def stability(self) -> Iterator[Row]:
        for (nodes, graph), by_labelling in self._items.items() if self._nulls else ():
            real, *nulls = map(recurrence, by_labelling.values())
            where = {"cohort": self._inputs.name, "nodes": nodes, "graph": graph}
            found = {"recurrence": real, "null_recurrence": np.mean(nulls)}
            yield where | found | {"splits": len(self._splits)}

    def _keep(self, nodes: str, graph: str, labelling: int, items: np.ndarray) -> None:
        self._items.setdefault((nodes, graph), defaultdict(list))[labelling].append(items)

    def _add_thresholds(self, recipe: Recipe, graph: Graph, data: TrialData) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            if isinstance(recipe, FromMatrix):
                matrix = training_matrix(recipe, data, GraphStore(scratch))
                network = getattr(recipe, "network", None)
                table = across_thresholds(matrix, None, network, None, "threads")
            elif len(set(graph.weight.tolist())) > 1:
                cuts = np.unique(np.quantile(graph.weight, np.arange(0.1, 1, 0.1))).tolist()
                table = across_thresholds(graph, cuts, None, None, "threads")
            else:
                return
        where = {"cohort": self._inputs.name, "graph": recipe.name}
        self.thresholds += [where | row for row in table.to_dict("records")]


def recurrence(per_split: list[np.ndarray]) -> float:
    """The chance that an item of one split is also in another split."""
    counts = np.unique(np.concatenate(per_split), return_counts=True)[1]
    pairs = (len(per_split) - 1) * counts.sum()
    return float((counts * (counts - 1)).sum() / pairs) if pairs else np.nan
