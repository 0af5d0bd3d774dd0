"""Association measures, a module each, for genes without gaps. `pairwise` takes the others."""

from importlib import import_module
from typing import Protocol, cast

import numpy as np

MEASURES = ("pearson", "spearman", "bicor", "dcor")


class Measure(Protocol):
    TILE: int  # the largest tile's side, in genes

    def prepare(self, genes: np.ndarray) -> np.ndarray:
        """Transform a float64 [genes, patients] block, each gene on its own."""

    def tile(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The [rows, columns] associations of two prepared blocks.

        On the diagonal they are one object, which lets BLAS compute half of the product.
        """


def load_measure(name: str) -> Measure:
    return cast(Measure, import_module(f"{__name__}.{name}"))
