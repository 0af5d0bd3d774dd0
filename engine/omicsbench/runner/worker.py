"""Runs a pack of trials in the calling process, and saves each as it ends."""

import gc
import re
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pyarrow as pa

from omicsbench.fitting.data import TrialData
from omicsbench.models.data import TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.results.data_files import save_data_files
from omicsbench.results.labels import flag_words
from omicsbench.results.predictions import stored_predictions
from omicsbench.results.records import new_record, save_records
from omicsbench.results.status import first_line
from omicsbench.results.tables import HELD_OUT, Row
from omicsbench.runner.trial import Pack, Trial
from omicsbench.runner.workspace import Workspace
from omicsgraph.store.graph_store import GraphStore


class Event(TypedDict, total=False):
    """What the driver hears: a saved trial, a pack's start or end, or why the run must stop."""

    trial_id: str
    seconds: float
    error: str | None
    pack: str  # its first trial
    trials: list[str]  # of that pack if it starts, and none if it ends
    fatal: str
    low_memory: bool  # Ray has killed a worker for that


Scores = list[dict[str, float]]  # a trial's on validation patients, by epoch if it has any
Report = Callable[[list[Event], Scores], None]  # saved trials, and the last one's scores

_NO_MEMORY = "out of memory|ALLOC_FAILED"  # in the words of torch, and of cuBLAS and its kin
# Trials that end within this are saved together, since a file takes longer than some do.
_SECONDS_UNSAVED = 0.4
# A collection takes longer than a small trial, so it waits until there is this much to gain.
_GPU_BYTES_UNCOLLECTED = 256 * 2**20


class _Ended(NamedTuple):
    trial: Trial
    seconds: float
    outcome: Row
    scores: Scores


def run_pack(
    pack: Pack, workspace: Workspace, device: str, report: Report, *, may_retry: bool = False
) -> None:
    """With `may_retry`, a trial that fills its share of a GPU is left without a record."""
    records: list[Row] = []
    events: list[Event] = []
    upcoming = [*(trial.seconds for trial in pack[1:]), np.inf]
    saved_at = time.monotonic()
    with closing(_fit_pack(pack, workspace, device)) as fits:
        for ended, next_seconds in zip(fits, upcoming, strict=True):
            trial, seconds, outcome, scores = ended
            failure = outcome.get("error") and first_line(outcome["error"])
            if device == "cuda":
                _release_gpu_memory()
            if not (may_retry and failure and re.search(_NO_MEMORY, failure)):
                save_data_files(workspace.records, trial.id, trial.model.data_files())
                records.append(new_record(trial.id, seconds=seconds, device=device, **outcome))
                events.append({"trial_id": trial.id, "seconds": seconds, "error": failure})
            if records and time.monotonic() - saved_at + next_seconds > _SECONDS_UNSAVED:
                save_records(workspace.records, records)
                report(events, scores)
                records = []
                events = []
                saved_at = time.monotonic()


def _fit_pack(pack: Pack, workspace: Workspace, device: str) -> Generator[_Ended, None, None]:
    """Each trial of a user's model loads its code, its data and its graph anew."""
    model = pack[0].model
    store = GraphStore(workspace.store)
    for sharing in [pack] if model.is_built_in else ([trial] for trial in pack):
        with model.ready():
            yield from _fit_all(sharing, workspace, store, device)


def _fit_all(pack: Pack, workspace: Workspace, store: GraphStore, device: str) -> Iterator[_Ended]:
    """In the pack's order, where trials that differ only in their settings stand together."""
    for content_hash, on_data in groupby(pack, lambda trial: trial.data):
        data = workspace.load_data(content_hash)
        across_graphs: dict[object, dict[str, Any]] = defaultdict(dict)
        for _, together in groupby(on_data, lambda trial: trial.shared_fit):
            trials = [*together]
            first = trials[0]
            graph = store.graph(first.graph) if first.graph else None
            training = first.spec.training_data(
                first.task, data, graph, labels_chose_genes=first.labels_chose_genes, device=device
            )
            kept = across_graphs[first.shared_across_graphs]
            yield from _fit_each(trials, replace(training, across_graphs=kept), data)


def _fit_each(trials: list[Trial], training: TrainingData, data: TrialData) -> Iterator[_Ended]:
    """One call of the model fits them all. After a failure, a new call goes on with the rest."""
    fits = None
    for position, trial in enumerate(trials):
        started = time.perf_counter()
        try:
            if fits is None:
                fits = trial.model.fit(training, [later.settings for later in trials[position:]])
            outcome, scores = _outcome(next(fits), trial, data)
        except (Exception, SystemExit) as error:
            fits = None
            outcome = {"error": f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"}
            scores = []
        yield _Ended(trial, time.perf_counter() - started, outcome, scores)


def _release_gpu_memory() -> None:
    """torch keeps what it has freed, which the other trials on this GPU may need."""
    import torch

    if torch.cuda.memory_allocated() > _GPU_BYTES_UNCOLLECTED:
        gc.collect()
    torch.cuda.empty_cache()


def _outcome(fitted: Fitted, trial: Trial, data: TrialData) -> tuple[Row, Scores]:
    task = trial.task
    scores = fitted.curve
    stored = []
    for part in ["test"] if trial.spec.trains_on_validation else HELD_OUT:
        values, labels = data.parts[part]
        predictions = fitted.predict(values).astype(task.prediction_type)
        if predictions.shape != (len(values), len(task.outputs)):
            raise ValueError(f"predictions have the shape {predictions.shape}")
        if not np.isfinite(predictions).all():
            raise FloatingPointError(f"predictions for {part} patients are not finite")
        stored.append(stored_predictions(task, data.samples[part], part, labels, predictions))
        if part == "validation" and not scores:
            scores = [task.validation_scores(labels, predictions)]
    outcome = {
        "predictions": pa.concat_arrays(stored),
        "curve": fitted.curve,
        "best_epoch": fitted.best_epoch,
        "flags": flag_words(fitted.flags, fitted.blocks),
    }
    return outcome, scores
