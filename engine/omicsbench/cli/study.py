"""The commands that run a study and report on it."""

from pathlib import Path
from typing import Annotated

import typer

from omicsbench.cli.exits import INCOMPLETE, plain_errors
from omicsbench.printable import printable
from omicsgraph.errors import InputError

commands = typer.Typer()


@commands.command()
def run(
    study: Annotated[str, typer.Argument(help="A YAML study file, or the preset demo.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The result folder.", show_default="results/STUDY"),
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    store: Annotated[
        Path | None, typer.Option(help="A graph store to share between studies.")
    ] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Run one trial in this process, and store nothing.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(help="With --debug: the model to run.", show_default="your own")
    ] = None,
) -> None:
    """Run a study's trials that have no result yet, and give the answer."""
    if debug:
        with plain_errors():
            from omicsbench.debug import first_trial

            run_trial = first_trial(study, model, device)
        # Outside, so that whatever the trial raises reaches the debugger.
        typer.echo(printable(run_trial()))
        return
    with plain_errors("finished trials are saved, and the same command goes on from them"):
        from omicsbench import runner
        from omicsbench.report.terminal import Terminal

        if model:
            raise InputError("--model goes with --debug; a study's models are those in its file")
        terminal = Terminal()
        out = out or Path("results", Path(study).stem)
        results = runner.run(study, out, device=device, store=store, progress=terminal)
        terminal.show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@commands.command()
def report(folder: Annotated[Path, typer.Argument(help="A result folder.")]) -> None:
    """Redo the statistics and the report from stored predictions."""
    with plain_errors():
        from omicsbench.analysis import redo_report
        from omicsbench.report.terminal import Terminal

        results = redo_report(folder)
        Terminal().show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)
