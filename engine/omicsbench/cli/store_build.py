"""The commands that change a store."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from omicsbench.cli.exits import plain_errors
from omicsbench.cli.store_output import NameArgument, StoreOption, announce, say
from omicsgraph.errors import InputError

if TYPE_CHECKING:
    from omicsgraph.formats.measurements import Measurements
    from omicsgraph.graph import Graph

commands = typer.Typer()

_RESUMES = "the same command finishes the missing tiles"
_DATA, _WGCNA, _NETWORKS = "Graphs from data", "wgcna", "Networks from files"


def _option(help: str, panel: str | None = None) -> Any:
    return typer.Option(help=help, rich_help_panel=panel, show_default=False)


NewName = Annotated[str, _option("Its name in the store.")]
Features = Annotated[str | None, _option("Where FILE has its genes: rows or columns.")]
Address = Annotated[str | None, _option("Compute on the Ray cluster at this address.")]
DaskAddress = Annotated[str | None, _option("Compute on this dask.distributed scheduler.")]


@commands.command()
def matrix(
    file: Annotated[Path, typer.Argument(help="A table of measurements.")],
    store: StoreOption,
    name: NewName,
    features: Features = None,
    measure: Annotated[str, typer.Option(help="pearson, spearman, bicor or dcor.")] = "pearson",
    tile: Annotated[int | None, _option("The most genes along a tile's side.")] = None,
    address: Address = None,
    scheduler: DaskAddress = None,
) -> None:
    """Compute the association of every pair of genes."""
    with plain_errors(_RESUMES):
        from omicsgraph import GraphStore

        opened, table = GraphStore(store), _read(file, features)
        with _compute_on(address, scheduler) as workers:
            made = opened.add_matrix(name, table, measure=measure, tile=tile, scheduler=workers)
        size = f"{measure} of {len(made.genes):,} genes in {len(table.rows):,} patients"
        announce(f"matrices/{name}", size, made.attrs)


@commands.command()
def graph(
    store: StoreOption,
    name: NewName,
    file: Annotated[Path | None, typer.Argument(help="A table of measurements.")] = None,
    features: Features = None,
    matrix: Annotated[str | None, _option("Use this stored matrix instead of FILE.")] = None,
    kind: Annotated[
        str, typer.Option(help="wgcna, density, knn, string, edges or pathways.")
    ] = "wgcna",
    weighted: Annotated[
        bool | None,
        typer.Option(
            "--weighted/--unweighted",
            help="Keep edge weights. Only edges does by default.",
            show_default=False,
        ),
    ] = None,
    address: Address = None,
    scheduler: DaskAddress = None,
    measure: Annotated[
        str | None, _option("pearson (default), spearman, bicor or dcor.", _DATA)
    ] = None,
    density: Annotated[float | None, _option("The share of pairs to join (0.1).", _DATA)] = None,
    threshold: Annotated[float | None, _option("Instead, join pairs above this.", _DATA)] = None,
    k: Annotated[int | None, _option("knn: neighbours per gene (10).", _DATA)] = None,
    positive: Annotated[
        bool | None, _option("density, knn: no negative associations.", _DATA)
    ] = None,
    network: Annotated[
        str | None, _option("signed_hybrid (default), signed or unsigned.", _WGCNA)
    ] = None,
    power: Annotated[int | None, _option("Use this power, and scan none.", _WGCNA)] = None,
    r2_cut: Annotated[float | None, _option("The scale-free fit to reach (0.85).", _WGCNA)] = None,
    overlap: Annotated[bool | None, _option("Cut the topological overlap.", _WGCNA)] = None,
    path: Annotated[
        Path | None,
        _option("An edge list, a GMT file, or STRING's links file or folder.", _NETWORKS),
    ] = None,
    columns: Annotated[
        str | None, _option("edges: SOURCE,TARGET or SOURCE,TARGET,WEIGHT.", _NETWORKS)
    ] = None,
    max_size: Annotated[int | None, _option("pathways: skip larger sets (200).", _NETWORKS)] = None,
    min_shared: Annotated[int | None, _option("pathways: sets to share (1).", _NETWORKS)] = None,
    species: Annotated[int | None, _option("string: NCBI taxon (9606).", _NETWORKS)] = None,
    release: Annotated[
        str | None, _option("string: release to download (12.0).", _NETWORKS)
    ] = None,
    physical: Annotated[bool | None, _option("string: physical links only.", _NETWORKS)] = None,
    min_score: Annotated[
        float | None, _option("string: keep links above this (0.4).", _NETWORKS)
    ] = None,
    aliases: Annotated[Path | None, _option("string: its aliases file.", _NETWORKS)] = None,
    info: Annotated[Path | None, _option("string: its info file.", _NETWORKS)] = None,
) -> None:
    """Build a graph from measurements, or match a network to their genes."""
    general = {"store", "name", "file", "features", "matrix", "address", "scheduler", "general"}
    settings = {key: v for key, v in locals().items() if key not in general and v is not None}
    if columns:
        settings["columns"] = columns.split(",")
    with plain_errors(_RESUMES):
        from omicsgraph import GraphStore

        if file and matrix:
            raise InputError("give either FILE or --matrix")
        opened = GraphStore(store)
        data = _read(file, features) if file else opened.matrix(matrix) if matrix else None
        with _compute_on(address, scheduler) as workers:
            made = opened.add_graph(name, data, scheduler=workers, **settings)
        _announce_graph(name, made)
        if file and "matrix" in made.attrs:
            say(f"  Its matrix is kept for queries and further graphs: {made.attrs['matrix']}")


@commands.command()
def control(
    graph: NameArgument,
    store: StoreOption,
    name: NewName,
    kind: Annotated[str, typer.Option(help="empty, random, rewired or permuted.")] = "rewired",
    seed: Annotated[int, typer.Option(help="The same seed draws the same graph.")] = 0,
) -> None:
    """Draw a null graph from a stored graph."""
    with plain_errors():
        from omicsgraph import GraphStore

        _announce_graph(name, GraphStore(store).add_control(name, graph, control=kind, seed=seed))


@commands.command()
def rm(name: NameArgument, store: StoreOption) -> None:
    """Remove a matrix or a graph."""
    with plain_errors():
        from omicsgraph import GraphStore

        GraphStore(store).remove(name)


def _read(file: Path, features: str | None) -> "Measurements":
    from omicsgraph.formats.files import read_measurements

    table = read_measurements(file, features)
    for note in table.notes:
        say(note)
    return table


def _announce_graph(name: str, graph: "Graph") -> None:
    size = "{nodes:,} genes, {edges:,} edges, density {density:.3g}"
    announce(f"graphs/{name}", size.format(**graph.attrs["statistics"]), graph.attrs)


@contextmanager
def _compute_on(ray_address: str | None, dask_address: str | None) -> Iterator[Any]:
    if ray_address and dask_address:
        raise InputError("give either --address or --scheduler")
    if ray_address:
        from omicsbench.cluster.joined import joined

        with joined(ray_address) as cluster:
            yield cluster.scheduler
    elif dask_address:
        from omicsgraph.tiles import distributed_scheduler

        with distributed_scheduler(dask_address) as client:
            yield client
    else:
        from dask.diagnostics.progress import ProgressBar

        with ProgressBar(minimum=2, out=sys.stderr) if sys.stderr.isatty() else nullcontext():
            yield "threads"
