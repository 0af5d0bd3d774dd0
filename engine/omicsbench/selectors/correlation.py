"""The largest absolute Pearson correlation with any column of the coded classes."""

import numpy as np

from omicsbench.selectors.view import TrainingView


def score(view: TrainingView) -> np.ndarray:
    targets = view.class_points()[view.labels]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    return np.abs(targets.T @ view.z).max(axis=0) / len(targets)
