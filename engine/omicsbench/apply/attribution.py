"""How far each gene and edge of one fitted model moves patients towards their true outcome.

The measure is the true class's logit minus the mean logit, against a patient with every gene at its
training mean. Classes count equally. On unseen patients, what the model only memorised averages 0.
Without classes, it is how the gene's part in the prediction covaries with the task's target.
"""

import numpy as np

from omicsbench.core.task import Task
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted, FittedOnGraph
from omicsgraph.graphs.graph import Graph

_EDGES_TRIED = 100  # each takes another run of the model, on the graph without it


def importances(
    fitted: Fitted, task: Task, test: Labelled, graph: Graph | None
) -> tuple[np.ndarray, dict[int, float]]:
    """Of every gene, and of the edges between the most important ones."""
    weights = task.margin_weights(test.labels)
    genes = fitted.gene_importance(test.values, weights)
    if graph is None or not isinstance(fitted, FittedOnGraph):
        return genes, {}
    promise = np.abs(genes[graph.edge_index]).prod(axis=0)
    tried = np.argsort(-promise, kind="stable")[:_EDGES_TRIED]
    return genes, fitted.edge_importance(test.values, weights, tried.tolist())
