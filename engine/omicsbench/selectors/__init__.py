"""Node selectors. Each scores the genes from training rows; the highest scores are chosen."""

from collections.abc import Callable

import numpy as np

from omicsbench.selectors import anova, variance

# (z-scores [patients, genes], the genes' SDs before scaling, labels) to a score per gene
Selector = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

SELECTORS: dict[str, Selector] = {
    "anova": anova.score,
    "variance": variance.score,
}
