"""How far each gene and edge of one fitted model moves patients towards their true class.

The measure is the true class's logit minus the mean logit, against a patient with every gene at its
training mean. Classes count equally. On unseen patients, what the model only memorised averages 0.
"""

import numpy as np

from omicsbench.core.task import Task
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted, FittedOnGraph
from omicsgraph.graphs.graph import Graph

_EDGES_TRIED = 100


def importances(
    fitted: Fitted, task: Task, test: Labelled, graph: Graph | None
) -> tuple[np.ndarray, dict[int, float]]:
    """Of every gene, and of the edges between the most important ones."""
    weights = _towards_truth(test, len(task.outputs))
    genes = fitted.gene_importance(test.values, weights)
    if graph is None or not isinstance(fitted, FittedOnGraph):
        return genes, {}
    tried = np.argsort(-np.abs(genes[graph.edge_index]).prod(axis=0), kind="stable")[:_EDGES_TRIED]
    return genes, fitted.edge_importance(test.values, weights, tried.tolist())


def _towards_truth(test: Labelled, classes: int) -> np.ndarray:
    """[patients, classes]: the weight of each logit in the class-balanced mean margin."""
    member = np.eye(classes)[test.labels]
    sizes = member.sum(axis=0)
    return (member - 1 / classes) / (sizes[test.labels] * np.count_nonzero(sizes))[:, None]
