"""Node selectors. Each scores the genes from training rows; the highest scores are chosen."""

from collections.abc import Callable

import numpy as np

from omicsbench.selectors import anova, correlation, dcor, random, variance
from omicsbench.selectors.view import TrainingView

SELECTORS: dict[str, Callable[[TrainingView], np.ndarray]] = {
    "anova": anova.score,
    "variance": variance.score,
    "correlation": correlation.score,
    "dcor": dcor.score,
    "random": random.score,
}
