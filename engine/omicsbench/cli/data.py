"""The commands for the built-in cohorts."""

from pathlib import Path
from typing import Annotated

import typer

from omicsbench.cli.exits import plain_errors
from omicsbench.printable import printable
from omicsgraph.errors import require_known
from omicsgraph.files import typed_path

commands = typer.Typer(help="List, download and rebuild the built-in cohorts.")


@commands.callback(invoke_without_command=True)
def by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_cohorts()


@commands.command("list")
def list_cohorts() -> None:
    """Show each cohort's size, source, licence and citation."""
    from omicsbench.cohorts.builtin import BUILT_IN

    for name, cohort in BUILT_IN.items():
        lines = [
            f"{name}: {cohort.patients:,} patients x {cohort.genes:,} features, "
            f"{'at hand' if cohort.is_at_hand() else 'not downloaded'}",
            f"  classes: {', '.join(cohort.classes)}",
            f"  source:  {cohort.source}",
            f"  licence: {cohort.licence}",
            f"  cite:    {cohort.citation}",
        ]
        typer.echo("\n".join(map(printable, lines)))


@commands.command()
def download(
    cohorts: Annotated[list[str], typer.Argument(help="OgBench's cohorts, or all.")],
    to: Annotated[
        Path | None, typer.Option(help="Copy the files here too, for a machine without a network.")
    ] = None,
) -> None:
    """Download cohorts' processed files into the cache."""
    with plain_errors():
        import shutil

        from omicsbench.paper.cohorts import COHORTS
        from omicsbench.paper.sites import processed_files

        asked = [require_known(name, [*COHORTS, "all"], "cohort to download") for name in cohorts]
        for name in COHORTS if "all" in asked else asked:
            for remote in processed_files(name).values():
                path = remote.fetch()
                if to:
                    (folder := typed_path(to)).mkdir(parents=True, exist_ok=True)
                    partial = Path(shutil.copyfile(path, folder / f".{path.name}.partial"))
                    path = partial.replace(folder / path.name)
                typer.echo(printable(str(path)))


@commands.command()
def rebuild(
    cohort: Annotated[str, typer.Argument(help="heritage, parkinsons, addneuromed or brca.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="A new folder.", show_default="COHORT")
    ] = None,
) -> None:
    """Rebuild a cohort from its raw sources, so that each split fits its own adjustments."""
    with plain_errors():
        from omicsbench.paper import rebuild as builder

        study, (patients, genes) = builder.rebuild(cohort, typed_path(out or cohort))
        typer.echo(printable(f"{cohort}: {patients:,} patients x {genes:,} features; run {study}"))
