"""Runs a pack of trials in the calling process, and saves each as it ends."""

import gc
import re
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypedDict

import numpy as np

from omicsbench.core.task import Task
from omicsbench.models.data import TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.results.data_files import save_data_files
from omicsbench.results.records import save_record
from omicsbench.results.status import first_line
from omicsbench.results.tables import HELD_OUT, Row
from omicsbench.runner.data import TrialData
from omicsbench.runner.trial import Pack, Trial
from omicsbench.runner.workspace import Workspace
from omicsgraph.store.graph_store import GraphStore


class Event(TypedDict, total=False):
    """What the driver hears: a saved trial, how many packs run, or why the run must stop."""

    trial_id: str
    seconds: float
    error: str | None
    running: int
    fatal: str


Scores = list[dict[str, float]]  # a trial's on validation patients, by epoch if it has any
Report = Callable[[Event, Scores], None]

_NO_MEMORY = "out of memory|ALLOC_FAILED"  # in the words of torch, and of cuBLAS and its kin


def run_pack(
    pack: Pack, workspace: Workspace, device: str, report: Report, *, may_retry: bool = False
) -> None:
    """With `may_retry`, a trial that fills its share of a GPU is left without a record."""
    data, store = TrialData.load(workspace.data_path(pack[0].data)), GraphStore(workspace.store)
    together = defaultdict(list)  # the trials that differ only in their settings
    for trial in pack:
        together[trial.graph, trial.seed].append(trial)
    with pack[0].model.ready():
        for (name, _), trials in together.items():
            training = trials[0].training_data(data, store.graph(name) if name else None, device)
            for trial, seconds, outcome, scores in _fit_each(trials, training, data):
                failure = outcome.get("error") and first_line(outcome["error"])
                if device == "cuda":
                    _release_gpu_memory()
                if may_retry and failure and re.search(_NO_MEMORY, failure):
                    continue
                save_data_files(workspace.records, trial.id, trial.model.data_files())
                save_record(workspace.records, trial.id, seconds=seconds, device=device, **outcome)
                report({"trial_id": trial.id, "seconds": seconds, "error": failure}, scores)


def _fit_each(
    trials: list[Trial], training: TrainingData, data: TrialData
) -> Iterator[tuple[Trial, float, Row, Scores]]:
    """One call of the model fits them all. After a failure, a new call goes on with the rest."""
    fits = None
    for position, trial in enumerate(trials):
        started = time.perf_counter()
        try:
            fits = fits or trial.model.fit(training, [one.settings for one in trials[position:]])
            outcome, scores = _outcome(next(fits), trial.task, data)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"
            fits, outcome, scores = None, {"error": cause}, []
        yield trial, time.perf_counter() - started, outcome, scores


def _release_gpu_memory() -> None:
    """torch keeps what it has freed, which the other trials on this GPU may need."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()


def _outcome(fitted: Fitted, task: Task, data: TrialData) -> tuple[Row, Scores]:
    predictions, scores = [], fitted.curve
    for part in HELD_OUT:
        values, labels = data.parts[part]
        probabilities = fitted.predict(values).astype(np.float32)
        if probabilities.shape != (len(values), len(task.outputs)):
            raise ValueError(f"predictions have the shape {probabilities.shape}")
        if not np.isfinite(probabilities).all():
            raise FloatingPointError(f"predictions for {part} patients are not finite")
        predictions += [
            {"sample": sample, "part": part, "label": label, "probabilities": row}
            for sample, label, row in zip(data.samples[part], labels, probabilities, strict=True)
        ]
        if part == "validation" and not scores:
            scores = [task.validation_scores(labels, probabilities)]
    outcome = {"curve": fitted.curve, "best_epoch": fitted.best_epoch, "flags": fitted.flags}
    return outcome | {"predictions": predictions}, scores
