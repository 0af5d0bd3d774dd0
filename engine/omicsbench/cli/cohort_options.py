"""The options that describe a cohort's files on the command line."""

from pathlib import Path
from typing import Any

from omicsbase.errors import InputError
from omicsbase.paths import typed_path
from omicsbench.cli.options import Keys, Options
from omicsbench.core.printable import printable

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
    "label": (str, "The column with each sample's class or number."),
    "time": (str, "For survival, in place of --label: the column of times."),
    "event": (str, "The column that says who had the event, and who was censored."),
    "event_value": (list[str], "The value there that is an event, if in doubt. May repeat."),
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
        "data": (list[str], "The measurements. For several layers, repeat it as NAME=FILE."),
        **SAMPLES,
        "task": (str, "classification or regression, where the label could be either."),
        "clinical": (list[str], "A clinical variable that the omics should add to. May repeat."),
        "allow_clinical": (list[str], "One of those that all but defines the outcome."),
        "classes": (list[str], "A label to keep, or LABEL=CLASS to merge some. May repeat."),
        "positive": (str, "Of two classes, the one to find. By default, by their names."),
        "metric": (str, "What decides: by default auroc, r2 or c_index."),
    },
    "Reading its data": TABLE,
    "Preparation": {
        "transform": (str, "auto, none, log2 or log_cpm."),
        "covariates": (list[str], "A column whose effect is regressed out. May repeat."),
        "batch": (str, "The column of batches, which ComBat adjusts for."),
        "unseen_batch": (str, "refuse, or unadjusted for a batch that training lacks."),
        "max_missing": (float, "Drop genes that are missing in a larger share (0.5)."),
        "impute": (str, "mean, median or minimum."),
        "clip": (str, "The largest z-score (5), or none."),
        "id_map": (Path, "A table or GEO platform that gives features gene ids."),
        "id_map_column": (str, "Its column with those ids."),
        "collapse": (str, "Merge the features of one id: mean, median, max or sum."),
    },
    "Networks": {
        "network": (list[Path], "An edge list, gene sets or STRING's links, to test. May repeat."),
        **NETWORK_SETTINGS,
        "no_graphs": (bool, "Build no graph, and run no graph model."),
    },
}


def as_in_a_study(options: Keys) -> Keys:
    keys = {key: _plain(value) for key, value in options.items()}
    if "data" in keys:
        keys["data"] = _layers(keys["data"])
    if listed := keys.get("classes"):
        keys["classes"] = dict(map(_label_and_class, listed))
    if column := keys.pop("id_map_column", None):
        keys["id_map"] = {"path": keys.get("id_map"), "column": column}
    if "columns" in keys:
        keys["columns"] = keys["columns"].split(",")
    return keys


def file_stem(path: str) -> str:
    return printable(Path(path).name.lstrip(".").partition(".")[0][:100])


def _layers(given: list[str]) -> str | dict[str, str]:
    """One file, or the files by layer. A layer without NAME= takes its file's name."""
    layers = {}
    for entry in given:
        name, _, path = entry.partition("=")
        if not (name and path) or typed_path(entry).exists():
            name = ""
            path = entry
        if len(given) == 1 and not name:
            return _plain(Path(path))
        name = name or file_stem(path)
        if name in layers:
            raise InputError(f"--data gives two layers the name {name!r}; write each as NAME=FILE")
        layers[name] = _plain(Path(path))
    return layers


def _label_and_class(entry: str) -> tuple[str, str]:
    label, _, name = entry.rpartition("=")
    # A label such as >=65 holds the sign without asking for a merge.
    if not label or label[-1] in "<>":
        return entry, entry
    return label, name


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(typed_path(value).absolute()) if isinstance(value, Path) else value
