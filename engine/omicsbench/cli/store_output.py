"""How the store's commands print: aligned on a terminal, and as TSV into a pipe or a file."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from omicsbase.text.formulas import as_text, map_text
from omicsbench.core.printable import printable

if TYPE_CHECKING:
    import pandas as pd

StoreOption = Annotated[str, typer.Option("--store", help="The store's folder.")]
NameArgument = Annotated[str, typer.Argument(help="A name in the store.")]
Replace = Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")]


def say(line: str) -> None:
    typer.echo(printable(line))


def remark(*lines: str) -> None:
    """Beside a table, which a pipe must get alone."""
    for line in lines:
        typer.echo(printable(line), err=True)


def show_table(table: "pd.DataFrame") -> None:
    table = map_text(table, printable)
    if not sys.stdout.isatty():
        map_text(table, as_text).to_csv(sys.stdout, sep="\t", index=False, lineterminator="\n")
    elif table.empty:
        typer.echo("nothing")
    else:
        text = table.to_string(index=False, float_format="{:.4g}".format)
        typer.echo(text.replace("<NA>", "    "))


def announce(name: str, size: str, attrs: dict[str, Any]) -> None:
    from omicsgraph.store.notes import notes

    say(f"{name}: {size}")
    for note in notes(attrs):
        say(f"  {note}")
