"""What a model learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.task import Task
from omicsgraph.graphs.graph import Graph

Settings = dict[str, Any]  # a value for each of a model's settings


class Labelled(NamedTuple):
    values: np.ndarray  # float32 z-scores [patients, features]
    labels: np.ndarray  # [patients, ...], as the task encodes them


@dataclass(frozen=True, eq=False)
class TrainingData:
    """All that a model may see. Test rows are not here: they only reach `Fitted.predict`."""

    task: Task
    features: Features
    training: Labelled
    validation: Labelled | None = None  # None when a whole cohort is fitted, for `predict`
    graph: Graph | None = None  # over `features.nodes`, for a model that needs one
    seed: int = 0
    device: str = "cpu"
    precision: str = "float32"
    blocks: Sequence[str] | None = None  # the optional blocks that it may take; None for any
    groups: np.ndarray | None = None  # of the rows of `with_validation`, if any has several
    labels_chose_genes: bool = False  # whether the training patients' labels selected the features
    trains_on_validation: bool = False  # as it may where validation has nothing to choose
    tuned_as: Mapping[str, np.ndarray] | None = None  # the state of a fit whose tuning it repeats
    # Where a model may keep work for its next fits, which differ from this in their graph alone.
    across_graphs: dict[str, Any] | None = None

    @cached_property
    def with_validation(self) -> Labelled:
        if self.validation is None:
            return self.training
        return Labelled(
            values=np.concatenate([self.training.values, self.validation.values]),
            labels=np.concatenate([self.training.labels, self.validation.labels]),
        )

    @property
    def fitting(self) -> Labelled:
        """The patients to fit on."""
        return self.with_validation if self.trains_on_validation else self.training
