"""Runs one trial in the calling process, where a debugger can reach it. Nothing is stored."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from omicsbench.devices import choose_hardware
from omicsbench.metrics import f1_macro
from omicsbench.study.inputs import read_inputs
from omicsbench.study.load import StudySource, load_study
from omicsbench.trials.data import TrialData
from omicsbench.trials.fitting import fit, ready_to_fit
from omicsbench.trials.plan import Planner
from omicsbench.trials.trial import Workspace
from omicsgraph.errors import InputError, suggest
from omicsgraph.store import GraphStore


def first_trial(source: StudySource, model: str | None, device: str) -> Callable[[], str]:
    """Prepare the first trial of `model`, by default the user's own. Call the result to run it."""
    study = load_study(source)
    own = [name for name, spec in study.models.items() if spec.kind.source]
    model = model or (own or list(study.models))[0]
    if model not in study.models:
        raise InputError(f"the study has no model {model!r}; {suggest(model, study.models)}")
    only = {"cohorts": study.cohorts[:1], "models": {model: study.models[model]}, "controls": []}
    study = study.model_copy(update=only)
    (inputs,), hardware = read_inputs(study), choose_hardware(device)

    with tempfile.TemporaryDirectory() as name:
        workspace = Workspace(Path(name), Path(name, "store"), Path(name))
        planner = Planner(study, workspace, hardware.precision, finished=())
        planner.add_cohort(replace(inputs, splits=inputs.splits[:1]), on_split=lambda: None)
        # With the user's own files in place of the workers' copy, so that breakpoints hold.
        trial = replace(next(iter(planner.pending.values())), kind=study.models[model].kind)
        data = TrialData.load(workspace.data_path(trial.data)).parts
        graph = GraphStore(workspace.store).graph(trial.graph) if trial.graph else None

    def run() -> str:
        with ready_to_fit(trial.kind):
            where = "cuda" if hardware.gpus else "cpu"
            fitted = fit(trial.fitting, data["train"], data["validation"], graph, where)
            score = f1_macro(data["validation"].labels, fitted.predict(data["validation"].values))
        facts = [f"validation macro-F1 {score:.3f}", *fitted.flags]
        facts += [f"best of {len(fitted.curve)} epochs {fitted.best_epoch}"] if fitted.curve else []
        return f"{model} on {trial.cohort}, split 0, {trial.settings}: {', '.join(facts)}"

    return run
