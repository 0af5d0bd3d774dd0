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
from omicsbench.core.plantings import PART, WHOLE, carriers
from omicsbench.core.splits import PARTS, Split
from omicsbench.fitting.prepared import PreparedSplit
from omicsgraph.graphs.graph import Graph, normalise

_STRENGTHS = {WHOLE: 0.3, PART: 0.6}  # s, in a graph no denser than STRING at a score of 0.7
# A mean over more neighbours than this varies less, so s grows with the root of their number.
_USUAL_NEIGHBOURS = 25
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
    split = prepared.split
    labels = cohort.labels[_shuffled_rows(cohort, split, prepared.seed)]
    carries = np.zeros(len(z), bool)
    for rows in (np.r_[split.train, split.validation], split.test):
        carries[rows] = carriers(cohort.task, labels[rows])
    values = np.where(carries[:, None], mixed, z)
    return Planted(prepared.altered(values, labels), strength)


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
