"""The commands that read a store."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from omicsbench.cli.exits import plain_errors
from omicsbench.cli.store_output import NameArgument, StoreOption, say, show_table
from omicsgraph.errors import InputError

commands = typer.Typer()

Genes = Annotated[list[str], typer.Argument(help="Gene names.")]
Format = Annotated[
    str | None, typer.Option(help="edges, graphml, scipy or pyg.", show_default="by extension")
]
Replace = Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")]
_OUT = "A .tsv, .csv, .graphml, .npz or .pt file."

# Genes x edges up to which path statistics take a few seconds.
_QUICK_PATHS = 5 * 10**9


@commands.command()
def ls(store: StoreOption) -> None:
    """List the matrices and graphs."""
    with plain_errors():
        from omicsgraph import GraphStore

        opened = GraphStore(store)
        if not opened.path.exists():
            raise InputError(f"there is no store at {opened.path}")
        show_table(opened.ls())


@commands.command()
def info(
    name: NameArgument,
    store: StoreOption,
    paths: Annotated[
        bool, typer.Option("--paths", help="Clustering and path lengths, even for a large graph.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
) -> None:
    """Show an entry's recipe and statistics."""
    with plain_errors():
        from omicsgraph import GraphStore

        opened = GraphStore(store)
        size = opened.info(name).get("statistics")
        attrs = opened.info(
            name, paths=paths or bool(size and size["nodes"] * size["edges"] <= _QUICK_PATHS)
        )
        if as_json:
            typer.echo(json.dumps(attrs, indent=2))
        else:
            _describe(attrs)


@commands.command()
def neighbors(
    name: NameArgument,
    gene: Annotated[str, typer.Argument(help="A gene's name.")],
    store: StoreOption,
    k: Annotated[int, typer.Option("--top", "-k", help="How many to show.")] = 10,
) -> None:
    """Show a gene's strongest neighbours in a matrix or a graph."""
    with plain_errors():
        from omicsgraph import GraphStore

        show_table(GraphStore(store).neighbors(name, gene, k))


@commands.command()
def submatrix(name: NameArgument, genes: Genes, store: StoreOption) -> None:
    """Show a matrix's values among some genes."""
    with plain_errors():
        from omicsgraph import GraphStore

        show_table(GraphStore(store).submatrix(name, genes).reset_index(allow_duplicates=True))


@commands.command()
def subgraph(
    name: NameArgument,
    genes: Genes,
    store: StoreOption,
    hops: Annotated[int, typer.Option(help="Also take the genes within this many edges.")] = 0,
    out: Annotated[Path | None, typer.Option("--out", "-o", help=_OUT)] = None,
    format: Format = None,
    replace: Replace = False,
) -> None:
    """Show or export a graph's edges among some genes."""
    with plain_errors():
        from omicsgraph import GraphStore
        from omicsgraph.export import export_graph

        part = GraphStore(store).subgraph(name, genes, hops=hops)
        if out:
            export_graph(part, out, format, replace=replace)
        else:
            show_table(part.to_pandas())


@commands.command()
def thresholds(
    name: NameArgument,
    store: StoreOption,
    values: Annotated[list[float] | None, typer.Argument(show_default="0.1 to 0.9")] = None,
    network: Annotated[
        str | None, typer.Option(help="Cut this WGCNA adjacency.", show_default="unsigned")
    ] = None,
    power: Annotated[
        int | None, typer.Option(help="The adjacency's power.", show_default="1")
    ] = None,
) -> None:
    """Show the statistics of the graph that each threshold would give."""
    with plain_errors():
        from omicsgraph import GraphStore

        show_table(GraphStore(store).thresholds(name, values or None, network=network, power=power))


@commands.command()
def export(
    name: NameArgument,
    store: StoreOption,
    out: Annotated[Path, typer.Option("--out", "-o", help=_OUT)],
    format: Format = None,
    replace: Replace = False,
) -> None:
    """Write a graph for Cytoscape, NetworkX, SciPy or PyG."""
    with plain_errors():
        from omicsgraph import GraphStore

        GraphStore(store).export(name, out, format, replace=replace)


def _describe(attrs: dict[str, Any]) -> None:
    import pandas as pd

    from omicsgraph.notes import notes

    shown = ("input_hash", "patients", "power", "matrix", "overlap_matrix")
    sections = {
        "recipe": attrs["recipe"],
        "made with": {key: attrs[key] for key in shown if key in attrs} | attrs.get("sources", {}),
        "statistics": attrs.get("statistics"),
    }
    for heading, facts in sections.items():
        if facts:
            say(heading)
            for key, value in facts.items():
                say(f"  {key:<24} {f'{value:.4g}' if isinstance(value, float) else value}")
    if "statistics" in attrs and "diameter" not in attrs["statistics"]:
        say("  (--paths adds clustering and path lengths, which take long on a graph this large)")
    if "soft_threshold" in attrs:
        say("")
        show_table(pd.DataFrame(attrs["soft_threshold"]))
    for note in notes(attrs):
        say(note)
