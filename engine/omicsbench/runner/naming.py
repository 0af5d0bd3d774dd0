"""Makes the points of a grid into trials, each under an id that hashes all that determines it."""

from collections.abc import Iterator

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.models.model import TrialSize
from omicsbench.results.labels import settings_label
from omicsbench.runner.split_work import TrialInputs
from omicsbench.runner.trial import Trial
from omicsbench.study.grids import GridPoint, TrialGrid

ArmTrial = tuple[GridPoint, Trial]  # several arms may have the same trial


def trials_of(
    grid: TrialGrid, inputs: CohortInputs, shared: TrialInputs, precision: str
) -> Iterator[ArmTrial]:
    """Result folders are resumed by these ids. They hold no name and no path."""
    model = grid.spec.model
    split = shared.split
    task = inputs.cohort.task
    patients = len(split.train) + (len(split.validation) if grid.trains_on_validation else 0)
    layer_sizes = [columns.stop - columns.start for columns in shared.features.columns.values()]
    genes = model.prior.features_reached(layer_sizes)
    departures = _departures(grid, task, shared.by_labels)
    for point in grid.points():
        if not shared.serves(point.graph, point.control):
            continue
        spec = FitSpec.of_trial(grid, point, split, shared.selection, precision)
        graph = shared.graphs.get((spec.graph, spec.control))
        size = TrialSize(patients, genes, graph.edges if graph else 0)
        trial_id = content_id(
            model.identity(),
            settings_label(spec.settings),
            shared.data_hash,
            graph.content_hash if graph else None,
            spec.seed,
            spec.precision,
            *departures,
        )
        trial = Trial(
            id=trial_id,
            cohort=inputs.name,
            task=task,
            model_name=grid.variant.name,
            model=model,
            spec=spec,
            data=shared.data_hash,
            graph=graph.stored_as if graph else None,
            labels_chose_genes=shared.by_labels,
            seconds=model.seconds(size, spec.settings),
            memory=model.memory(size, spec.settings),
        )
        yield point, trial


def _departures(grid: TrialGrid, task: Task, labels_chose_genes: bool) -> list[object]:
    """What an id names only where it differs from what an id without it means.

    That is classification, with epochs picked by macro-F1, predictions in single precision, and a
    fit on the training patients alone.
    """
    model = grid.spec.model
    departures: list[object] = []
    if model.neural and model.needs_validation and task.metric.name != "f1_macro":
        departures.append(task.metric.name)
    if task.name != Classification.name:
        departures.append(task.state())
    if task.prediction_type is np.float64:
        departures.append("float64")
    if grid.trains_on_validation or model.tunes_itself:
        departures.append([grid.trains_on_validation, model.tunes_itself and labels_chose_genes])
    return departures
