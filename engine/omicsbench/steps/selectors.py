"""Gene selectors. Each scores the genes from training rows; the highest scores are chosen."""

import heapq
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from omicsbench.core.registry import Registry
from omicsbench.core.task import Task
from omicsgraph.graphs.graph import Graph
from omicsgraph.measures.dcor import distance_variance, mean_distances

_GENES_OF_A_SUBNETWORK = 10  # at most, so that no neighbourhood crowds out the next best gene
_TARGET_BINS = 8  # into which distance correlation cuts a continuous target
# These keep a constant gene, or one that gives the outcome exactly, from dividing by zero.
_LEAST_VARIANCE = 1e-30
_LEAST_SD = 1e-12


@dataclass(frozen=True, eq=False)
class TrainingView:
    """All that a selector may see."""

    genes: tuple[str, ...]
    z: np.ndarray  # z-scores [training patients, genes]
    sd: np.ndarray  # of each gene, before scaling
    task: Task
    labels: np.ndarray
    class_coding: str
    seed: list[int]
    # Only a selector that follows the graph gets these, and only of the first layer.
    graph: Graph | None = None  # over `genes`; a control's arm has its own
    count: int = 0  # how many will be kept

    def targets(self) -> np.ndarray:
        """The task's or, as in OgBench, each class's number.

        With three or more classes, numbers make a score depend on the order of the classes.
        """
        if self.class_coding == "code" and self.task.classes:
            return self.labels[:, None]
        return self.task.targets(self.labels)


class Selector(ABC):
    """A subclass gives `name` and `score`. Registered, a study can name it under `select`."""

    name: ClassVar[str]
    reads_labels: ClassVar[bool] = True
    follows_graph: ClassVar[bool] = False

    @abstractmethod
    def score(self, view: TrainingView) -> np.ndarray:
        """A number per gene."""


SELECTORS: Registry[Selector] = Registry()


@SELECTORS.register
class Anova(Selector):
    """The F statistic of a one-way analysis of variance or, without classes, of a regression."""

    name = "anova"

    def score(self, view: TrainingView) -> np.ndarray:
        if not view.task.classes:
            explained = Correlation().score(view) ** 2
            return explained * (len(view.z) - 2) / np.maximum(1 - explained, _LEAST_VARIANCE)
        z = view.z - view.z.mean(axis=0)  # which clipping may have moved
        groups = [z[view.labels == label] for label in np.unique(view.labels)]
        between = sum(len(group) * group.mean(axis=0) ** 2 for group in groups) / (len(groups) - 1)
        squares = sum(len(group) * group.var(axis=0) for group in groups)
        within = squares / max(len(z) - len(groups), 1)
        # A gene that is constant within every class separates them perfectly.
        return between / np.maximum(within, _LEAST_VARIANCE)


@SELECTORS.register
class Subnetwork(Anova):
    """Connected subnetworks. Each starts at the best gene left, and grows by its best neighbour."""

    name = "subnetwork"
    follows_graph = True

    def score(self, view: TrainingView) -> np.ndarray:
        scores = super().score(view)
        if view.graph is None:
            return scores
        adjacency = view.graph.to_scipy()
        taken: set[int] = set()
        for start in np.argsort(-scores, kind="stable").tolist():
            size_when_grown = min(len(taken) + _GENES_OF_A_SUBNETWORK, view.count)
            frontier = [] if start in taken else [(-scores[start], start)]
            while frontier and len(taken) < size_when_grown:
                _, gene = heapq.heappop(frontier)
                if gene not in taken:
                    taken.add(gene)
                    edges = slice(*adjacency.indptr[gene : gene + 2])
                    for neighbour in adjacency.indices[edges].tolist():
                        heapq.heappush(frontier, (-scores[neighbour], neighbour))
        return np.where(np.isin(np.arange(len(scores)), [*taken]), scores, -np.inf)


@SELECTORS.register
class Variance(Selector):
    """The variance before scaling. It ignores the labels."""

    name = "variance"
    reads_labels = False

    def score(self, view: TrainingView) -> np.ndarray:
        return view.sd**2


@SELECTORS.register
class Correlation(Selector):
    """The largest absolute Pearson correlation with any of the targets."""

    name = "correlation"

    def score(self, view: TrainingView) -> np.ndarray:
        targets = view.targets()
        targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
        spread = np.maximum(view.z.std(axis=0), _LEAST_SD)
        return np.abs(targets.T @ view.z).max(axis=0) / len(targets) / spread


@SELECTORS.register
class DistanceCorrelation(Selector):
    """Distance correlation with the targets. It also finds genes that differ only in spread.

    The classes' distance matrix is constant within each pair of classes, so only a gene's total
    distance between each pair is needed, and sorting gives that without any matrix. A continuous
    target is cut into bins, which then stand for classes.
    """

    name = "dcor"

    def score(self, view: TrainingView) -> np.ndarray:
        genes = np.ascontiguousarray(view.z.T)
        labels, points = _as_classes(view)
        shares = np.bincount(labels) / len(labels)
        distances = np.linalg.norm(points[:, None] - points, axis=2)
        means = distances @ shares
        centred = distances - means - means[:, None] + means @ shares

        def total_distance(*classes: int) -> np.ndarray:
            members = genes[:, np.isin(labels, classes)]
            return mean_distances(members).sum(axis=1) * members.shape[1]

        within = np.array([total_distance(label) for label in range(len(points))])
        covariance = centred.diagonal() @ within
        for first, second in combinations(range(len(points)), 2):
            between = total_distance(first, second) - within[first] - within[second]
            covariance += centred[first, second] * between
        variances = distance_variance(genes, mean_distances(genes)) * (shares @ centred**2 @ shares)
        return np.sqrt(np.maximum(covariance, 0) / len(labels) ** 2 / np.sqrt(variances))


def _as_classes(view: TrainingView) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's class or bin, and the mean target of each."""
    targets = view.targets()
    if view.task.classes:
        labels = view.labels
    else:
        edges = np.quantile(targets, np.arange(1, _TARGET_BINS) / _TARGET_BINS)
        places = sum(np.searchsorted(edges, targets[:, 0], side) for side in ("left", "right"))
        labels = np.unique(places, return_inverse=True)[1]
    means = [targets[labels == label].mean(axis=0) for label in np.unique(labels)]
    return labels, np.array(means)


@SELECTORS.register
class Random(Selector):
    """Genes by lot, drawn anew for each split."""

    name = "random"
    reads_labels = False

    def score(self, view: TrainingView) -> np.ndarray:
        return np.random.default_rng(view.seed).random(len(view.sd))
