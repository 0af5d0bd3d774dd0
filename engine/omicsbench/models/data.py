"""What a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from omicsbench.core.task import Task
from omicsgraph.graphs.graph import Graph

Settings = dict[str, Any]  # a value for each of a model's settings


class Labelled(NamedTuple):
    values: np.ndarray  # float32 z-scores [patients, genes]
    labels: np.ndarray  # [patients], as the task encodes them


@dataclass(frozen=True, eq=False)
class TrainingData:
    """All that a model may see. Test rows are not here: they only reach `Fitted.predict`."""

    task: Task
    genes: Sequence[str]
    training: Labelled
    validation: Labelled | None = None  # None when a whole cohort is fitted, for `predict`
    graph: Graph | None = None  # for a model that needs one
    seed: int = 0
    device: str = "cpu"
    precision: str = "float32"
    blocks: Sequence[str] | None = None  # the optional blocks that it may take; None for any
