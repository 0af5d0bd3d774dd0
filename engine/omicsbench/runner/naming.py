"""Makes the points of a grid into trials, each under an id that hashes all that determines it."""

import json
from collections.abc import Iterator

import numpy as np

from omicsbase.hashing import content_id
from omicsbench.core import seeds
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.models.data import Settings
from omicsbench.models.model import TrialSize
from omicsbench.runner.split_work import TrialInputs
from omicsbench.runner.trial import Trial
from omicsbench.study.trials import GridPoint, TrialGrid

ArmTrial = tuple[GridPoint, Trial]  # several arms may have the same trial


def settings_label(settings: Settings) -> str:
    """The JSON that stands for them in ids, and in the result tables' column `settings`."""
    return json.dumps(settings, sort_keys=True)


def trials_of(
    grid: TrialGrid, inputs: CohortInputs, shared: TrialInputs, precision: str
) -> Iterator[ArmTrial]:
    """Result folders are resumed by these ids. They hold no name and no path."""
    model, split, task = grid.spec.model, shared.split, inputs.cohort.task
    precision, on_validation = model.precision(precision), grid.trains_on_validation
    patients = len(split.train) + on_validation * len(split.validation)
    genes = len(shared.features.nodes if model.prior else shared.features)
    further: list[object] = []
    if model.neural and model.needs_validation and task.metric.name != "f1_macro":
        further.append(task.metric.name)  # which picks its epoch; ids that name none mean macro-F1
    if task.name != "classification":
        further.append(task.state())
    if task.prediction_type is np.float64:
        further.append("float64")  # ids that name none mean predictions in single precision
    if on_validation or model.tunes_itself:
        further.append([on_validation, model.tunes_itself and shared.by_labels])
    for point in grid.points():
        graph = shared.graphs.get((point.graph, point.control))
        seed = None if point.seed is None else seeds.training_seed(point.seed, split.number)
        size = TrialSize(patients, genes, graph.edges if graph else 0)
        content = (shared.data_hash, graph and graph.content_hash, seed, precision, *further)
        trial = Trial(
            id=content_id(model.identity(), settings_label(point.settings), *content),
            cohort=inputs.name,
            split=split.number,
            task=task,
            model_name=grid.variant.name,
            model=model,
            settings=point.settings,
            data=shared.data_hash,
            graph=graph.stored_as if graph else None,
            seed=seed,
            precision=precision,
            seconds=model.seconds(size, point.settings),
            memory=model.memory(size, point.settings),
            labels_chose_genes=shared.by_labels,
            trains_on_validation=on_validation,
        )
        yield point, trial
