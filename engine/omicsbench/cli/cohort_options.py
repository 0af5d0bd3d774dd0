"""The options that describe a cohort's files on the command line."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from omicsbase.paths import typed_path
from omicsbench.cli.options import Keys, Options

_OPTIONS: Options = {
    "data": (Path, "The measurements, in any of the input formats."),
    "samples": (list[Path], "The sample table, unless the data holds the label. May repeat."),
    "label": (str, "The column with each sample's class."),
    "classes": (list[str], "A label to keep, or LABEL=CLASS to merge some. May repeat."),
    "group": (str, "The column that says which samples are one patient's."),
    "group_pattern": (str, "A regular expression that cuts out the group."),
    "network": (Path, "An edge list, a GMT file or STRING's links, to test too."),
    "id_map": (Path, "A table or GEO platform that gives features gene ids."),
    "transform": (str, "auto, none, log2 or log_cpm."),
    "ignore": (list[str], "A column that is no measurement. May repeat."),
    "keep": (list[str], "A column that is one after all. May repeat."),
    "features": (str, "Where the genes are: rows or columns."),
    "gene_id": (str, "The column with the genes' names."),
    "sample_id": (str, "The column with the sample ids."),
    "sample_pattern": (str, "One that cuts the sample id out of a run's name."),
    "sheet": (str, "The data's sheet in a workbook."),
    "samples_sheet": (str, "The sample table's sheet in a workbook."),
}


def cohort_options(*, without: Collection[str] = ()) -> dict[str, Options]:
    return {"A cohort's files": {n: one for n, one in _OPTIONS.items() if n not in without}}


def as_in_a_study(options: Keys) -> Keys:
    keys = {key: _plain(value) for key, value in options.items()}
    if listed := keys.get("classes"):
        # A label such as >=65 holds the sign without asking for a merge.
        pairs = [one.rpartition("=") if _merges(one) else (one, "", one) for one in listed]
        keys["classes"] = {label: name for label, _, name in pairs}
    return keys


def _merges(listed: str) -> bool:
    label = listed.rpartition("=")[0]
    return bool(label) and label[-1] not in "<>"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(one) for one in value]
    return str(typed_path(value).absolute()) if isinstance(value, Path) else value
