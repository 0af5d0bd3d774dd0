"""A methods paragraph, written from the study that ran, and the works that it cites."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from omicsbase.errors import counted
from omicsbench.datasets.catalog import DATASETS
from omicsbench.datasets.ogbench.cohorts import CITATION
from omicsbench.models.catalog import MODELS
from omicsbench.results.derived import Cohorts
from omicsbench.results.manifest import CohortFacts, StoredCohortKeys, StoredSplits
from omicsbench.results.results import Results
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import TRANSFORMS

_SOURCES = {
    "wgcna": "Zhang and Horvath, 2005",
    "string": "the STRING database",
    "rewired": "Maslov and Sneppen, 2002",
}
_NOT_SETTINGS = ("kind", "name", "path", "aliases", "info", "columns")


def methods(results: Results) -> list[str]:
    manifest = results.typed_manifest
    study, versions = manifest.study, manifest.versions
    software = _listed(f"{package} {version}" for package, version in versions.items())
    plans = dict(list(results.plan.groupby("cohort")))
    return [
        *(_cohort(spec, manifest.cohorts[spec.name], plans[spec.name]) for spec in study.cohorts),
        f"{_splits(study.splits)} {_fitted_on_training(manifest.cohorts)} {_models(results)}",
        _tests(results),
        f"The study has {_trials(results)}, run with {software}. "
        f"The protocol extends that of OgBench ({CITATION}).",
    ]


def _cohort(spec: StoredCohortKeys, facts: CohortFacts, plan: pd.DataFrame) -> str:
    groups = f" from {facts.groups:,} groups, which no split divided," if facts.groups else ""
    steps = [f"The values were {TRANSFORMS[facts.transform]}."]
    if spec.max_missing < 1:
        share = f"{spec.max_missing:.0%}"
        steps.append(f"Genes missing in over {share} of the training patients were dropped.")
    if spec.covariates:
        steps.append(f"The effects of {_listed(spec.covariates)} were regressed out.")
    if spec.batch:
        steps.append(f"ComBat (Johnson et al., 2007) adjusted for {spec.batch}, without the label.")
    steps.append(f"Missing values took the training {spec.impute}, and genes were standardised.")
    steps += _selections(plan)
    if graphs := [graph for graph in spec.graphs if graph["name"] in set(plan["graph"])]:
        steps.append(f"The graphs were {_listed(map(_graph, graphs))}.")
    return (
        f"{spec.name} had {facts.patients:,} samples{groups} in {len(facts.classes)} "
        f"classes, and {facts.genes:,} features. {' '.join(steps)}"
    )


def _selections(plan: pd.DataFrame) -> list[str]:
    """From the plan, because a model may have `nodes` of its own."""
    users = defaultdict(list)
    for model, labels in plan.groupby("model", sort=False)["nodes"].unique().items():
        users[_selection([GeneSelection.from_label(label) for label in labels])].append(model)
    if len(users) == 1:
        return [f"The models took {selection}." for selection in users]
    return [f"For {_listed(models)}, the input was {one}." for one, models in users.items()]


def _selection(points: list[GeneSelection]) -> str:
    counts = [*dict.fromkeys(one.count for one in points if one.count)]
    ratios = dict.fromkeys(one.samples_per_node for one in points if one.samples_per_node)
    selectors = dict.fromkeys(one.selector for one in points)
    if counts == ["all"]:
        return "all genes"
    sizes = _listed(ratios or counts, "or")
    size = f"one gene per {sizes} training patients" if ratios else f"{sizes} genes"
    return f"{size}, selected by {_listed(selectors, 'or')}"


def _fitted_on_training(cohorts: Cohorts) -> str:
    caveats = [
        f"{name} came prepared in part. {caveat}"
        for name, facts in cohorts.items()
        if name in DATASETS
        for caveat in DATASETS[name].caveats
        if caveat in facts.notes
    ]
    claim = (
        f"All {'further ' if caveats else ''}preparation, gene selection and co-expression graphs "
        "were fitted on each split's training patients only."
    )
    return " ".join([*caveats, claim])


def _trials(results: Results) -> str:
    finished = counted(len(results.trials) - len(results.failed), "finished trial")
    planned = results.plan["trial_id"].nunique()
    return finished if results.complete else f"{finished} of {planned:,} planned"


def _graph(recipe: dict[str, Any]) -> str:
    hidden = (*_NOT_SETTINGS, "release") if recipe.get("path") else _NOT_SETTINGS
    given = {k: v for k, v in recipe.items() if k not in hidden and v not in (None, False)}
    settings = [key if value is True else f"{key} {value}" for key, value in given.items()]
    details = settings if recipe["kind"] == recipe["name"] else [recipe["kind"], *settings]
    details += [_SOURCES[recipe["kind"]]] if recipe["kind"] in _SOURCES else []
    return recipe["name"] + (f" ({', '.join(details)})" if details else "")


def _splits(rule: StoredSplits) -> str:
    if rule.ogbench:
        return "Patients were split once, 70:15:15 and unstratified, as in OgBench."
    if rule.column:
        return f"Patients were split once, by the column {rule.column}."
    kept = "and a fifth of the other patients was kept for validation."
    if rule.leave_out:
        return f"Each value of {rule.leave_out} was the test part once, {kept}"
    return (
        f"Patients were tested by stratified {rule.folds}-fold cross-validation with "
        f"{counted(rule.repeats, 'repeat')}, {kept}"
    )


def _models(results: Results) -> str:
    study, plan = results.typed_manifest.study, results.plan
    grids = plan.groupby("model", sort=False)["settings"].unique()
    task = next(iter(results.typed_manifest.cohorts.values())).task
    models = [_model(name, len(grid)) for name, grid in grids.items()]
    text = f"The models were {_listed(models)}"
    text += ", with settings drawn at random under one budget." if study.search else "."
    networks = [one for grid in grids for one in map(json.loads, grid) if "max_epochs" in one]
    if networks:
        shown = ("lr", "batch_size", "max_epochs", "patience")
        used = {key: _span([one[key] for one in networks]) for key in shown}
        text += (
            f" Networks were trained with {task.loss} and Adam (rate "
            f"{used['lr']}, batches of {used['batch_size']}, "
            f"at most {used['max_epochs']} epochs, patience {used['patience']}), from "
            f"{counted(len(study.seeds), 'seed')}."
        )
    return (
        f"{text} In each split, a model chose its settings by validation {task.metric.label}, and "
        "was scored on the test patients."
    )


def _model(name: str, configurations: int) -> str:
    citation = MODELS[name].citation if name in MODELS else None
    return f"{name} ({'; '.join(filter(None, [counted(configurations, 'setting'), citation]))})"


def _tests(results: Results) -> str:
    study = results.typed_manifest.study
    text = (
        "Intervals and tests take the patient, or the group, as the unit. They come from each "
        "one's influence on the score, which for AUROC is DeLong's (DeLong et al., 1988)"
    )
    if study.splits.column or study.splits.ogbench:
        text += ", and hold for the models fitted on this one training set."
    else:
        text += (
            ", summed over the splits. Since patients also train the models, the variance was "
            "doubled, or tripled between models that do not share their genes."
        )
    if len(results.verdicts) and study.controls:
        cited = (f"{c} ({_SOURCES[c]})" if c in _SOURCES else c for c in study.controls)
        controls = _listed(cited)
        text += (
            f" Each graph was compared with its {controls} controls, drawn anew per split. It "
            "helps when it beats all of them, at a two-sided 0.05 after Holm's correction over "
            "the cohort's models and graphs, "
            "and makes no difference when the 90% interval against no edges lies within "
            f"±{study.margin:g}. It brings no gain when that interval ends below {study.margin:g}."
        )
    if (results.pooled["cohorts"] > 1).any():
        text += (
            " Cohorts were pooled by random effects, with Paule and Mandel's heterogeneity and "
            "Hartung and Knapp's interval."
        )
    return (
        f"{text} The intervals shown are not corrected for multiple tests. The recommended "
        "model's score is corrected for its choice by a bootstrap over patients (after "
        "Tsamardinos et al., 2018)."
    )


def _span(values: list[float]) -> str:
    return f"{min(values):g}" if len(set(values)) == 1 else f"{min(values):g} to {max(values):g}"


def _listed(items: Iterable[object], last: str = "and") -> str:
    *first, final = map(str, items)
    return f"{', '.join(first)} {last} {final}" if first else final
