"""The command line. Each command imports what it needs, so that --help answers at once."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from omicsbench.errors import RayError
from omicsgraph.errors import InputError

INCOMPLETE, BAD_INPUT, INTERRUPTED = 1, 2, 130

app = typer.Typer(
    help="Does the gene graph help on your omics cohort, and which model should you use?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show variables, and so patient data
)


@app.command()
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
) -> None:
    """Run a study's trials that have no result yet, and give the answer."""
    with _plain_errors("finished trials are saved, and the same command goes on from them"):
        from omicsbench import runner
        from omicsbench.report.terminal import Terminal

        terminal = Terminal()
        out = out or Path("results", Path(study).stem)
        results = runner.run(study, out, device=device, store=store, progress=terminal)
        terminal.show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@app.command()
def report(folder: Annotated[Path, typer.Argument(help="A result folder.")]) -> None:
    """Redo the statistics and the report from stored predictions."""
    with _plain_errors("nothing stored was harmed"):
        from omicsbench.analysis import redo_report
        from omicsbench.report.terminal import Terminal

        results = redo_report(folder)
        Terminal().show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@contextmanager
def _plain_errors(when_stopped: str) -> Iterator[None]:
    # A scheduler's SIGTERM then cleans up as Ctrl-C does.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except InputError as error:
        _fail(f"error: {error}", BAD_INPUT)
    except (RayError, OSError) as error:
        _fail(f"error: {error}", INCOMPLETE)
    except KeyboardInterrupt:
        _fail(f"stopped: {when_stopped}", INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)
