"""Runs a pack of trials in the calling process, and saves each as it ends."""

import pkgutil
import time
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from omicsbench.models.catalog import MODELS
from omicsbench.models.fitted import Fitted, Labelled
from omicsbench.results.records import save_record
from omicsbench.trials.data import TrialData
from omicsbench.trials.trial import Pack, Trial, Workspace, is_neural
from omicsgraph.graph import Graph
from omicsgraph.store import GraphStore


def run_pack(pack: Pack, workspace: Workspace, device: str) -> None:
    data = TrialData.load(workspace.data_path(pack[0].data))
    # Imported before the limit is set, which only reaches libraries that are already loaded.
    pkgutil.resolve_name(MODELS[pack[0].model].entry)
    # One thread a trial: workers fill the cores, and results do not depend on how many there are.
    with threadpool_limits(1):
        for trial in pack:
            started = time.perf_counter()
            try:
                graph = GraphStore(workspace.store).graph(trial.graph) if trial.graph else None
                fitted = fit(trial, data.parts["train"], data.parts["validation"], graph, device)
                outcome = _outcome(fitted, data)
            except Exception as error:
                outcome = {"error": f"{type(error).__name__}: {error}"}
            seconds = time.perf_counter() - started
            save_record(
                workspace.records,
                workspace.attempt,
                trial.id,
                seconds=seconds,
                device=device,
                **outcome,
            )


def fit(
    trial: Trial, training: Labelled, validation: Labelled, graph: Graph | None, device: str = "cpu"
) -> Fitted:
    """Test rows are not among the arguments: they only ever reach `Fitted.predict`."""
    entry = pkgutil.resolve_name(MODELS[trial.model].entry)
    if not is_neural(trial):
        return entry(training, **trial.settings)

    # Workers that fit only classical models are spared importing torch.
    from omicsbench.models.shared_graph import SharedGraph
    from omicsbench.models.training import Schedule, train

    architecture = dict(trial.settings)
    schedule = Schedule(**{field.name: architecture.pop(field.name) for field in fields(Schedule)})
    genes, classes = training.values.shape[1], int(training.labels.max()) + 1
    shared = None
    if graph is not None:
        # Relative to the strongest edge, which then counts as much as a self-loop in any unit.
        weight = graph.weight / graph.weight.max(initial=0) if graph.edge_count else None
        shared = SharedGraph(genes, graph.edge_index, weight, device=device)
    return train(
        partial(entry, genes, classes, **architecture),
        shared,
        training,
        validation,
        schedule,
        seed=trial.seed or 0,
        device=device,
        precision=trial.precision,
    )


def _outcome(fitted: Fitted, data: TrialData) -> dict[str, Any]:
    predictions = []
    for part in ("validation", "test"):
        values, labels = data.parts[part]
        probabilities = fitted.predict(values).astype(np.float32)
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
