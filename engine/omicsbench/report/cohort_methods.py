"""The methods' paragraph on one cohort: its outcome, its preparation, its genes and its graphs."""

from collections import defaultdict
from pathlib import PurePath

import pandas as pd

from omicsbase.errors import some
from omicsbench.core.features import CLINICAL
from omicsbench.report.blocks import CohortView
from omicsbench.report.sentences import listed
from omicsbench.results.labels import selections
from omicsbench.results.manifest import CohortFacts, Keys
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.step import TRANSFORMS

_SOURCES = {"wgcna": "Zhang and Horvath, 2005", "string": "Szklarczyk et al., 2023"}
_NOT_SETTINGS: tuple[str, ...] = ("kind", "name", "aliases", "info", "columns")


def cohort_paragraph(cohort: CohortView) -> str:
    facts = cohort.facts
    keys = cohort.study.cohort(cohort.name)
    plan = cohort["plan"]
    groups = f" in {facts.groups:,} groups, which no split divided" if facts.groups else ""
    parts = [
        f"{cohort.name} had {facts.patients:,} samples{groups}.",
        facts.source,
        _outcome(facts, cohort.keys),
    ]
    for name, layer in facts.layers.items():
        of_layer = f" of {name}" if len(facts.layers) > 1 else ""
        parts.append(f"The {layer.genes:,} features{of_layer} were {TRANSFORMS[layer.transform]}.")
        parts += _steps(keys.of_layer(name))
    if facts.clinical:
        parts.append(
            f"The clinical variables were {listed(facts.clinical)}; they were encoded on the "
            "training patients, and never dropped by a selector."
        )
    if len(cohort["clinical"]):  # in earlier folders, each had one effect that was not shrunk
        parts.append(
            "A number entered as itself, as its logarithm too if it was skewed, and as a broken "
            "line. The bends, and the effects of three or more categories, were shrunk by their "
            "marginal likelihood. A missing clinical value took the training mean."
        )
    if facts.leak:
        parts.append(f"In these files, {facts.leak}.")
    parts += _selections(plan[~plan["model"].isin(facts.variants)])
    if graphs := [graph for graph in keys.graphs if graph["name"] in set(plan["graph"])]:
        parts.append(f"The graphs were {listed(map(_graph, graphs))}.")
    return " ".join(parts)


def _outcome(facts: CohortFacts, keys: Keys) -> str:
    if keys.get("time"):
        outcome = (
            f"The outcome was the time {keys['time']} to the event {keys['label']}, with "
            f"{facts.sizes['events']:,} events."
        )
        if facts.event_values:
            outcome += f" An event is {some(facts.event_values)} in the column {keys['label']!r}."
        return outcome
    column = f" was the column {keys['label']}, and" if keys.get("label") else ""
    if not facts.classes:
        return f"The outcome{column} was taken as a number."
    sources = defaultdict(list)
    for value, name in (keys.get("classes") or {}).items():
        sources[name].append(value)
    classes = []
    for name, size in facts.sizes.items():
        is_renamed = sources[name] not in ([], [name])
        origin = f"; from {listed(sources[name])}" if is_renamed else ""
        classes.append(f"{name} ({size:,}{origin})")
    return f"The label{column} had the classes {listed(classes)}."


def _steps(keys: Keys) -> list[str]:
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
    if selection := [f"{key} {keys[key]}" for key in ("select", "count") if keys.get(key)]:
        steps.append(f"This layer had a selection of its own: {listed(selection)}.")
    return steps


def _selections(plan: pd.DataFrame) -> list[str]:
    """From the plan, because a model may have `nodes` of its own."""
    models_by_input = defaultdict(list)
    for model, rows in plan.drop_duplicates(["model", "nodes"]).groupby("model", sort=False):
        points = selections(rows).tolist()
        if points[0].layers != (CLINICAL,):
            models_by_input[_selection(points)].append(model)
    if len(models_by_input) == 1:
        return [f"The models took {genes}." for genes in models_by_input]
    return [
        f"For {listed(models)}, the input was {genes}." for genes, models in models_by_input.items()
    ]


def _selection(points: list[GeneSelection]) -> str:
    counts = [*dict.fromkeys(point.count for point in points if point.count)]
    ratios = dict.fromkeys(point.samples_per_node for point in points if point.samples_per_node)
    selectors = dict.fromkeys(point.selector for point in points)
    linked = ""
    if points[0].linked:
        linked = f" (co-expression edges among at most the {points[0].linked:,} most variable)"
    if points[0].among:
        return f"the fixed list {listed(points[0].among)}{linked}"
    if counts == ["all"]:
        return f"all genes{linked}"
    sizes = listed(ratios or counts, "or")
    size = f"one gene per {sizes} training patients" if ratios else f"{sizes} genes"
    return f"{size}, selected by {listed(selectors, 'or')}{linked}"


def _graph(recipe: Keys) -> str:
    details = [] if recipe["kind"] == recipe["name"] else [recipe["kind"]]
    hidden = _NOT_SETTINGS
    if recipe.get("path"):
        details.append(f"from {PurePath(recipe['path']).name}")
        hidden += ("path", "release")
    for key, value in recipe.items():
        if key not in hidden and value not in (None, False):
            details.append(key if value is True else f"{key} {value}")
    if recipe["kind"] in _SOURCES:
        details.append(_SOURCES[recipe["kind"]])
    return f"{recipe['name']} ({', '.join(details)})" if details else recipe["name"]
