"""Distance correlation with the coded classes. It also finds genes that differ only in spread.

The classes' distance matrix is constant within each pair of classes, so only a gene's total
distance between each pair is needed, and sorting gives that without any matrix.
"""

from itertools import combinations

import numpy as np

from omicsbench.selectors.view import TrainingView
from omicsgraph.measures.dcor import distance_variance, mean_distances


def score(view: TrainingView) -> np.ndarray:
    genes, points = np.ascontiguousarray(view.z.T), view.class_points()
    shares = np.bincount(view.labels) / len(view.labels)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    means = distances @ shares
    centred = distances - means - means[:, None] + means @ shares

    def total_distance(*classes: int) -> np.ndarray:
        members = genes[:, np.isin(view.labels, classes)]
        return mean_distances(members).sum(axis=1) * members.shape[1]

    within = np.array([total_distance(one) for one in range(len(points))])
    covariance = centred.diagonal() @ within
    for one, other in combinations(range(len(points)), 2):
        covariance += centred[one, other] * (
            total_distance(one, other) - within[one] - within[other]
        )
    variances = distance_variance(genes, mean_distances(genes)) * (shares @ centred**2 @ shares)
    return np.sqrt(np.maximum(covariance, 0) / len(view.labels) ** 2 / np.sqrt(variances))
