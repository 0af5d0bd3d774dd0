"""Reads a folder of an earlier format as one of the present format. No file is changed."""

import ast
import re
from dataclasses import asdict
from math import nan
from typing import Any

import pandas as pd

from omicsbench.core.arms import ARM, NO_GRAPH, REAL, ArmKey, Variant
from omicsbench.core.confounder import BATCH
from omicsbench.core.contrasts import GRAPH
from omicsbench.core.features import DATA
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.results.old_reasons import add_reason_codes
from omicsbench.results.tables import BATCHES, CLINICAL_VALUES, DROPPED, PLANTED
from omicsbench.study.questions import BUILT_IN_QUESTIONS, QUESTIONS, PlannedArm, declared_contrasts

Json = dict[str, Any]  # a manifest or a part of one, with the keys of whichever version
Tables = dict[str, pd.DataFrame]  # by name

# The tables, by the version that has them first.
ADDED_IN = {
    2: ("stability", "thresholds", "gene_sets"),
    3: ("batches", "answers", "pooled"),
    4: ("dropped",),
    7: ("planted", "positive_controls"),
    8: ("clinical",),
}
_ENDS = ("", "_low", "_high")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")  # as `repr` writes text


def lacking_in(version: int) -> list[str]:
    return [name for first, names in ADDED_IN.items() if first > version for name in names]


def migrate(manifest: Json, tables: Tables) -> None:
    steps = (
        _from_version_1,
        _from_version_2,
        _from_version_3,
        _from_version_4,
        _from_version_5,
        _from_version_6,
        _from_version_7,
    )
    for step in steps[manifest["format_version"] - 1 :]:
        step(manifest, tables)


def migrate_derived(tables: Tables) -> None:
    """`report` renews these and leaves the version, so their columns tell their age."""
    leaderboard = tables["leaderboard"]
    if "score" not in leaderboard:
        leaderboard["metric"] = "f1_macro"
        for end in _ENDS:
            leaderboard[f"score{end}"] = leaderboard[f"f1_macro{end}"]
    verdicts = tables["verdicts"]
    if "difference" not in verdicts:
        for end in _ENDS:
            verdicts[f"difference{end}"] = verdicts.get(f"vs_empty{end}", nan)
    if "confounder" not in tables["answers"]:
        tables["answers"]["confounder"] = None
    if "hubs" in tables and "symbol" not in tables["hubs"]:
        tables["hubs"]["symbol"] = tables["hubs"]["gene"]
    if "risk_groups" in tables and "censored" not in tables["risk_groups"]:
        tables["risk_groups"][["survival_low", "survival_high", "events", "censored"]] = nan
    add_reason_codes(tables)
    found = ["found_whole", "found_part"]
    scope = ["genes", "selector", "edge_share", "prediction_correlation"]
    for table, columns in ((verdicts, scope + found), (tables["pooled"], found)):
        for column in columns:
            if column not in table:
                table[column] = nan


def _from_version_1(manifest: Json, tables: Tables) -> None:
    """Version 1 had no groups, adjustments or search, and every test part had every class."""
    study = manifest["study"]
    study["splits"] |= {"leave_out": None, "ogbench": False}
    study |= {"search": None, "gene_sets": []}
    for spec in study["cohorts"]:
        spec |= {"covariates": [], "batch": None, "max_missing": 1, "impute": "mean"}
    for cohort in manifest["cohorts"].values():
        cohort |= {"unscored_splits": {}, "groups": None}
        cohort |= {"transform": "none", "published_as": None}
    manifest["source"] = None
    tables["splits"]["group"] = tables["splits"].groupby(["cohort", "split"]).cumcount()
    tables |= {name: pd.DataFrame({"cohort": []}, dtype=str) for name in ADDED_IN[2]}


