"""Plants an effect along a graph in one split's z-scores, under an outcome that means nothing else.

The carriers' z-scores Z become Z + s Z Â, with each gene's mean and SD restored. No gene then
tells them from the others by itself, and only its neighbours do.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.permutations import donors
from omicsbench.core.plantings import PART, WHOLE
from omicsbench.core.splits import PARTS, Split
from omicsbench.core.task import Task
from omicsbench.fitting.prepared import PreparedSplit
from omicsgraph.graphs.graph import Graph, normalise

_STRENGTHS = {WHOLE: 0.3, PART: 0.6}  # s, in a graph as sparse as STRING
# A mean over more neighbours than this varies less, so s grows with the root of their number.
_USUAL_NEIGHBOURS = 10
_GENES_OF_A_PART = 100  # or a quarter of those that have an edge
_LEAST_SD = 1e-12


class Planted(NamedTuple):
    prepared: PreparedSplit
    strength: float


def plant(prepared: PreparedSplit, graph: Graph, effect: str) -> Planted:
    """`graph` is over all genes of the first layer."""
    adjacency = graph.to_scipy().astype(np.float64)
    if effect == PART:
        inside = sparse.diags_array(_part(graph, prepared.seed).astype(np.float64))
        adjacency = inside @ adjacency @ inside
    normalised = normalise(adjacency)
    strength = _STRENGTHS[effect] * max(_neighbours(normalised) / _USUAL_NEIGHBOURS, 1) ** 0.5

    z = prepared.first_layer
    training = prepared.split.train
    mixed = z + strength * z @ normalised
    mixed -= mixed[training].mean(axis=0)
    mixed *= z[training].std(axis=0) / np.maximum(mixed[training].std(axis=0), _LEAST_SD)
    mixed += z[training].mean(axis=0)

    cohort = prepared.cohort
    source = _shuffled_rows(cohort, prepared.split, prepared.seed)
    carries = _upper_half(cohort.task, cohort.labels)[source]
    values = np.where(carries[:, None], mixed, z)
    return Planted(prepared.altered(values, cohort.labels[source]), strength)


def _neighbours(normalised: sparse.csr_array) -> float:
    """Their effective number, which is the degree if all genes with an edge have the same."""
    squares = normalised.power(2).sum(axis=1)
    return float(1 / squares[squares > 0].mean()) if squares.any() else 0


def _part(graph: Graph, seed: int) -> np.ndarray:
    """The genes nearest to one that is drawn from the largest component."""
    components = graph.components()
    largest = np.flatnonzero(components == np.bincount(components).argmax())
    centre = np.random.default_rng([seed, seeds.PLANTING]).choice(largest)
    nearest = breadth_first_order(graph.to_scipy(), centre, return_predecessors=False)
    size = min(_GENES_OF_A_PART, np.count_nonzero(graph.degrees()) // 4)
    return np.isin(np.arange(len(graph.node)), nearest[:size])


def _shuffled_rows(cohort: Cohort, split: Split, seed: int) -> np.ndarray:
    """Whose outcome each sample gets. Each part keeps its own, and so can be fitted or scored."""
    rng = np.random.default_rng([seed, split.number, seeds.PLANTING])
    source = np.arange(len(cohort.labels))
    for part in PARTS:
        rows = getattr(split, part)
        source[rows] = rows[donors(cohort.labels[rows], cohort.group_numbers()[rows], rng)]
    return source


def _upper_half(task: Task, labels: np.ndarray) -> np.ndarray:
    """The last classes, or the highest outcomes or risks: as near to half as ties allow."""
    targets = task.targets(labels)
    heights = targets @ np.arange(1, targets.shape[1] + 1)
    levels, counts = np.unique(heights, return_counts=True)
    shares_up_to = np.cumsum(counts)[:-1] / len(labels)
    return heights > levels[np.abs(shares_up_to - 1 / 2).argmin()]
