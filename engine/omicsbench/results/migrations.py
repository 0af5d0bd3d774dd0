"""Reads the plan of an earlier format as one of the present format. No file is changed."""

from typing import Any

import pandas as pd

ADDED_IN_2 = ("stability", "thresholds", "gene_sets")


def from_version_1(manifest: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    """Version 1 had no groups, adjustments or search, and every test part had every class."""
    study = manifest["study"]
    study["splits"] |= {"leave_out": None, "ogbench": False}
    study |= {"search": None, "gene_sets": []}
    for spec in study["cohorts"]:
        spec |= {"covariates": [], "batch": None, "max_missing": 1, "impute": "mean"}
    ratio = None if study["splits"]["column"] else 1 / (study["splits"]["folds"] - 1)
    for cohort in manifest["cohorts"].values():
        cohort |= {"test_to_train": ratio, "unscored_splits": {}, "groups": None}
        cohort |= {"transform": "none", "published_as": None}
    manifest["source"] = None
    tables["splits"]["group"] = tables["splits"].groupby(["cohort", "split"]).cumcount()
    tables |= {name: pd.DataFrame({"cohort": []}, dtype=str) for name in ADDED_IN_2}
