"""Genes by lot, drawn anew for each split."""

import numpy as np

from omicsbench.selectors.view import TrainingView


def score(view: TrainingView) -> np.ndarray:
    return np.random.default_rng(view.seed).random(len(view.sd))
