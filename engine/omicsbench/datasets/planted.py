"""The positive control: a cohort whose label shows only in how graph neighbours vary together."""

import numpy as np

from omicsbench.core.cohort import Cohort
from omicsbench.core.features import DATA
from omicsbench.core.layer import Layer
from omicsbench.core.tasks import Classification
from omicsgraph.graphs.controls import rewired
from omicsgraph.graphs.graph import Graph

_PATIENTS, _GENES, _COUPLING = 240, 120, 0.6


def planted() -> Cohort:
    """One class is white noise Z. The other is Z + 0.6 Z A, rescaled to unit variance.

    A is a random 3-regular graph. Taken alone, each gene is standard normal in both classes.
    """
    rng = np.random.default_rng(0)
    genes = [f"gene_{number:03}" for number in range(_GENES)]
    ring = np.arange(_GENES)
    ladder = np.concatenate([ring + 1, ring + _GENES // 2]) % _GENES
    graph = rewired(Graph.from_pairs(genes, np.tile(ring, 2), ladder), rng)
    adjacency = np.zeros((_GENES, _GENES))
    adjacency[tuple(graph.edge_index)] = 1
    adjacency += adjacency.T

    # Whole millionths make the sums exact, so every machine generates the same cohort.
    noise = np.round(rng.standard_normal((_PATIENTS, _GENES)) * 1e6)
    mixed = (noise + _COUPLING * (noise @ adjacency)) / np.sqrt(1 + 3 * _COUPLING**2)
    coupled = np.arange(_PATIENTS) % 2 == 1
    samples = tuple(f"patient_{number:03}" for number in range(_PATIENTS))
    layer = Layer(tuple(genes), np.where(coupled[:, None], mixed, noise) / 1e6)
    task, labels = Classification(("coupled", "independent")), np.where(coupled, 0, 1)
    return Cohort(samples, {DATA: layer}, task, labels, true_graph=graph)
