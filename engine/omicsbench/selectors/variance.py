"""The variance before scaling. It ignores the labels."""

import numpy as np


def score(z: np.ndarray, sd: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return sd**2
