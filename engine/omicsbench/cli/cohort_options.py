"""The options that describe a cohort's files on the command line."""

from pathlib import Path
from typing import Any

from omicsbase.paths import typed_path
from omicsbench.cli.options import Keys, Options

TABLE: Options = {
    "features": (str, "Where the genes are: rows or columns."),
    "gene_id": (str, "The column with the genes' names."),
    "sample_id": (str, "The column with the sample ids."),
    "ignore": (list[str], "A column that is no measurement. May repeat."),
    "keep": (list[str], "A column that is one after all. May repeat."),
    "missing": (list[str], "What a cell without a value holds, such as -999. May repeat."),
    "quantity": (str, "Which of several per sample: a column, or an AnnData's layer or raw."),
    "sheet": (str, "The data's sheet in a workbook."),
    "header_row": (int, "The number of the row with the headings."),
    "separator": (str, "tab, comma, semicolon, bar or space."),
    "decimal": (str, "The decimal mark, point or comma. The other separates thousands."),
}
SAMPLES: Options = {
    "samples": (list[Path], "The sample table, unless the data holds the label. May repeat."),
    "label": (str, "The column with each sample's class."),
    "group": (str, "The column that says which samples are one patient's, or none."),
    "group_pattern": (str, "A regular expression that cuts out the group."),
    "sample_pattern": (str, "One that cuts the sample id out of a run's name."),
    "samples_sheet": (str, "The sample table's sheet in a workbook."),
}
NETWORK_SETTINGS: Options = {
    "columns": (str, "An edge list's SOURCE,TARGET or SOURCE,TARGET,WEIGHT."),
    "max_size": (int, "Skip larger gene sets (200)."),
    "min_score": (float, "Keep STRING's links above this (0.4)."),
    "aliases": (Path, "STRING's aliases file."),
    "info": (Path, "STRING's info file."),
}
COHORT: dict[str, Options] = {
    "A cohort": {
        "data": (Path, "The measurements, in any of the input formats."),
        **SAMPLES,
        "classes": (list[str], "A label to keep, or LABEL=CLASS to merge some. May repeat."),
        "metric": (str, "What decides: auroc (default), f1_macro or recall_macro."),
    },
    "Reading its data": TABLE,
    "Preparation": {
        "transform": (str, "auto, none, log2 or log_cpm."),
        "covariates": (list[str], "A column whose effect is regressed out. May repeat."),
        "batch": (str, "The column of batches, which ComBat adjusts for."),
        "unseen_batch": (str, "refuse, or unadjusted for a batch that training lacks."),
        "max_missing": (float, "Drop genes that are missing in a larger share (0.5)."),
        "impute": (str, "mean, median or minimum."),
        "id_map": (Path, "A table or GEO platform that gives features gene ids."),
        "id_map_column": (str, "Its column with those ids."),
        "collapse": (str, "Merge the features of one id: mean, median, max or sum."),
    },
    "Networks": {
        "network": (list[Path], "An edge list, gene sets or STRING's links, to test. May repeat."),
        **NETWORK_SETTINGS,
    },
}


def as_in_a_study(options: Keys) -> Keys:
    keys = {key: _plain(value) for key, value in options.items()}
    if listed := keys.get("classes"):
        # A label such as >=65 holds the sign without asking for a merge.
        pairs = [one.rpartition("=") if _merges(one) else (one, "", one) for one in listed]
        keys["classes"] = {label: name for label, _, name in pairs}
    if column := keys.pop("id_map_column", None):
        keys["id_map"] = {"path": keys.get("id_map"), "column": column}
    if "columns" in keys:
        keys["columns"] = keys["columns"].split(",")
    return keys


def _merges(listed: str) -> bool:
    label = listed.rpartition("=")[0]
    return bool(label) and label[-1] not in "<>"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(one) for one in value]
    return str(typed_path(value).absolute()) if isinstance(value, Path) else value
