"""Runs one trial in the calling process, where a debugger can reach it. Nothing is stored."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from omicsbase.errors import InputError, suggest
from omicsbench.models.user.models import UserModel
from omicsbench.runner.devices import choose_hardware
from omicsbench.runner.planning import plan_split
from omicsbench.runner.prepared import PreparedSplit
from omicsbench.runner.workspace import Resources, Workspace
from omicsbench.study.inputs import read_inputs
from omicsbench.study.load import StudySource, load_study


def first_trial(source: StudySource, model: str | None, device: str) -> Callable[[], str]:
    """Prepare the first trial of `model`, by default the user's own. Call the result to run it."""
    study = load_study(source)
    own = [name for name, spec in study.models.items() if isinstance(spec.model, UserModel)]
    model = model or (own or list(study.models))[0]
    if model not in study.models:
        raise InputError(f"the study has no model {model!r}; {suggest(model, study.models)}")
    only = {"cohorts": study.cohorts[:1], "models": {model: study.models[model]}, "controls": []}
    study = study.model_copy(update=only)
    (inputs,), hardware = read_inputs(study), choose_hardware(device)

    prepared = PreparedSplit(inputs.cohort, inputs.splits[0], inputs.spec, study.splits.seed)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(Path(scratch), Path(scratch, "store"), Path(scratch))
        shared, trials = next(plan_split(study, inputs, prepared, Resources(workspace, hardware)))
    selected, graphs = shared.genes, shared.graphs
    (point, trial), (values, labels) = trials[0], selected.data.parts["validation"]
    graph = graphs[point.graph, point.control].content if graphs else None
    data = trial.training_data(selected.data, graph, "cuda" if hardware.gpus else "cpu")

    def run() -> str:
        with trial.model.ready():
            (fitted,) = trial.model.fit(data, [trial.settings])
            score = trial.task.metric.score(labels, fitted.predict(values))
        facts = [f"validation {trial.task.metric.label} {score:.3f}", *fitted.flags]
        facts += [f"best of {len(fitted.curve)} epochs {fitted.best_epoch}"] if fitted.curve else []
        return f"{model} on {trial.cohort}, split 0, {trial.settings}: {', '.join(facts)}"

    return run
