"""Runs one trial in the calling process, where a debugger can reach it. Nothing is stored."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from omicsbase.errors import InputError, suggest
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.models.user.models import UserModel
from omicsbench.results.labels import flag_words
from omicsbench.runner.devices import choose_hardware
from omicsbench.runner.naming import trials_of
from omicsbench.runner.planning import split_work
from omicsbench.runner.workspace import Workspace
from omicsbench.study.load import StudySource, load_study
from omicsbench.study.trials import trial_grids
from omicsgraph.store.graph_store import GraphStore


def first_trial(source: StudySource, model: str | None, device: str) -> Callable[[], str]:
    """Prepare the first trial of `model`, by default the user's own. Call the result to run it."""
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")  # as in a worker
    study = load_study(source)
    own = [name for name, spec in study.models.items() if isinstance(spec.model, UserModel)]
    model = model or (own or list(study.models))[0]
    if model not in study.models:
        raise InputError(f"the study has no model {model!r}; {suggest(model, study.models)}")
    study = study.model_copy(update={"cohorts": study.cohorts[:1], "controls": []})
    (inputs,), hardware = read_inputs(study), choose_hardware(device)
    grids = (one for one in trial_grids(study, inputs.spec) if one.variant.model == model)
    if (grid := next(grids, None)) is None:
        raise InputError(f"{model} does not run on the first cohort, {inputs.name}")
    grid = replace(grid, selections=grid.selections[:1])

    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch), Path(scratch, "store"), Path(scratch))
        work = replace(split_work(study, inputs, [grid], workspace), nulls=[])
        (shared,) = work.prepare(0, "threads").inputs.values()
        _, trial = next(trials_of(grid, inputs, shared, hardware.precision_for(study.precision)))
        prepared = workspace.load_data(trial.data)
        graph = GraphStore(workspace.store).graph(trial.graph) if trial.graph else None
    trial, (values, labels) = (
        replace(trial, trains_on_validation=False),
        prepared.parts["validation"],
    )
    data = trial.training_data(prepared, graph, "cuda" if hardware.gpus else "cpu")

    def run() -> str:
        with trial.model.ready():
            (fitted,) = trial.model.fit(data, [trial.settings])
            score = trial.task.metric.score(labels, fitted.predict(values))
        facts = [
            f"validation {trial.task.metric.label} {score:.3f}",
            *flag_words(fitted.flags, fitted.blocks),
        ]
        facts += [f"best of {len(fitted.curve)} epochs {fitted.best_epoch}"] if fitted.curve else []
        facts += [f"on the CPU, since {hardware.why_no_gpu}"] if hardware.why_no_gpu else []
        return f"{model} on {trial.cohort}, split 0, {trial.settings}: {', '.join(facts)}"

    return run
