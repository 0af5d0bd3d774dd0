"""The methods' paragraph on one cohort: its outcome, its preparation, its genes and its graphs."""

from collections import defaultdict
from pathlib import PurePath
from typing import Any

import pandas as pd

from omicsbench.core.features import CLINICAL
from omicsbench.core.tasks import Classification, Survival
from omicsbench.report.blocks import CohortView
from omicsbench.report.sentences import listed
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import TRANSFORMS

_SOURCES = {"wgcna": "Zhang and Horvath, 2005", "string": "Szklarczyk et al., 2023"}
_NOT_SETTINGS = ("kind", "name", "aliases", "info", "columns")


def cohort_paragraph(cohort: CohortView) -> str:
    facts, keys, plan = cohort.facts, cohort.keys, cohort["plan"]
    groups = f" in {facts.groups:,} groups, which no split divided" if facts.groups else ""
    parts = [
        f"{cohort.name} had {facts.patients:,} samples{groups}.",
        facts.source,
        _outcome(cohort),
    ]
    for name, layer in facts.layers.items():
        subject = f"The {layer.genes:,} features" + (f" of {name}" * (len(facts.layers) > 1))
        parts.append(f"{subject} were {TRANSFORMS[layer.transform]}.")
        parts += _steps(cohort.study.cohort(cohort.name).of_layer(name))
    if facts.clinical:
        parts.append(
            f"The clinical variables were {listed(facts.clinical)}; they were encoded on the "
            "training patients, and never dropped by a selector."
        )
    if facts.leak:
        parts.append(f"In these files, {facts.leak}.")
    parts += _selections(plan[plan["model"].map(lambda one: one not in facts.variants)])
    if graphs := [graph for graph in keys["graphs"] if graph["name"] in set(plan["graph"])]:
        parts.append(f"The graphs were {listed(map(_graph, graphs))}.")
    return " ".join(parts)


def _outcome(cohort: CohortView) -> str:
    facts, keys = cohort.facts, cohort.keys
    column = f" was the column {keys['label']}, and" if keys.get("label") else ""
    if isinstance(facts.task, Survival):
        outcome = (
            f"The outcome was the time {keys['time']} to the event {keys['label']}, with "
            f"{facts.class_sizes[0]:,} events."
        )
        # Only the note has the value where it was found, not given.
        return " ".join([outcome, *(one for one in facts.notes if one.startswith("An event is"))])
    if not isinstance(facts.task, Classification):
        return f"The outcome{column} was taken as a number."
    sources = defaultdict(list)
    for value, name in (keys.get("classes") or {}).items():
        sources[name].append(value)
    classes = [
        f"{name} ({size:,}"
        + (f"; from {listed(own)})" if (own := sources[name]) not in ([], [name]) else ")")
        for name, size in zip(facts.classes, facts.class_sizes, strict=True)
    ]
    return f"The label{column} had the classes {listed(classes)}."


def _steps(keys: dict[str, Any]) -> list[str]:
    steps = []
    if id_map := keys.get("id_map"):
        column = f", column {id_map['column']}" if id_map["column"] else ""
        steps.append(f"Gene ids came from {PurePath(id_map['path']).name}{column}.")
    if keys.get("collapse"):
        steps.append(f"Features of one gene were merged by their {keys['collapse']}.")
    if keys["max_missing"] < 1:
        share = f"{keys['max_missing']:.0%}"
        steps.append(f"Genes missing in over {share} of the training patients were dropped.")
    if keys["covariates"]:
        steps.append(f"The effects of {listed(keys['covariates'])} were regressed out.")
    if keys["batch"]:
        steps.append(
            f"ComBat (Johnson et al., 2007) adjusted for {keys['batch']}, without the label."
        )
    clipped = f" and clipped at {keys['clip']:g} SD" if keys.get("clip") else ""
    steps.append(
        f"Missing values took the training {keys['impute']}, and genes were standardised{clipped}."
    )
    if own := [f"{key} {keys[key]}" for key in ("select", "count") if keys.get(key)]:
        steps.append(f"This layer had a selection of its own: {listed(own)}.")
    return steps


def _selections(plan: pd.DataFrame) -> list[str]:
    """From the plan, because a model may have `nodes` of its own."""
    users = defaultdict(list)
    for model, labels in plan.groupby("model", sort=False)["nodes"].unique().items():
        points = [GeneSelection.from_label(label) for label in labels]
        if points[0].layers != (CLINICAL,):
            users[_selection(points)].append(model)
    if len(users) == 1:
        return [f"The models took {selection}." for selection in users]
    return [f"For {listed(models)}, the input was {one}." for one, models in users.items()]


def _selection(points: list[GeneSelection]) -> str:
    counts = [*dict.fromkeys(one.count for one in points if one.count)]
    ratios = dict.fromkeys(one.samples_per_node for one in points if one.samples_per_node)
    selectors = dict.fromkeys(one.selector for one in points)
    if counts == ["all"]:
        return "all genes"
    sizes = listed(ratios or counts, "or")
    size = f"one gene per {sizes} training patients" if ratios else f"{sizes} genes"
    return f"{size}, selected by {listed(selectors, 'or')}"


def _graph(recipe: dict[str, Any]) -> str:
    hidden = (*_NOT_SETTINGS, "release") if recipe.get("path") else _NOT_SETTINGS
    given = {k: v for k, v in recipe.items() if k not in hidden and v not in (None, False)}
    file = [f"from {PurePath(given.pop('path')).name}"] if "path" in given else []
    settings = file + [key if value is True else f"{key} {value}" for key, value in given.items()]
    details = settings if recipe["kind"] == recipe["name"] else [recipe["kind"], *settings]
    details += [_SOURCES[recipe["kind"]]] if recipe["kind"] in _SOURCES else []
    return recipe["name"] + (f" ({', '.join(details)})" if details else "")
