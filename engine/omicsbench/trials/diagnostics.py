"""What the report says about genes and graphs, and could not work out without the measurements."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from omicsbench.results.vocabulary import NO_GRAPH
from omicsbench.study.inputs import CohortInputs
from omicsbench.trials import streams
from omicsbench.trials.data import TrialData
from omicsbench.trials.graphs import training_matrix, unstored_graph
from omicsbench.trials.permutations import permuted_labels
from omicsbench.trials.selection import PreparedSplit
from omicsgraph.graph import Graph, pair_keys
from omicsgraph.kinds.base import FromMatrix, Recipe
from omicsgraph.queries import across_thresholds
from omicsgraph.store import GraphStore

STABILITY = ["cohort", "nodes", "graph", "splits", "recurrence", "null_recurrence"]
THRESHOLDS = [
    *("cohort", "graph", "threshold", "nodes", "edges", "density", "degree_mean", "degree_sd"),
    *("isolated", "components", "largest_component_share"),
]

_SPLITS, _PERMUTATIONS = 5, 3
_MOST_GENES = 3000  # beyond which graphs are not built again


class Diagnostics:
    """Of the cohort's own `nodes`. Graphs are looked at for the first point of that grid."""

    def __init__(self, inputs: CohortInputs, seed: int) -> None:
        self._inputs, self._seed, self._splits = inputs, seed, inputs.splits[:_SPLITS]
        wanted = _PERMUTATIONS * (len(self._splits) > 1)
        self._nulls = permuted_labels(inputs.cohort, self._splits, wanted, seed)
        self._position = {gene: number for number, gene in enumerate(inputs.cohort.genes)}
        # By nodes and graph, then by labelling, of which the real one is 0: each split's items.
        self._items: dict[tuple[str, str], dict[int, list[np.ndarray]]] = {}
        self.thresholds: list[dict[str, Any]] = []

    def add(self, prepared: PreparedSplit, graphs: dict[str, Graph]) -> None:
        """`graphs` are the split's real ones, by name."""
        number = prepared.split.number
        if number >= _SPLITS:
            return
        seed = [self._seed, number, streams.SELECTION]
        for labelling, labels in enumerate([None, *self._nulls]):
            selections = prepared.select(self._inputs.nodes, seed=seed, labels=labels)
            for point, selection in enumerate(selections):
                nodes, data = json.dumps(selection.settings), selection.data
                genes = np.array([self._position[gene] for gene in data.genes])
                self._keep(nodes, NO_GRAPH, labelling, genes)
                if point or labelling > 1 or len(genes) > _MOST_GENES:
                    continue
                for recipe in (one for one in self._inputs.graphs if one.name in graphs):
                    graph = graphs[recipe.name]
                    if graph.node != data.genes:
                        graph = unstored_graph(recipe, self._inputs, data)
                    elif number == labelling == 0:
                        self._add_thresholds(recipe, graph, data)
                    source, target = genes[graph.edge_index]
                    self._keep(
                        nodes,
                        recipe.name,
                        labelling,
                        pair_keys(source, target, len(self._position)),
                    )

    def stability(self) -> Iterator[dict[str, Any]]:
        for (nodes, graph), by_labelling in self._items.items() if self._nulls else ():
            real, *nulls = map(recurrence, by_labelling.values())
            values = (self._inputs.name, nodes, graph, len(self._splits), real, np.mean(nulls))
            yield dict(zip(STABILITY, values, strict=True))

    def _keep(self, nodes: str, graph: str, labelling: int, items: np.ndarray) -> None:
        self._items.setdefault((nodes, graph), defaultdict(list))[labelling].append(items)

    def _add_thresholds(self, recipe: Recipe, graph: Graph, data: TrialData) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            if isinstance(recipe, FromMatrix):
                matrix, network = (
                    training_matrix(recipe, data, GraphStore(scratch)),
                    getattr(recipe, "network", None),
                )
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
