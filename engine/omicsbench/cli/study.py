"""The commands that plan and run a study, and report on it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from omicsbase.errors import InputError
from omicsbench.cli.cohort_options import COHORT, NETWORK_SETTINGS, as_in_a_study, file_stem
from omicsbench.cli.exits import INCOMPLETE, command, plain_errors
from omicsbench.cli.options import Keys, OnceEach, flag, option, out_option, with_options
from omicsbench.core.printable import printable

if TYPE_CHECKING:
    from omicsbench.study.schema import StudyKeys

commands = typer.Typer()

_STUDY = "A YAML study file, or a preset: demo, ogbench or ogbench_lite."
StudyArgument = Annotated[str | None, typer.Argument(help=_STUDY)]
Out = Annotated[
    str | None, out_option("The result folder: a path or a URL.", "results/STUDY or DATA-LABEL")
]
Address = Annotated[str | None, option("Run on the Ray cluster at HOST:PORT, or auto on its head.")]
Save = Annotated[Path | None, option("With --data: write the default study to this new file.")]
Folder = Annotated[str, typer.Argument(help="A result folder.")]


@commands.command(cls=OnceEach)
@with_options(COHORT)
def run(
    keys: Keys,
    study: StudyArgument = None,
    out: Out = None,
    address: Address = None,
    device: Annotated[str, option("auto, cpu or cuda.")] = "auto",
    store: Annotated[str | None, option("A graph store to share between studies.")] = None,
    wait: Annotated[
        float, option("With --address: stop after so many minutes with no worker.")
    ] = 30,
    debug: Annotated[
        bool, flag("debug", "Run one trial in this process, and store nothing.")
    ] = False,
    model: Annotated[str | None, option("With --debug: the model to run.", "your own")] = None,
) -> None:
    """Run a study's trials that have no result yet, and give the answer.

    With --data in place of STUDY, run a default study on that cohort.
    """
    if debug:
        with plain_errors():
            from omicsbench.runner.debug import first_trial

            run_trial = first_trial(_source(study, keys), model, device)
        # Outside, so that whatever the trial raises reaches the debugger.
        typer.echo(printable(run_trial()))
        return
    with plain_errors("finished trials are saved, and the same command goes on from them"):
        from omicsbench.report.terminal import Terminal
        from omicsbench.runner import study_run
        from omicsbench.runner.default_folder import default_folder

        if model:
            raise InputError("--model goes with --debug; a study's models are those in its file")
        terminal = Terminal()
        source = _source(study, keys)
        out = out or str(default_folder(source))
        results = study_run.run(
            source, out, device=device, store=store, address=address, wait=wait, progress=terminal
        )
        terminal.show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@command(commands)
@with_options(COHORT)
def plan(keys: Keys, study: StudyArgument = None, save: Save = None) -> None:
    """Check a study's inputs, and estimate its trials, time and memory."""
    import yaml

    from omicsbench.runner.preview import preview
    from omicsbench.study.load import load_study

    if save and (study or save.exists()):
        raise InputError("--save goes with --data, and takes the name of a new file")
    source = _source(study, keys)
    for line in preview(load_study(source)):
        typer.echo(printable(line))
    if save:
        save.write_text(yaml.safe_dump(source, sort_keys=False), encoding="utf-8")


@command(commands)
def report(folder: Folder) -> None:
    """Redo the statistics and the report from stored predictions."""
    from omicsbench.report.terminal import Terminal
    from omicsbench.runner.reporting import redo_report

    results = redo_report(folder)
    Terminal().show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@command(commands)
def status(folder: Folder) -> None:
    """Show how far a study is, and what failed. This works during a run, from any machine."""
    from omicsbench.results.status import read_status

    lines = read_status(folder).lines()
    typer.echo("\n".join(printable(line) for line in lines))


def _source(study: str | None, keys: Keys) -> "str | StudyKeys":
    """The study that the arguments stand for."""
    if study is not None:
        if "data" in keys:
            raise InputError("give either STUDY or --data")
        if keys:
            given = next(iter(keys)).replace("_", "-")
            raise InputError(f"--{given} goes with --data; a study file has its own keys")
        return study
    has_outcome = any(key in keys for key in ("label", "time", "event"))
    if "data" not in keys or not has_outcome:
        raise InputError("give a STUDY, or --data FILE and --label COLUMN (or --time and --event)")
    from omicsbench.runner.default_study import default_study

    keys = as_in_a_study(keys)
    data = keys["data"]
    first_file = data if isinstance(data, str) else next(iter(data.values()))
    name = file_stem(first_file) or "cohort"
    networks = [Path(network) for network in keys.pop("network", [])]
    settings = {key: keys.pop(key) for key in NETWORK_SETTINGS if key in keys}
    metric = {"metric": keys.pop("metric")} if "metric" in keys else {}
    has_graphs = not keys.pop("no_graphs", False)
    if networks and not has_graphs:
        raise InputError("give either --network or --no-graphs")
    return default_study({"name": name, **keys}, networks, settings, has_graphs=has_graphs) | metric
