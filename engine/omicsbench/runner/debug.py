"""Runs one trial in the calling process, where a debugger can reach it. Nothing is stored."""

import os
from collections.abc import Callable
from dataclasses import replace

from omicsbase.errors import InputError, suggest
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.models.user.models import UserModel
from omicsbench.results.labels import flag_words
from omicsbench.runner.devices import choose_hardware
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import StudySource, load_study
from omicsbench.study.schema import Study
from omicsbench.study.trials import trial_grids


def first_trial(source: StudySource, name: str | None, device: str) -> Callable[[], str]:
    """Prepare the first trial of a model, by default the user's own. Call the result to run it."""
    os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")  # as in a worker
    study = load_study(source)
    name = name or _default_model(study)
    if name not in study.models:
        raise InputError(f"the study has no model {name!r}; {suggest(name, study.models)}")
    (inputs,) = read_inputs(study.model_copy(update={"cohorts": study.cohorts[:1]}))
    hardware = choose_hardware(device)
    grids = [grid for grid in trial_grids(study, inputs.spec) if grid.variant.model == name]
    if not grids:
        raise InputError(f"{name} does not run on the first cohort, {inputs.name}")

    grid = grids[0]
    model = grid.spec.model
    precision = hardware.precision_for(study.precision)
    point = next(grid.points())
    spec = FitSpec.of_trial(grid, point, inputs.splits[0], grid.selections[0], precision)
    spec = replace(spec, trains_on_validation=False)  # so that those patients can score it
    fitter = Fitter(inputs, study.splits.seed, SELECTORS)
    selected, training = fitter.inputs_of(model, spec, device="cuda" if hardware.gpus else "cpu")
    validation = selected.data.parts["validation"]
    metric = training.task.metric

    def run() -> str:
        with model.ready():
            (fitted,) = model.fit(training, [spec.settings])
            score = metric.score(validation.labels, fitted.predict(validation.values))
        facts = [f"validation {metric.label} {score:.3f}", *flag_words(fitted.flags, fitted.blocks)]
        if fitted.curve:
            facts.append(f"best of {len(fitted.curve)} epochs {fitted.best_epoch}")
        if hardware.why_no_gpu:
            facts.append(f"on the CPU, since {hardware.why_no_gpu}")
        return f"{name} on {inputs.name}, split 0, {spec.settings}: {', '.join(facts)}"

    return run


def _default_model(study: Study) -> str:
    of_user = [name for name, spec in study.models.items() if isinstance(spec.model, UserModel)]
    return of_user[0] if of_user else next(iter(study.models))
