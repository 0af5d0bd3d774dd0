"""How far each gene and edge of one fitted model moves patients towards their true outcome.

The measure is the true class's logit minus the mean logit, against a patient with every gene at its
training mean. Classes count equally. On unseen patients, what the model only memorised averages 0.
Without classes, it is how the gene's part in the prediction covaries with the task's target.
"""

import numpy as np

from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import Fitted, FittedOnGraph
from omicsgraph.graphs.graph import Graph

_EDGES_TRIED = 100


def importances(
    fitted: Fitted, task: Task, test: Labelled, graph: Graph | None
) -> tuple[np.ndarray, dict[int, float]]:
    """Of every gene, and of the edges between the most important ones."""
    weights = _towards_truth(task, test.labels)
    genes = fitted.gene_importance(test.values, weights)
    if graph is None or not isinstance(fitted, FittedOnGraph):
        return genes, {}
    tried = np.argsort(-np.abs(genes[graph.edge_index]).prod(axis=0), kind="stable")[:_EDGES_TRIED]
    return genes, fitted.edge_importance(test.values, weights, tried.tolist())


def _towards_truth(task: Task, labels: np.ndarray) -> np.ndarray:
    """[patients, logits]: the weight of each in the mean margin."""
    targets = task.targets(labels)
    if not isinstance(task, Classification):
        return (targets - targets.mean()) / (targets.std() or 1) / len(labels)
    sizes = targets.sum(axis=0)
    return (targets - 1 / task.logits) / (sizes[labels] * np.count_nonzero(sizes))[:, None]
