"""Square tiles of a symmetric matrix, and running one Dask task on each."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import dask
from threadpoolctl import threadpool_limits

# Whatever `dask.compute` takes: "threads", a distributed client, or a `get` function.
Scheduler = Any


class Tile(NamedTuple):
    rows: slice
    columns: slice

    @property
    def on_diagonal(self) -> bool:
        return self.rows == self.columns


def spans(size: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]


def upper_tiles(size: int, step: int) -> list[Tile]:
    blocks = spans(size, step)
    return [Tile(rows, columns) for i, rows in enumerate(blocks) for columns in blocks[i:]]


def compute(tasks: Iterable[Any], scheduler: Scheduler) -> list[Any]:
    # Dask's workers are the parallelism; BLAS threads under them would only fight for the cores.
    with threadpool_limits(1, user_api="blas"):
        return list(dask.compute(*tasks, scheduler=scheduler))


def map_tiles(task: Callable[[Tile], Any], tiles: list[Tile], scheduler: Scheduler) -> list[Any]:
    return compute((dask.delayed(task)(tile) for tile in tiles), scheduler)
