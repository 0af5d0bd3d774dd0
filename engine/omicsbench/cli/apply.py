"""The commands that use a finished study's model."""

from pathlib import Path
from typing import Annotated

import typer

from omicsbase.errors import InputError
from omicsbase.paths import typed_path
from omicsbench.cli.cohort_options import SAMPLES, TABLE, as_in_a_study
from omicsbench.cli.exits import INCOMPLETE, command
from omicsbench.cli.options import Keys, Options, flag, option, out_option, with_options
from omicsbench.cli.study import Folder

commands = typer.Typer()

_CHOICE: Options = {
    "cohort": (str, "Which cohort, if the study has several."),
    "model": (str, "A model of the study; by default the recommended one."),
    "graph": (str, "Its graph; by default the best on validation."),
    "study": (str, "The study file, if it or its inputs have moved."),
}
_Times = Annotated[str, option("When to give the chance of survival, such as 12,60.", False)]
_Prevalence = Annotated[
    list[str] | None, option("CLASS=SHARE among such patients. May repeat.", "the study's")
]


@command(commands)
@with_options({"Options": _CHOICE, "The new patients": SAMPLES, "Reading their data": TABLE})
def predict(
    keys: Keys,
    folder: Folder,
    data: Annotated[list[str], option("The new patients' measurements; NAME=FILE for each layer.")],
    out: Annotated[Path, out_option("The CSV file to write.")],
    unadjusted: Annotated[
        bool, flag("unadjusted", "Take a new batch or lab as it is, though shifted.")
    ] = False,
    other_platform: Annotated[
        bool, flag("other-platform", "Refit on the shared genes, and scale the new data by itself.")
    ] = False,
    times: _Times = "",
    time_factor: Annotated[
        float | None, option("What turns their times into the study's unit.", "by the headings")
    ] = None,
    prevalence: _Prevalence = None,
    positive: Annotated[
        str | None, option("Of two classes, the one that sensitivity is about.", "the study's")
    ] = None,
    report: Annotated[Path | None, option("Also write a validation page, as HTML.", False)] = None,
) -> None:
    """Predict new patients, with a model refitted on the whole cohort. With labels, score it."""
    from omicsbase.staging import replace_file
    from omicsbench.apply import prediction
    from omicsbench.apply.outputs import PREDICTIONS
    from omicsbench.report.terminal import Terminal
    from omicsbench.results.spreadsheet import to_csv

    out = PREDICTIONS.free_path(out)
    if report and typed_path(report).absolute() == out:
        raise InputError("the predictions and the report need a file each")
    keys = as_in_a_study(keys | {"data": data})
    keys |= {"prevalence": _shares(prevalence or []), "times": _numbers(times)}
    keys |= {"time_factor": time_factor, "report": report}
    predicted = prediction.predict(
        folder, unadjusted=unadjusted, other_platform=other_platform, positive=positive, **keys
    )
    replace_file(out, to_csv(predicted.table))
    Terminal().show_prediction(predicted.table, predicted.scores, predicted.notes, out)
    raise typer.Exit(INCOMPLETE if predicted.table.iloc[:, 1].isna().any() else 0)


@command(commands)
@with_options({"Options": _CHOICE})
def formula(
    keys: Keys,
    folder: Folder,
    out: Annotated[Path, out_option("The CSV file to write.")],
    times: _Times = "",
    prevalence: _Prevalence = None,
    positive: Annotated[
        str | None, option("Of two classes, the one whose log odds it gives.", "the study's")
    ] = None,
) -> None:
    """Write a linear model as a table, which gives the numbers of predict in a spreadsheet."""
    from omicsbase.staging import replace_file
    from omicsbench.apply import formulas
    from omicsbench.apply.outputs import FORMULA
    from omicsbench.report.terminal import Terminal
    from omicsbench.results.spreadsheet import to_csv

    out = FORMULA.free_path(out)
    keys |= {"prevalence": _shares(prevalence or []), "times": _numbers(times)}
    table = formulas.formula(folder, positive=positive, **keys)
    replace_file(out, to_csv(table))
    Terminal().show_formula(table, out)


@command(commands)
@with_options({"Options": _CHOICE})
def explain(
    keys: Keys,
    folder: Folder,
    permutations: Annotated[int, option("Refits on permuted labels, per split.")] = 19,
) -> None:
    """Rank the genes and edges behind a model, beside their null, and add them to the report."""
    from omicsbench.apply import explanation
    from omicsbench.report.terminal import Terminal

    terminal = Terminal()
    found = explanation.explain(folder, permutations=permutations, progress=terminal, **keys)
    terminal.show_explanation(found)


def _shares(listed: list[str]) -> dict[str, float]:
    try:
        return {name: float(share) for name, _, share in (one.rpartition("=") for one in listed)}
    except ValueError:
        raise InputError("--prevalence takes a class and its share, such as case=0.05") from None


def _numbers(listed: str) -> list[float]:
    try:
        return [float(one) for one in listed.split(",") if listed]
    except ValueError:
        raise InputError("--times takes numbers between commas, such as 12,60") from None
