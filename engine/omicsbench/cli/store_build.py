"""The commands that change a store."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import omicsgraph
from omicsbase.errors import InputError
from omicsbench.cli.cohort_options import TABLE, as_in_a_study
from omicsbench.cli.exits import command, plain_errors
from omicsbench.cli.options import Keys, OnceEach, Options, flag, option, with_options
from omicsbench.cli.store_output import NameArgument, StoreOption, announce, say

if TYPE_CHECKING:
    from omicsgraph.graphs.graph import Graph
    from omicsgraph.measures.measurements import Measurements

commands = typer.Typer()

RESUMES = "the same command finishes the missing tiles"
READING: Options = TABLE | {"transform": (str, "auto (default), none, log2 or log_cpm.")}
# The settings of the kinds of graph.
FROM_DATA: Options = {
    "measure": (str, "pearson (default), spearman, bicor or dcor."),
    "density": (float, "The share of pairs to join (0.1)."),
    "threshold": (float, "Instead, join pairs above this."),
    "k": (int, "knn: neighbours per gene (10)."),
    "positive": (bool, "density, knn: no negative associations."),
}
NETWORK: Options = {
    "network": (str, "signed_hybrid (default), signed or unsigned."),
    "power": (int, "Use this power, and scan none."),
    "r2_cut": (float, "The scale-free fit to reach (0.85)."),
}
_WGCNA: Options = NETWORK | {"overlap": (bool, "Cut the topological overlap.")}
_FROM_FILES: Options = {
    "path": (Path, "An edge list, a GMT file, or STRING's links file or folder."),
    "columns": (str, "edges: SOURCE,TARGET or SOURCE,TARGET,WEIGHT."),
    "max_size": (int, "pathways: skip larger sets (200)."),
    "min_shared": (int, "pathways: sets to share (1)."),
    "species": (int, "string: NCBI taxon (9606)."),
    "release": (str, "string: release to download (12.0)."),
    "physical": (bool, "string: physical links only."),
    "min_score": (float, "string: keep links above this (0.4)."),
    "aliases": (Path, "string: its aliases file."),
    "info": (Path, "string: its info file."),
}
_WEIGHTS = "Keep edge weights. Only edges does by default."


NewName = Annotated[str, option("Its name in the store.")]
Address = Annotated[str | None, option("Compute on the Ray cluster at this address.")]
DaskAddress = Annotated[str | None, option("Compute on this dask.distributed scheduler.")]


@commands.command(cls=OnceEach)
@with_options({"Reading FILE": READING})
def matrix(
    keys: Keys,
    file: Annotated[Path, typer.Argument(help="A table of measurements.")],
    store: StoreOption,
    name: NewName,
    measure: Annotated[str, option("pearson, spearman, bicor or dcor.")] = "pearson",
    tile: Annotated[int | None, option("The most genes along a tile's side.")] = None,
    address: Address = None,
    scheduler: DaskAddress = None,
) -> None:
    """Compute the association of every pair of genes."""
    with plain_errors(RESUMES):
        opened, table = omicsgraph.GraphStore(store), _read(file, keys)
        with compute_on(address, scheduler) as workers:
            made = opened.add_matrix(name, table, measure=measure, tile=tile, scheduler=workers)
        size = f"{measure} of {len(made.genes):,} genes in {len(table.rows):,} patients"
        announce(f"matrices/{name}", size, made.attrs)


@commands.command(cls=OnceEach)
@with_options(
    {
        "Reading FILE": READING,
        "Graphs from data": FROM_DATA,
        "wgcna": _WGCNA,
        "Networks from files": _FROM_FILES,
    }
)
def graph(
    keys: Keys,
    store: StoreOption,
    name: NewName,
    file: Annotated[Path | None, typer.Argument(help="A table of measurements.")] = None,
    matrix: Annotated[str | None, option("Use this stored matrix instead of FILE.")] = None,
    kind: Annotated[str, option("wgcna, density, knn, string, edges or pathways.")] = "wgcna",
    weighted: Annotated[bool | None, flag("weighted/--unweighted", _WEIGHTS)] = None,
    address: Address = None,
    scheduler: DaskAddress = None,
) -> None:
    """Build a graph from measurements, or match a network to their genes."""
    keys = as_in_a_study(keys) | ({} if weighted is None else {"weighted": weighted})
    reading = {key: keys.pop(key) for key in READING if key in keys}
    with plain_errors(RESUMES):
        if file and matrix:
            raise InputError("give either FILE or --matrix")
        opened = omicsgraph.GraphStore(store)
        data = _read(file, reading) if file else opened.matrix(matrix) if matrix else None
        with compute_on(address, scheduler) as workers:
            made = opened.add_graph(name, data, kind=kind, scheduler=workers, **keys)
        _announce_graph(name, made)
        if file and "matrix" in made.attrs:
            say(f"  Its matrix is kept for queries and further graphs: {made.attrs['matrix']}")


@command(commands)
def control(
    graph: NameArgument,
    store: StoreOption,
    name: NewName,
    kind: Annotated[str, option("empty, random, rewired or permuted.")] = "rewired",
    seed: Annotated[int, option("The same seed draws the same graph.")] = 0,
) -> None:
    """Draw a null graph from a stored graph."""
    made = omicsgraph.GraphStore(store).add_control(name, graph, control=kind, seed=seed)
    _announce_graph(name, made)


@command(commands)
def rm(name: NameArgument, store: StoreOption) -> None:
    """Remove a matrix, a graph or modules."""
    omicsgraph.GraphStore(store).remove(name)


def _read(file: Path, keys: Keys) -> "Measurements":
    from omicsbench.steps.unlabelled import load_measurements

    table = load_measurements({"data": file, **keys})
    for note in table.notes:
        say(note)
    return table


def _announce_graph(name: str, graph: "Graph") -> None:
    size = "{nodes:,} genes, {edges:,} edges, density {density:.3g}"
    announce(f"graphs/{name}", size.format(**graph.attrs["statistics"]), graph.attrs)


@contextmanager
def compute_on(ray_address: str | None, dask_address: str | None) -> Iterator[Any]:
    if ray_address and dask_address:
        raise InputError("give either --address or --scheduler")
    if ray_address:
        from omicsbench.runner.ray.joined import joined

        with joined(ray_address) as cluster:
            yield cluster.scheduler
    elif dask_address:
        from omicsgraph.storage.tiles import distributed_scheduler

        with distributed_scheduler(dask_address) as client:
            yield client
    else:
        from dask.diagnostics.progress import ProgressBar

        with ProgressBar(minimum=2, out=sys.stderr) if sys.stderr.isatty() else nullcontext():
            yield "threads"
