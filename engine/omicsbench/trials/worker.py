"""Runs a pack of trials in the calling process, and saves each as it ends."""

import gc
import re
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from omicsbench.metrics import f1_macro, log_loss
from omicsbench.models.fitted import Fitted
from omicsbench.results.records import save_record
from omicsbench.results.status import first_line
from omicsbench.trials.data import TrialData
from omicsbench.trials.fitting import fit, ready_to_fit
from omicsbench.trials.trial import Pack, Workspace
from omicsgraph.graph import Graph
from omicsgraph.store import GraphStore

# Takes a saved trial's id, seconds and error; and its validation scores, by epoch if it has any.
Report = Callable[[dict[str, Any], list[dict[str, float]]], None]

_NO_MEMORY = "out of memory|ALLOC_FAILED"  # in the words of torch, and of cuBLAS and its kin


def run_pack(
    pack: Pack,
    workspace: Workspace,
    device: str,
    report: Report,
    *,
    can_get_more_memory: bool = False,
) -> None:
    """With `can_get_more_memory`, a trial that fills the GPU is left without a record."""
    data, store = TrialData.load(workspace.data_path(pack[0].data)), GraphStore(workspace.store)
    graphs: dict[str | None, Graph | None] = {None: None}
    with ready_to_fit(pack[0].kind):
        for trial in pack:
            if trial.graph and trial.graph not in graphs:
                graphs = {trial.graph: store.graph(trial.graph)}
            started, parts = time.perf_counter(), data.parts
            try:
                fitted = fit(
                    trial.fitting, parts["train"], parts["validation"], graphs[trial.graph], device
                )
                outcome, scores = _outcome(fitted, data)
                del fitted
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"
                outcome, scores = {"error": cause}, []
            seconds, failure = time.perf_counter() - started, outcome.get("error")
            if device == "cuda":
                _release_gpu_memory()
            if can_get_more_memory and failure and re.search(_NO_MEMORY, first_line(failure)):
                continue
            save_record(workspace.records, trial.id, seconds=seconds, device=device, **outcome)
            summary = {"trial_id": trial.id, "seconds": seconds}
            report(summary | {"error": failure and first_line(failure)}, scores)


def _release_gpu_memory() -> None:
    """torch keeps what it has freed, which the other trials on this GPU may need."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()


def _outcome(fitted: Fitted, data: TrialData) -> tuple[dict[str, Any], list[dict[str, float]]]:
    predictions, scores = [], fitted.curve
    for part in ("validation", "test"):
        values, labels = data.parts[part]
        probabilities = fitted.predict(values).astype(np.float32)
        if probabilities.shape != (len(values), data.parts["train"].labels.max() + 1):
            raise ValueError(f"predictions have the shape {probabilities.shape}")
        if not np.isfinite(probabilities).all():
            raise FloatingPointError(f"predictions for {part} patients are not finite")
        predictions += [
            {"sample": sample, "part": part, "label": label, "probabilities": row}
            for sample, label, row in zip(data.samples[part], labels, probabilities, strict=True)
        ]
        if part == "validation" and not scores:
            f1, loss = (score(labels, probabilities) for score in (f1_macro, log_loss))
            scores = [{"validation_f1_macro": f1, "validation_log_loss": loss}]
    outcome = {"curve": fitted.curve, "best_epoch": fitted.best_epoch, "flags": fitted.flags}
    return outcome | {"predictions": predictions}, scores
