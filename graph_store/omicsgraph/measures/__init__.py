"""Association measures. Each file offers the two steps of `Measure`."""

from typing import Protocol

import numpy as np

from omicsgraph.measures import pearson


class Measure(Protocol):
    def prepare(self, genes: np.ndarray) -> np.ndarray:
        """Transform a float64 [genes, patients] block, each gene on its own."""

    def tile(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The [rows, columns] associations of two prepared blocks."""


MEASURES: dict[str, Measure] = {"pearson": pearson}
