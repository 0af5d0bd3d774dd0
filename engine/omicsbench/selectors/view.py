"""All that a selector may see."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class TrainingView:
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
