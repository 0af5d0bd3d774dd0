"""The options that describe a cohort's files on the command line."""

from pathlib import Path
from typing import Annotated, Any

import typer

from omicsgraph.errors import InputError
from omicsgraph.files import typed_path


def _option(help: str) -> Any:
    return typer.Option(help=help, rich_help_panel="A cohort's files", show_default=False)


Data = Annotated[Path | None, _option("The measurements, in any of the input formats.")]
Samples = Annotated[
    list[Path] | None, _option("The sample table, unless the data holds the label. May repeat.")
]
Label = Annotated[str | None, _option("The column with each sample's class.")]
Group = Annotated[str | None, _option("The column that says which samples are one patient's.")]
GroupPattern = Annotated[str | None, _option("A regular expression that cuts out the group.")]
SampleId = Annotated[str | None, _option("The column with the sample ids.")]
SamplePattern = Annotated[str | None, _option("One that cuts the sample id out of a run's name.")]
Classes = Annotated[
    list[str] | None, _option("A label to keep, or LABEL=CLASS to merge some. May repeat.")
]
Features = Annotated[str | None, _option("Where the genes are: rows or columns.")]
GeneId = Annotated[str | None, _option("The column with the genes' names.")]
Sheet = Annotated[str | None, _option("The data's sheet in a workbook.")]
SamplesSheet = Annotated[str | None, _option("The sample table's sheet in a workbook.")]
Ignore = Annotated[list[str] | None, _option("A column that is no measurement. May repeat.")]
Keep = Annotated[list[str] | None, _option("A column that is one after all. May repeat.")]
Transform = Annotated[str | None, _option("auto, none, log2 or log_cpm.")]
IdMap = Annotated[Path | None, _option("A table or GEO platform that gives features gene ids.")]
Network = Annotated[
    Path | None, _option("An edge list, a GMT file or STRING's links, to test too.")
]


def cohort_keys(**options: Any) -> dict[str, Any]:
    """The options that were given, as a study file would have them."""
    keys = {key: _plain(value) for key, value in options.items() if value not in (None, [])}
    if listed := keys.get("classes"):
        # A label such as >=65 holds the sign without asking for a merge.
        pairs = [one.rpartition("=") if _merges(one) else (one, "", one) for one in listed]
        keys["classes"] = {label: name for label, _, name in pairs}
    return keys


def require_no(keys: dict[str, Any], instead: str) -> None:
    if keys:
        raise InputError(f"--{next(iter(keys)).replace('_', '-')} goes with --data; {instead}")


def _merges(listed: str) -> bool:
    label = listed.rpartition("=")[0]
    return bool(label) and label[-1] not in "<>"


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(one) for one in value]
    return str(typed_path(value).absolute()) if isinstance(value, Path) else value
