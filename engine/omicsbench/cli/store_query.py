"""The commands that read a store."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import omicsgraph
from omicsbase.errors import InputError
from omicsbench.cli.exits import command
from omicsbench.cli.options import flag, option, out_option
from omicsbench.cli.store_output import NameArgument, Replace, StoreOption, say, show_table

commands = typer.Typer()

Genes = Annotated[list[str], typer.Argument(help="Gene names.")]
Format = Annotated[str | None, option("edges, graphml, scipy or pyg.", "by extension")]
Paths = Annotated[bool, flag("paths", "Clustering and path lengths, even for a large graph.")]
Json = Annotated[bool, flag("json", "Print everything as JSON.")]
Gene = Annotated[str, typer.Argument(help="A gene's name.")]
Top = Annotated[int, typer.Option("--top", "-k", help="How many to show.")]
_OUT = "A .tsv, .csv, .graphml, .npz or .pt file."

# Genes x edges up to which path statistics take a few seconds.
_QUICK_PATHS = 5 * 10**9


@command(commands)
def ls(store: StoreOption) -> None:
    """List the matrices, graphs and modules."""
    opened = omicsgraph.GraphStore(store)
    if not opened.path.exists():
        raise InputError(f"there is no store at {opened.path}")
    show_table(opened.ls())


@command(commands)
def info(
    name: NameArgument, store: StoreOption, paths: Paths = False, as_json: Json = False
) -> None:
    """Show an entry's recipe and statistics."""
    opened = omicsgraph.GraphStore(store)
    size = opened.info(name).get("statistics", {})
    is_quick = bool(size) and size["nodes"] * size["edges"] <= _QUICK_PATHS
    attrs = opened.info(name, paths=paths or is_quick)
    if as_json:
        typer.echo(json.dumps(attrs, indent=2))
    else:
        _describe(attrs)


@command(commands)
def neighbors(name: NameArgument, gene: Gene, store: StoreOption, k: Top = 10) -> None:
    """Show a gene's strongest neighbours in a matrix or a graph."""
    show_table(omicsgraph.GraphStore(store).neighbors(name, gene, k))


@command(commands)
def submatrix(name: NameArgument, genes: Genes, store: StoreOption) -> None:
    """Show a matrix's values among some genes."""
    values = omicsgraph.GraphStore(store).submatrix(name, genes)
    show_table(values.reset_index(allow_duplicates=True))


@command(commands)
def subgraph(
    name: NameArgument,
    genes: Genes,
    store: StoreOption,
    hops: Annotated[int, option("Also take the genes within this many edges.")] = 0,
    out: Annotated[Path | None, out_option(_OUT)] = None,
    format: Format = None,
    replace: Replace = False,
) -> None:
    """Show or export a graph's edges among some genes."""
    from omicsgraph.graphs.export import export_graph

    part = omicsgraph.GraphStore(store).subgraph(name, genes, hops=hops)
    if out:
        export_graph(part, out, format, replace=replace)
    else:
        show_table(part.to_pandas())


@command(commands)
def thresholds(
    name: NameArgument,
    store: StoreOption,
    values: Annotated[list[float] | None, typer.Argument(show_default="0.1 to 0.9")] = None,
    network: Annotated[str | None, option("Cut this WGCNA adjacency.", "unsigned")] = None,
    power: Annotated[int | None, option("The adjacency's power.", "1")] = None,
) -> None:
    """Show the statistics of the graph that each threshold would give."""
    opened = omicsgraph.GraphStore(store)
    show_table(opened.thresholds(name, values or None, network=network, power=power))


@command(commands)
def export(
    name: NameArgument,
    store: StoreOption,
    out: Annotated[Path, out_option(_OUT)],
    format: Format = None,
    replace: Replace = False,
    module: Annotated[
        str | None, option("Of modules: this one's graph, by number or colour.")
    ] = None,
    top: Annotated[int | None, option("Only so many of that module's hubs.")] = None,
    threshold: Annotated[float | None, option("Its edges above this overlap.", "a tenth")] = None,
) -> None:
    """Write a graph for Cytoscape, NetworkX, SciPy or PyG; or a matrix or modules as a table."""
    from omicsgraph.graphs.export import export_graph

    opened = omicsgraph.GraphStore(store)
    if module is not None:
        part = opened.modules(name).subgraph(module, top=top, threshold=threshold)
        export_graph(part, out, format, replace=replace)
    elif (top, threshold) != (None, None):
        raise InputError("--top and --threshold go with --module")
    else:
        opened.export(name, out, format, replace=replace)


def _describe(attrs: dict[str, Any]) -> None:
    import pandas as pd

    from omicsgraph.store.notes import notes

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
