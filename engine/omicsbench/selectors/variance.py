"""The variance before scaling. It ignores the labels."""

import numpy as np

from omicsbench.selectors.view import TrainingView


def score(view: TrainingView) -> np.ndarray:
    return view.sd**2
