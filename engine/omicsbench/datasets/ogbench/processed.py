"""Turns a cohort's processed files into the keys of a cohort from files."""

from typing import Any

import pandas as pd

from omicsbase.errors import InputError, some
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.datasets.ogbench.sites import processed_files
from omicsbench.io.formats.frames import read_parquet


def is_at_hand(name: str) -> bool:
    return all(remote.local() for remote in processed_files(name).values())


def cohort_keys(name: str) -> dict[str, Any]:
    paths = {content: remote.fetch() for content, remote in processed_files(name).items()}
    data, targets, ids = map(read_parquet, paths.values())
    for content, table, columns in (("targets", targets, ["target"]), ("map", ids, _MAP)):
        if lacking := [column for column in columns if column not in table]:
            raise InputError(f"{paths[content]} has no column {some(lacking)}")
    if len(data) != len(targets):
        raise InputError(
            f"{paths['data']} has {len(data):,} rows and {paths['targets'].name} {len(targets):,}; "
            "they have no ids, so their lengths must agree"
        )
    classes = dict(enumerate(OGBENCH_COHORTS[name].classes))
    if stray := sorted(set(targets["target"]) - classes.keys()):
        raise InputError(f"{paths['targets']} has the unknown class {some(stray)}")
    rows = pd.Index([f"{name}_{row:04}" for row in range(len(data))], name="sample")
    return {
        # The column without a name, in addneuromed, is the mean of the probes that have no gene.
        "data": data.drop(columns=["target", ""], errors="ignore").set_axis(rows),
        "samples": pd.DataFrame({"target": targets["target"].map(classes).to_numpy()}, rows),
        "label": "target",
        "features": "columns",
        "keep": "*",
        "transform": "none",
        "id_map": {"path": ids[_MAP].reset_index(drop=True), "column": "string_id"},
    }


_MAP = ["node_id", "string_id"]
