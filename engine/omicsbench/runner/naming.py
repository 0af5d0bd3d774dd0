"""Makes the points of a grid into trials, each under an id that hashes all that determines it."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from omicsbase.hashing import content_id
from omicsbench.core import seeds
from omicsbench.models.data import Settings
from omicsbench.models.model import TrialSize
from omicsbench.runner.graphs import SplitGraphs
from omicsbench.runner.prepared import SelectedGenes
from omicsbench.runner.trial import Trial
from omicsbench.study.inputs import CohortInputs
from omicsbench.study.trials import GridPoint, TrialGrid

ArmTrial = tuple[GridPoint, Trial]  # several arms may have the same trial


class TrialInputs(NamedTuple):
    """What the trials of one split and gene selection share."""

    cohort: CohortInputs
    split: int
    genes: SelectedGenes
    graphs: SplitGraphs


def settings_label(settings: Settings) -> str:
    """The JSON that stands for them in ids, and in the result tables' column `settings`."""
    return json.dumps(settings, sort_keys=True)


def trials_of(grid: TrialGrid, shared: TrialInputs, precision: str) -> Iterator[ArmTrial]:
    """Result folders are resumed by these ids. They hold no name and no path."""
    inputs, split, data = shared.cohort, shared.split, shared.genes.data
    model, patients = grid.spec.model, len(data.samples["train"])
    precision = model.precision(precision)
    # It picks a network's epoch. Ids that name none stand for macro-F1.
    deciding = inputs.cohort.task.metric.name
    metric = [deciding] if model.neural and deciding != "f1_macro" else []
    for point in grid.points():
        graph = shared.graphs.get((point.graph, point.control))
        seed = None if point.seed is None else seeds.training_seed(point.seed, split)
        size = TrialSize(patients, len(data.genes), graph.content.edge_count if graph else 0)
        content = (
            data.content_hash,
            graph and graph.content.content_hash,
            seed,
            precision,
            *metric,
        )
        trial = Trial(
            id=content_id(model.identity(), settings_label(point.settings), *content),
            cohort=inputs.name,
            split=split,
            task=inputs.cohort.task,
            model_name=grid.name,
            model=model,
            settings=point.settings,
            data=data.content_hash,
            graph=graph.stored_as if graph else None,
            seed=seed,
            precision=precision,
            seconds=model.seconds(size, point.settings),
            memory=model.memory(size, point.settings),
        )
        yield point, trial
