"""The command line. Each command imports what it needs, so that --help answers at once."""

import atexit
import gc
from importlib.metadata import version
from typing import Annotated

import typer

from omicsbench.cli import apply, data, store_build, store_modules, store_query, study

app = typer.Typer(
    help="Does the gene graph help on your omics cohort, and which model should you use?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, and so patient data
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"omicsbench {version('omicsbench')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    # Searching the libraries' objects for cycles, as they load and again at the exit, would take
    # up to a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


app.add_typer(study.commands)
app.add_typer(apply.commands)
app.add_typer(data.commands, name="data")

store = typer.Typer(
    help="Build, query and export gene matrices, graphs and modules.", no_args_is_help=True
)
store.add_typer(store_build.commands)
store.add_typer(store_query.commands)
store.add_typer(store_modules.commands, rich_help_panel="Modules")
app.add_typer(store, name="store")