def _from_version_2(manifest: Json, tables: Tables) -> None:
    """Macro-F1 decided, no batches were kept, and only their ids can show shared patients."""
    manifest["study"]["metric"] = "f1_macro"
    samples = {name: set(ids) for name, ids in tables["splits"].groupby("cohort")["sample"]}
    for name, cohort in manifest["cohorts"].items():
        sharing = [other for other in samples if other != name and samples[other] & samples[name]]
        cohort |= {"metric": "f1_macro", "shares_patients_with": sharing, "split_names": {}}
    # graphlinear, under any name, was the only graph model without epochs.
    manifest["graph_is_optional"] = [
        name
        for name, axes in manifest["study"]["models"].items()
        if manifest["families"][name] == "graph" and "max_epochs" not in axes
    ]
    tables["batches"] = BATCHES.frame([])


def _from_version_3(manifest: Json, tables: Tables) -> None:
    """Every cohort had classes and one layer, and no clinical variables, symbols or dropped.csv.

    OgBench's cohorts were read from its files as first published.
    """
    for name, cohort in manifest["cohorts"].items():
        paper = OGBENCH_COHORTS.get(name) if cohort["source"].startswith("OgBench's") else None
        cohort["leak"] = paper and paper.mending and paper.mending.leak
        cohort["outcome"] = {"task": "classification", "classes": cohort["classes"]}
        cohort["layers"] = {DATA: {"genes": cohort["genes"], "transform": cohort["transform"]}}
        cohort |= {"clinical": [], "variants": {}}
    tables["genes"] = tables["genes"].assign(layer=DATA, symbol=tables["genes"]["gene"])
    tables["dropped"] = DROPPED.frame([])


def _from_version_4(manifest: Json, tables: Tables) -> None:
    """No study named its positive class, and batches were the only confounders."""
    for cohort in manifest["cohorts"].values():
        cohort["positive"] = None
    tables["batches"] = tables["batches"].assign(kind=BATCH)


def _from_version_5(manifest: Json, tables: Tables) -> None:
    """Only the built-in questions were asked, and events and censored patients were classes."""
    manifest["titles"] = {}
    for name, cohort in manifest["cohorts"].items():
        cohort["sizes"] = dict(zip(cohort["classes"], cohort.pop("class_sizes"), strict=True))
        cohort["classes"] = cohort["outcome"].get("classes", [])
        cohort["event_values"] = _event_values(cohort["notes"])
        contrasts = declared_contrasts(_arms(manifest, tables, name), BUILT_IN_QUESTIONS)
        cohort["contrasts"] = [asdict(contrast) for contrast in contrasts]


def _from_version_6(manifest: Json, tables: Tables) -> None:
    """Nothing was planted, no selector followed a graph, and `graph` never asked about shuffles."""
    tables["planted"] = PLANTED.frame([])
    tables["genes"] = tables["genes"].assign(graph=NO_GRAPH, control=REAL)
    tables["graphs"] = tables["graphs"].assign(edge_share=nan)
    for name, cohort in manifest["cohorts"].items():
        of_graph = QUESTIONS[GRAPH].contrasts(_arms(manifest, tables, name))
        shuffles = {contrast.arm: contrast.shuffles for contrast in of_graph}
        for contrast in cohort["contrasts"]:
            if contrast["question"] == GRAPH:
                contrast["shuffles"] = shuffles[ArmKey(*contrast["arm"])]


def _from_version_7(manifest: Json, tables: Tables) -> None:
    """No clinical value was kept, so the differences of scores go on deciding."""
    tables["clinical"] = CLINICAL_VALUES.frame([])
    for cohort in manifest["cohorts"].values():
        for contrast in cohort["contrasts"]:
            contrast["by_remainders"] = False


def _arms(manifest: Json, tables: Tables, cohort: str) -> list[PlannedArm]:
    plan = tables["plan"][tables["plan"]["cohort"] == cohort]
    arms = []
    for model, graph, control in plan[ARM].drop_duplicates().to_numpy():
        variant = Variant(*manifest["cohorts"][cohort]["variants"].get(model, [model]))
        family = manifest["families"][model]
        arms.append(PlannedArm(ArmKey(model, graph, control), variant, family))
    return arms


def _event_values(notes: list[str]) -> list[str]:
    """Only a note had them, before the name of their column."""
    for note in notes:
        if note.startswith("An event is "):
            *values, _ = map(ast.literal_eval, _QUOTED.findall(note))
            return values
    return []
