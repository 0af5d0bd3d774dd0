"""What a model learns from, and what learning returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Predictor = Callable[[np.ndarray], np.ndarray]  # [patients, genes] to [patients, classes]
Weights = dict[str, np.ndarray]


class Labelled(NamedTuple):
    values: np.ndarray  # float32 [patients, genes]
    labels: np.ndarray  # int64 [patients], positions among the classes


@dataclass(frozen=True)
class Fitted:
    predict: Predictor
    weights: Weights  # for a built-in model, all that its module's `restore` needs
    best_epoch: int | None = None
    curve: list[dict[str, float]] = field(default_factory=list)  # a row per epoch
    flags: tuple[str, ...] = ()
    # Of a network: from a tensor of z-scores and a SharedGraph, differentiably.
    logits: Callable[[Any, Any], Any] | None = None
