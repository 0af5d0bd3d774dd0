"""Runs a pack of trials in the calling process, and saves each as it ends."""

import time
import traceback
from typing import Any

import numpy as np

from omicsbench.models.fitted import Fitted
from omicsbench.results.records import save_record
from omicsbench.trials.data import TrialData
from omicsbench.trials.fitting import fit, ready_to_fit
from omicsbench.trials.trial import Pack, Workspace
from omicsgraph.store import GraphStore


def run_pack(pack: Pack, workspace: Workspace, device: str) -> None:
    data = TrialData.load(workspace.data_path(pack[0].data))
    store = GraphStore(workspace.store)
    with ready_to_fit(pack[0].kind):
        for trial in pack:
            started = time.perf_counter()
            try:
                graph = store.graph(trial.graph) if trial.graph else None
                fitted = fit(trial, data.parts["train"], data.parts["validation"], graph, device)
                outcome = _outcome(fitted, data)
            except (Exception, SystemExit) as error:
                outcome = {"error": f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"}
            seconds = time.perf_counter() - started
            save_record(
                workspace.records,
                workspace.attempt,
                trial.id,
                seconds=seconds,
                device=device,
                **outcome,
            )


def _outcome(fitted: Fitted, data: TrialData) -> dict[str, Any]:
    predictions = []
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
    return {
        "predictions": predictions,
        "curve": fitted.curve,
        "best_epoch": fitted.best_epoch,
        "flags": fitted.flags,
    }
