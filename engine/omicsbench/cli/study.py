"""The commands that plan and run a study, and report on it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from omicsbench.cli import cohort_options as cohort
from omicsbench.cli.exits import INCOMPLETE, plain_errors
from omicsbench.printable import printable
from omicsgraph.errors import InputError

commands = typer.Typer()

StudyArgument = Annotated[
    str | None,
    typer.Argument(help="A YAML study file, or a preset: demo, ogbench or ogbench_lite."),
]
Folder = Annotated[str, typer.Argument(help="A result folder.")]
_OF_THE_RUN = {"study", "out", "address", "device", "store", "debug", "model"}


@commands.command()
def run(
    study: StudyArgument = None,
    out: Annotated[
        str | None,
        typer.Option(
            "--out", "-o", help="The result folder: a path or a URL.", show_default="results/STUDY"
        ),
    ] = None,
    address: Annotated[
        str | None, typer.Option(help="Run on the Ray cluster at HOST:PORT, or auto on its head.")
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    store: Annotated[
        str | None, typer.Option(help="A graph store to share between studies.")
    ] = None,
    debug: Annotated[
        bool, typer.Option("--debug", help="Run one trial in this process, and store nothing.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(help="With --debug: the model to run.", show_default="your own")
    ] = None,
    data: cohort.Data = None,
    samples: cohort.Samples = None,
    label: cohort.Label = None,
    classes: cohort.Classes = None,
    group: cohort.Group = None,
    group_pattern: cohort.GroupPattern = None,
    network: cohort.Network = None,
    id_map: cohort.IdMap = None,
    transform: cohort.Transform = None,
    ignore: cohort.Ignore = None,
    keep: cohort.Keep = None,
    features: cohort.Features = None,
    gene_id: cohort.GeneId = None,
    sample_id: cohort.SampleId = None,
    sample_pattern: cohort.SamplePattern = None,
    sheet: cohort.Sheet = None,
    samples_sheet: cohort.SamplesSheet = None,
) -> None:
    """Run a study's trials that have no result yet, and give the answer.

    With --data in place of STUDY, run a default study on that cohort.
    """
    files = {key: value for key, value in locals().items() if key not in _OF_THE_RUN}
    if debug:
        with plain_errors():
            from omicsbench.debug import first_trial

            run_trial = first_trial(_source(study, files)[0], model, device)
        # Outside, so that whatever the trial raises reaches the debugger.
        typer.echo(printable(run_trial()))
        return
    with plain_errors("finished trials are saved, and the same command goes on from them"):
        from omicsbench import runner
        from omicsbench.report.terminal import Terminal

        if model:
            raise InputError("--model goes with --debug; a study's models are those in its file")
        terminal, (source, name) = Terminal(), _source(study, files)
        out = out or str(Path("results", name))
        results = runner.run(
            source, out, device=device, store=store, address=address, progress=terminal
        )
        terminal.show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@commands.command()
def plan(
    study: StudyArgument = None,
    save: Annotated[
        Path | None, typer.Option(help="With --data: write the default study to this new file.")
    ] = None,
    data: cohort.Data = None,
    samples: cohort.Samples = None,
    label: cohort.Label = None,
    classes: cohort.Classes = None,
    group: cohort.Group = None,
    group_pattern: cohort.GroupPattern = None,
    network: cohort.Network = None,
    id_map: cohort.IdMap = None,
    transform: cohort.Transform = None,
    ignore: cohort.Ignore = None,
    keep: cohort.Keep = None,
    features: cohort.Features = None,
    gene_id: cohort.GeneId = None,
    sample_id: cohort.SampleId = None,
    sample_pattern: cohort.SamplePattern = None,
    sheet: cohort.Sheet = None,
    samples_sheet: cohort.SamplesSheet = None,
) -> None:
    """Check a study's inputs, and estimate its trials, time and memory."""
    files = {key: value for key, value in locals().items() if key not in ("study", "save")}
    with plain_errors():
        import yaml

        from omicsbench.preview import preview
        from omicsbench.study.load import load_study

        if save and (study or save.exists()):
            raise InputError("--save goes with --data, and takes the name of a new file")
        source, _ = _source(study, files)
        for line in preview(load_study(source)):
            typer.echo(printable(line))
        if save:
            save.write_text(yaml.safe_dump(source, sort_keys=False), encoding="utf-8")


@commands.command()
def report(folder: Folder) -> None:
    """Redo the statistics and the report from stored predictions."""
    with plain_errors():
        from omicsbench.analysis import redo_report
        from omicsbench.report.terminal import Terminal

        results = redo_report(folder)
        Terminal().show(results)
    raise typer.Exit(0 if results.complete else INCOMPLETE)


@commands.command()
def status(folder: Folder) -> None:
    """Show how far a study is, and what failed. This works during a run, from any machine."""
    with plain_errors():
        from omicsbench.results.status import read_status

        typer.echo("\n".join(map(printable, read_status(folder).lines())))


def _source(study: str | None, files: dict[str, Any]) -> tuple[str | dict[str, Any], str]:
    """The study that the arguments stand for, and its name."""
    keys = cohort.cohort_keys(**files)
    if study is not None:
        if "data" in keys:
            raise InputError("give either STUDY or --data")
        cohort.require_no(keys, "a study file has its own keys")
        return study, Path(study).stem
    if "data" not in keys or "label" not in keys:
        raise InputError("give a STUDY, or --data FILE and --label COLUMN")
    from omicsbench.study.default import default_study

    name = printable(Path(keys["data"]).name.lstrip(".").partition(".")[0][:100]) or "cohort"
    network = keys.pop("network", None)
    return default_study({"name": name, **keys}, network and Path(network)), name
