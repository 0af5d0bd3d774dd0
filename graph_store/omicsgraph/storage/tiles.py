"""Square tiles of a symmetric matrix, and running one Dask task on each."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from omicsbase.batches import spans
from omicsbase.errors import InputError

# Whatever `dask.compute` takes: "threads", a distributed client, or a `get` function.
Scheduler = Any


class Tile(NamedTuple):
    rows: slice
    columns: slice

    @property
    def on_diagonal(self) -> bool:
        return self.rows == self.columns

    @property
    def mirror(self) -> "Tile":
        return Tile(self.columns, self.rows)


def even_side(size: int, largest: int) -> int:
    """The side that makes as few tiles as `largest` would, all about equal."""
    return ceil(size / ceil(size / largest))


def upper_tiles(size: int, step: int) -> list[Tile]:
    blocks = spans(size, step)
    return [Tile(rows, columns) for i, rows in enumerate(blocks) for columns in blocks[i:]]


def compute(tasks: Iterable[Any], scheduler: Scheduler) -> list[Any]:
    import dask  # not needed for queries
    import dask.threaded

    # Given a name, Dask would first load all of dask.distributed.
    if scheduler == "synchronous":
        return list(dask.compute(*tasks, scheduler=dask.get))
    if scheduler == "threads":
        scheduler = dask.threaded.get
    # Dask's workers are the parallelism; BLAS threads under them would only fight for the cores.
    with threadpool_limits(1, user_api="blas"):
        return list(dask.compute(*tasks, scheduler=scheduler))


def tile_task(work: Callable[..., Any], tile: Tile, *inputs: Any) -> Any:
    """`work(tile, *inputs)` as a Dask task."""
    import dask

    # The tile is bound to the function, because Ray's scheduler would unpack it to a plain tuple.
    return dask.delayed(partial(work, tile))(*inputs)


def map_tiles(work: Callable[[Tile], Any], tiles: list[Tile], scheduler: Scheduler) -> list[Any]:
    return compute((tile_task(work, tile) for tile in tiles), scheduler)


def sum_by_gene(work: Callable[[Tile], Any], tiles: list[Tile], scheduler: Scheduler) -> np.ndarray:
    """[sums, genes], over the upper tiles. `work` gives a tile's sums by row, and by column."""
    found = map_tiles(work, tiles, scheduler)
    sums = np.zeros((len(found[0][0]), tiles[-1].rows.stop))
    for tile, (of_rows, of_columns) in zip(tiles, found, strict=True):
        sums[:, tile.rows] += of_rows
        if not tile.on_diagonal:
            sums[:, tile.columns] += of_columns
    return sums


@contextmanager
def distributed_scheduler(address: str) -> Iterator[Scheduler]:
    """A client of a running dask.distributed scheduler."""
    from distributed import Client

    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join the Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        # The measurements travel with the tasks, once each.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield client
