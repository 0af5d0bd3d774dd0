"""All that decides a fit beside its model and its cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.splits import Split
from omicsbench.core.task import Task
from omicsbench.fitting.data import TrialData
from omicsbench.models.data import Settings, TrainingData
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.grids import GridPoint, TrialGrid
from omicsgraph.graphs.graph import Graph


@dataclass(frozen=True, slots=True, eq=False)
class FitSpec:
    split: Split  # any rows of the cohort: a study's split, a part of one, or all patients
    selection: GeneSelection
    settings: Settings
    graph: str = NO_GRAPH  # its name in the study
    control: str = REAL
    seed: int | None = None  # None for a model that draws nothing
    trains_on_validation: bool = False  # and then it predicts only the test patients
    precision: str = "float32"
    # A refit may be told these.
    labels: np.ndarray | None = None  # of the whole cohort and in place of its own, for a null
    blocks: Sequence[str] | None = None  # the optional blocks that it may take; None for any
    tuned_as: Mapping[str, np.ndarray] | None = None  # the state of a fit whose tuning it repeats

    @classmethod
    def of_trial(
        cls,
        grid: TrialGrid,
        point: GridPoint,
        split: Split,
        selection: GeneSelection,
        hardware_precision: str,
    ) -> "FitSpec":
        return cls(
            split,
            selection,
            point.settings,
            graph=point.graph,
            control=point.control,
            seed=None if point.seed is None else seeds.training_seed(point.seed, split.number),
            trains_on_validation=grid.trains_on_validation,
            precision=grid.spec.model.precision(hardware_precision),
        )

    def training_data(
        self,
        task: Task,
        data: TrialData,
        graph: Graph | None,
        *,
        labels_chose_genes: bool,
        device: str,
    ) -> TrainingData:
        """A model's view of a cohort is made here alone. It leaves the test rows of `data` out."""
        return TrainingData(
            task=task,
            features=data.features,
            training=data.parts["train"],
            validation=data.parts["validation"] if data.samples["validation"] else None,
            graph=graph,
            seed=self.seed or 0,
            device=device,
            precision=self.precision,
            blocks=self.blocks,
            groups=data.groups if len(data.groups) else None,
            labels_chose_genes=labels_chose_genes,
            trains_on_validation=self.trains_on_validation,
            tuned_as=self.tuned_as,
        )
