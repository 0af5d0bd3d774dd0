"""The positive controls: effects of a known size along a graph, for a model to find."""

from typing import NamedTuple

import numpy as np

from omicsbench.core.task import Task

WHOLE = "whole"  # along all of its edges
PART = "part"  # along those of a part that is as large as a pathway
EFFECTS = (WHOLE, PART)

# A model has found an effect only if it tells its carriers from the others so well. No real signal
# competes with it, so a model that finds a mere trace would gain nothing beside one.
LEAST_CARRIER_AUROC = 0.8


class Planting(NamedTuple):
    graph: str  # its name in the study
    effect: str


def carriers(task: Task, labels: np.ndarray) -> np.ndarray:
    """Who has the effect: the upper half of the classes, of the outcomes or of the risks."""
    outcomes = heights(task.targets(labels))
    return outcomes > np.median(np.unique(outcomes))


def heights(outcomes: np.ndarray) -> np.ndarray:
    """One number a patient, from targets or predictions. Of classes, it is the expected number."""
    return outcomes @ np.arange(1, outcomes.shape[1] + 1)
