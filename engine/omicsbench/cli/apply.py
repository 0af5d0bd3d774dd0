"""The commands that use a finished study's model."""

from pathlib import Path
from typing import Annotated

import typer

from omicsbench.cli import cohort_options as files
from omicsbench.cli.exits import INCOMPLETE, plain_errors
from omicsbench.cli.study import Folder
from omicsgraph.errors import InputError
from omicsgraph.files import typed_path

commands = typer.Typer()

Cohort = Annotated[str | None, typer.Option(help="Which cohort, if the study has several.")]
Model = Annotated[
    str | None, typer.Option(help="A model of the study.", show_default="recommended")
]
Graph = Annotated[str | None, typer.Option(help="Its graph.", show_default="best on validation")]
Study = Annotated[str | None, typer.Option(help="The study file, if it or its inputs have moved.")]


@commands.command()
def predict(
    folder: Folder,
    data: Annotated[Path, typer.Option(help="The new patients' measurements.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The CSV file to write.")],
    cohort: Cohort = None,
    model: Model = None,
    graph: Graph = None,
    study: Study = None,
    unadjusted: Annotated[
        bool, typer.Option("--unadjusted", help="Take a new batch or lab as it is, though shifted.")
    ] = False,
    samples: files.Samples = None,
    label: files.Label = None,
    group: files.Group = None,
    group_pattern: files.GroupPattern = None,
    features: files.Features = None,
    gene_id: files.GeneId = None,
    sample_id: files.SampleId = None,
    sample_pattern: files.SamplePattern = None,
    sheet: files.Sheet = None,
    samples_sheet: files.SamplesSheet = None,
) -> None:
    """Predict new patients, with a model refitted on the whole cohort. With labels, score it."""
    options = {key: value for key, value in locals().items() if key not in ("folder", "out")}
    with plain_errors():
        from omicsbench.apply import prediction
        from omicsbench.report.terminal import Terminal
        from omicsbench.results.spreadsheet import to_csv
        from omicsbench.results.staging import replace_file

        out = typed_path(out).absolute()
        _require_free(out)
        predicted = prediction.predict(folder, **files.cohort_keys(**options))
        replace_file(out, to_csv(predicted.table))
        Terminal().show_prediction(predicted.table, predicted.scores, predicted.notes, out)
    raise typer.Exit(INCOMPLETE if predicted.table["predicted"].isna().any() else 0)


@commands.command()
def explain(
    folder: Folder,
    cohort: Cohort = None,
    model: Model = None,
    graph: Graph = None,
    study: Study = None,
    permutations: Annotated[int, typer.Option(help="Refits on permuted labels, per split.")] = 19,
) -> None:
    """Rank the genes and edges behind a model, beside their null, and add them to the report."""
    options = {key: value for key, value in locals().items() if key != "folder"}
    with plain_errors():
        from omicsbench.apply import explanation
        from omicsbench.report.terminal import Terminal

        terminal = Terminal()
        terminal.show_explanation(explanation.explain(folder, progress=terminal, **options))


def _require_free(out: Path) -> None:
    """Only earlier predictions are replaced, so that a slip cannot cost an input file."""
    if not out.parent.is_dir():
        raise InputError(f"there is no folder {out.parent}")
    if out.is_dir():
        raise InputError(f"{out} is a folder; give the name of a CSV file")
    if out.exists():
        with out.open("rb") as file:
            if file.read(len(start := b"sample,predicted,p_")) not in (start, b""):
                raise InputError(f"{out} exists and holds no predictions; choose another name")
