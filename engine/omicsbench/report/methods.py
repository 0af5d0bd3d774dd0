"""A methods paragraph, written from the study that ran, and the works that it cites."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from omicsbench.cohorts.builtin import BUILT_IN
from omicsbench.cohorts.transform import TRANSFORMS
from omicsbench.paper.cohorts import CITATION
from omicsbench.results.results import Results
from omicsbench.stats.bootstrap import RESAMPLES
from omicsgraph.errors import counted

_SOURCES = {
    "gcn": "Kipf and Welling, 2017",
    "gin": "Xu et al., 2019",
    "sage": "Hamilton et al., 2017",
    "cheb": "Defferrard et al., 2016",
    "gatv2": "Brody et al., 2022",
    "mlagnn": "Xing et al., 2022",
    "sagn": "Sun et al., 2021",
    "gps": "Rampášek et al., 2022",
    "wgcna": "Zhang and Horvath, 2005",
    "string": "the STRING database",
    "rewired": "Maslov and Sneppen, 2002",
}
_NOT_SETTINGS = ("kind", "name", "path", "aliases", "info", "columns")


def methods(results: Results) -> list[str]:
    manifest = results.manifest
    study, versions = manifest["study"], manifest["versions"]
    software = _listed(f"{package} {version}" for package, version in versions.items())
    plans = dict(list(results.plan.groupby("cohort")))
    return [
        *(
            _cohort(spec, manifest["cohorts"][spec["name"]], plans[spec["name"]])
            for spec in study["cohorts"]
        ),
        f"{_splits(study['splits'])} {_fitted_on_training(manifest['cohorts'])} {_models(results)}",
        _tests(results),
        f"The study has {_trials(results)}, run with {software}. "
        f"The protocol extends that of OgBench ({CITATION}).",
    ]


def _cohort(spec: dict[str, Any], facts: dict[str, Any], plan: pd.DataFrame) -> str:
    groups = f" from {facts['groups']:,} groups, which no split divided," if facts["groups"] else ""
    steps = [f"The values were {TRANSFORMS[facts['transform']]}."]
    if spec["max_missing"] < 1:
        steps.append(
            f"Genes missing in over {spec['max_missing']:.0%} of the training patients were "
            "dropped."
        )
    if spec["covariates"]:
        steps.append(f"The effects of {_listed(spec['covariates'])} were regressed out.")
    if spec["batch"]:
        steps.append(
            f"ComBat (Johnson et al., 2007) adjusted for {spec['batch']}, without the label."
        )
    steps.append(f"Missing values took the training {spec['impute']}, and genes were standardised.")
    steps += _selections(plan)
    if graphs := [graph for graph in spec["graphs"] if graph["name"] in set(plan["graph"])]:
        steps.append(f"The graphs were {_listed(map(_graph, graphs))}.")
    return (
        f"{spec['name']} had {facts['patients']:,} samples{groups} in {len(facts['classes'])} "
        f"classes, and {facts['genes']:,} features. {' '.join(steps)}"
    )


def _selections(plan: pd.DataFrame) -> list[str]:
    """From the plan, because a model may have `nodes` of its own."""
    users = defaultdict(list)
    for model, labels in plan.groupby("model", sort=False)["nodes"].unique().items():
        users[_selection([json.loads(label) for label in labels])].append(model)
    if len(users) == 1:
        return [f"The models took {selection}." for selection in users]
    return [f"For {_listed(models)}, the input was {one}." for one, models in users.items()]


def _selection(points: list[dict[str, Any]]) -> str:
    counts, ratios, selectors = (
        [*dict.fromkeys(point[key] for point in points if key in point)]
        for key in ("count", "samples_per_node", "select")
    )
    if counts == ["all"]:
        return "all genes"
    size = (
        f"one gene per {_listed(ratios, 'or')} training patients"
        if ratios
        else f"{_listed(counts, 'or')} genes"
    )
    return f"{size}, selected by {_listed(selectors, 'or')}"


def _fitted_on_training(cohorts: dict[str, Any]) -> str:
    caveats = [
        f"{name} came prepared in part. {caveat}"
        for name, facts in cohorts.items()
        if name in BUILT_IN
        for caveat in BUILT_IN[name].caveats
        if caveat in facts["notes"]
    ]
    claim = (
        f"All {'further ' * bool(caveats)}preparation, gene selection and co-expression graphs "
        "were fitted on each split's training patients only."
    )
    return " ".join([*caveats, claim])


def _trials(results: Results) -> str:
    finished, planned = (
        len(results.trials) - len(results.failed),
        results.plan["trial_id"].nunique(),
    )
    return counted(finished, "finished trial") + f" of {planned:,} planned" * (finished < planned)


def _graph(recipe: dict[str, Any]) -> str:
    downloaded = not recipe.get("path")
    settings = [
        key if value is True else f"{key} {value}"
        for key, value in recipe.items()
        if key not in _NOT_SETTINGS
        and value not in (None, False)
        and (downloaded or key != "release")
    ]
    details = [recipe["kind"]] * (recipe["kind"] != recipe["name"]) + settings
    details += [_SOURCES[recipe["kind"]]] if recipe["kind"] in _SOURCES else []
    return recipe["name"] + (f" ({', '.join(details)})" if details else "")


def _splits(rule: dict[str, Any]) -> str:
    if rule["ogbench"]:
        return "Patients were split once, 70:15:15 and unstratified, as in OgBench."
    if rule["column"]:
        return f"Patients were split once, by the column {rule['column']}."
    kept = "and a fifth of the other patients was kept for validation."
    if rule["leave_out"]:
        return f"Each value of {rule['leave_out']} was the test part once, {kept}"
    return (
        f"Patients were tested by stratified {rule['folds']}-fold cross-validation with "
        f"{counted(rule['repeats'], 'repeat')}, {kept}"
    )


def _models(results: Results) -> str:
    study, plan = results.manifest["study"], results.plan
    grids = plan.groupby("model", sort=False)["settings"].unique()
    models = [
        f"{model} "
        f"({'; '.join([counted(len(grid), 'setting'), *filter(None, [_SOURCES.get(model)])])})"
        for model, grid in grids.items()
    ]
    text = f"The models were {_listed(models)}"
    text += ", with settings drawn at random under one budget." if study["search"] else "."
    networks = [one for grid in grids for one in map(json.loads, grid) if "max_epochs" in one]
    if networks:
        used = {
            key: _span([one[key] for one in networks])
            for key in ("lr", "batch_size", "max_epochs", "patience")
        }
        text += (
            " Networks were trained with class-balanced cross-entropy and Adam (rate "
            f"{used['lr']}, batches of {used['batch_size']}, "
            f"at most {used['max_epochs']} epochs, patience {used['patience']}), from "
            f"{counted(len(study['seeds']), 'seed')}."
        )
    return (
        f"{text} In each split, a model chose its settings by validation macro-F1, and was scored "
        "on the test patients."
    )


def _tests(results: Results) -> str:
    study = results.manifest["study"]
    if study["splits"]["column"] or study["splits"]["ogbench"]:
        text = (
            f"Intervals and tests come from {RESAMPLES:,} paired bootstrap resamples of the test "
            "patients within class, so they hold for the models fitted on this one training set."
        )
    else:
        text = (
            "Intervals and tests are corrected for the overlap between splits (Nadeau and "
            "Bengio, 2003)."
        )
    if len(results.verdicts) and study["controls"]:
        controls = _listed(
            one + (f" ({_SOURCES[one]})" if one in _SOURCES else "") for one in study["controls"]
        )
        text += (
            f" Each graph was compared with its {controls} controls, drawn anew per split. It "
            "helps when it beats all of them, at a two-sided 0.05 after Holm's correction over "
            "the cohort's models and graphs, "
            "and makes no difference when the 90% interval against no edges lies within "
            f"±{study['margin']:g}."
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
