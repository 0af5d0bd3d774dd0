"""Gene selectors. Each scores the genes from training rows; the highest scores are chosen."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from omicsbench.core.registry import Registry
from omicsgraph.measures.dcor import distance_variance, mean_distances


@dataclass(frozen=True, eq=False)
class TrainingView:
    """All that a selector may see."""

    genes: tuple[str, ...]
    z: np.ndarray  # z-scores [training patients, genes]
    sd: np.ndarray  # of each gene, before scaling
    labels: np.ndarray
    class_coding: str
    seed: list[int]

    def class_points(self) -> np.ndarray:
        """A row per class: its indicators or, as in OgBench, its number.

        With three or more classes, numbers make a score depend on the order of the classes.
        """
        classes = int(self.labels.max()) + 1
        return np.arange(classes)[:, None] if self.class_coding == "code" else np.eye(classes)


class Selector(ABC):
    """A subclass gives `name` and `score`. Registered, a study can name it under `select`."""

    name: ClassVar[str]

    @abstractmethod
    def score(self, view: TrainingView) -> np.ndarray:
        """A number per gene."""


SELECTORS: Registry[Selector] = Registry()


@SELECTORS.register
class Anova(Selector):
    """The F statistic of a one-way analysis of variance across the classes."""

    name = "anova"

    def score(self, view: TrainingView) -> np.ndarray:
        z, labels = view.z, view.labels
        groups = [z[labels == label] for label in np.unique(labels)]
        between = sum(len(group) * group.mean(axis=0) ** 2 for group in groups) / (len(groups) - 1)
        squares = sum(len(group) * group.var(axis=0) for group in groups)
        within = squares / max(len(z) - len(groups), 1)
        # A gene that is constant within every class separates them perfectly.
        return between / np.maximum(within, 1e-30)


@SELECTORS.register
class Variance(Selector):
    """The variance before scaling. It ignores the labels."""

    name = "variance"

    def score(self, view: TrainingView) -> np.ndarray:
        return view.sd**2


@SELECTORS.register
class Correlation(Selector):
    """The largest absolute Pearson correlation with any column of the coded classes."""

    name = "correlation"

    def score(self, view: TrainingView) -> np.ndarray:
        targets = view.class_points()[view.labels]
        targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
        return np.abs(targets.T @ view.z).max(axis=0) / len(targets)


@SELECTORS.register
class DistanceCorrelation(Selector):
    """Distance correlation with the coded classes. It also finds genes that differ only in spread.

    The classes' distance matrix is constant within each pair of classes, so only a gene's total
    distance between each pair is needed, and sorting gives that without any matrix.
    """

    name = "dcor"

    def score(self, view: TrainingView) -> np.ndarray:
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
            between = total_distance(one, other) - within[one] - within[other]
            covariance += centred[one, other] * between
        variances = distance_variance(genes, mean_distances(genes)) * (shares @ centred**2 @ shares)
        return np.sqrt(np.maximum(covariance, 0) / len(view.labels) ** 2 / np.sqrt(variances))


@SELECTORS.register
class Random(Selector):
    """Genes by lot, drawn anew for each split."""

    name = "random"

    def score(self, view: TrainingView) -> np.ndarray:
        return np.random.default_rng(view.seed).random(len(view.sd))
