"""The commands for the built-in cohorts."""

from pathlib import Path
from typing import Annotated

import typer

from omicsbase.errors import InputError, require_known
from omicsbase.paths import typed_path
from omicsbase.staging import replacing
from omicsbench.cli.exits import command
from omicsbench.cli.options import flag, option, out_option
from omicsbench.core.printable import printable

commands = typer.Typer(help="List, download and rebuild the built-in cohorts.")


Names = Annotated[list[str], typer.Argument(help="OgBench's cohorts, or all.")]
To = Annotated[Path | None, option("Copy the files here too, for a machine without a network.")]
AsPublished = Annotated[
    bool, flag("as-published", "The files of OgBench's paper, in place of its mended ones.")
]


@commands.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_cohorts()


@commands.command("list")
def list_cohorts() -> None:
    """Show each cohort's size, source, licence and citation."""
    from omicsbench.datasets.catalog import DATASETS

    for name, cohort in DATASETS.items():
        lines = [
            f"{name}: {cohort.shape[0]:,} patients x {cohort.shape[1]:,} features, "
            f"{'at hand' if cohort.is_at_hand(False) else 'not downloaded'}",
            f"  classes: {', '.join(cohort.classes)}",
            f"  source:  {cohort.source}",
            f"  licence: {cohort.licence}",
            f"  cite:    {cohort.citation}",
        ]
        typer.echo("\n".join(map(printable, lines)))


@command(commands)
def download(cohorts: Names, to: To = None, as_published: AsPublished = False) -> None:
    """Download cohorts' processed files into the cache."""
    import shutil

    from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
    from omicsbench.datasets.ogbench.sites import processed_files

    known = [*OGBENCH_COHORTS, "all"]
    asked = [require_known(name, known, "cohort to download") for name in cohorts]
    for name in OGBENCH_COHORTS if "all" in asked else asked:
        remote = processed_files(name, as_published=as_published)
        paths = [one.fetch() for one in remote.values()]
        side = processed_files(name).get("side") if as_published and to else None
        if side and to and (typed_path(to) / side.name).exists():
            raise InputError(f"{to} holds the mended files of {name}; choose another folder")
        for path in paths:
            if to:
                (folder := typed_path(to)).mkdir(parents=True, exist_ok=True)
                with replacing(folder / path.name) as partial:
                    shutil.copyfile(path, partial)
                path = folder / path.name
            typer.echo(printable(str(path)))


@command(commands)
def rebuild(
    cohort: Annotated[str, typer.Argument(help="heritage, parkinsons, addneuromed or brca.")],
    out: Annotated[Path | None, out_option("A new folder.", "COHORT")] = None,
) -> None:
    """Rebuild a cohort from its raw sources, so that each split fits its own adjustments."""
    from omicsbench.datasets.ogbench import rebuild as builder

    study, (patients, genes) = builder.rebuild(cohort, typed_path(out or cohort))
    typer.echo(printable(f"{cohort}: {patients:,} patients x {genes:,} features; run {study}"))
