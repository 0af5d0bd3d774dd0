"""The F statistic of a one-way analysis of variance across the classes."""

import numpy as np

from omicsbench.selectors.view import TrainingView


def score(view: TrainingView) -> np.ndarray:
    z, labels = view.z, view.labels
    groups = [z[labels == label] for label in np.unique(labels)]
    between = sum(len(group) * group.mean(axis=0) ** 2 for group in groups) / (len(groups) - 1)
    within = sum(len(group) * group.var(axis=0) for group in groups) / max(len(z) - len(groups), 1)
    # A gene that is constant within every class separates them perfectly, and ranks first.
    return between / np.maximum(within, 1e-30)
