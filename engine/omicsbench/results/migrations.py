"""Reads a folder of an earlier format as one of the present format. No file is changed."""

from typing import Any

import pandas as pd

from omicsbench.core.confounder import BATCH
from omicsbench.core.features import DATA
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.results.tables import BATCHES, DROPPED

# The tables, by the version that has them first.
ADDED_IN = {
    2: ("stability", "thresholds", "gene_sets"),
    3: ("batches", "answers", "pooled"),
    4: ("dropped",),
}


def lacking_in(version: int) -> list[str]:
    return [name for first, names in ADDED_IN.items() if first > version for name in names]


def migrate(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    steps = (_from_version_1, _from_version_2, _from_version_3, _from_version_4)
    for step in steps[manifest["format_version"] - 1 :]:
        step(manifest, tables)


def migrate_derived(tables: dict[str, pd.DataFrame]) -> None:
    """`report` renews these and leaves the version, so their columns tell their age."""
    if "score" not in (board := tables["leaderboard"]):
        board["metric"] = "f1_macro"
        for end in ("", "_low", "_high"):
            board[f"score{end}"] = board[f"f1_macro{end}"]
    if "confounder" not in (answers := tables["answers"]):
        answers["confounder"] = None
    if "hubs" in tables and "symbol" not in (hubs := tables["hubs"]):
        hubs["symbol"] = hubs["gene"]


def _from_version_1(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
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


def _from_version_2(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    """Macro-F1 decided, no batches were kept, and only their ids can show shared patients."""
    manifest["study"]["metric"] = "f1_macro"
    samples = {name: set(own) for name, own in tables["splits"].groupby("cohort")["sample"]}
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


def _from_version_3(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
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


def _from_version_4(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    """No study named its positive class, and batches were the only confounders."""
    for cohort in manifest["cohorts"].values():
        cohort["positive"] = None
    tables["batches"] = tables["batches"].assign(kind=BATCH)
