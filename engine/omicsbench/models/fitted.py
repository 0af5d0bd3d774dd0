"""What a model learns from, and what learning returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Labelled(NamedTuple):
    values: np.ndarray  # float32 [patients, genes]
    labels: np.ndarray  # int64 [patients], positions among the classes


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[np.ndarray], np.ndarray]  # [patients, genes] to [patients, classes]
    weights: dict[str, np.ndarray]
    best_epoch: int | None = None
    curve: list[dict[str, float]] = field(default_factory=list)  # a row per epoch
    flags: tuple[str, ...] = ()
