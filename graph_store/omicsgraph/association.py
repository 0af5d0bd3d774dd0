"""Computes an association matrix with Dask, tile by tile, straight into the store."""

from collections.abc import Sequence

import dask
import numpy as np
import zarr

from omicsgraph.errors import InputError, suggest
from omicsgraph.hashing import content_id
from omicsgraph.matrix import Matrix
from omicsgraph.measures import MEASURES
from omicsgraph.store import GraphStore, require_array, write_labels
from omicsgraph.tiles import Scheduler, Tile, compute, spans, upper_tiles

ALGORITHM_VERSION = 1


def compute_matrix(
    store: GraphStore,
    name: str,
    values: np.ndarray,
    genes: Sequence[str],
    *,
    measure: str = "pearson",
    tile: int = 1024,
    scheduler: Scheduler = "threads",
) -> Matrix:
    """Store the associations among the columns of `values` [patients, genes].

    The diagonal is 1, and a constant gene has 0 with every other. Tiles are computed in float64
    and rounded to float32, which hides the order in which BLAS sums.
    """
    if measure not in MEASURES:
        raise InputError(f"unknown measure {measure!r}; {suggest(measure, MEASURES)}")
    if values.ndim != 2 or values.shape[1] != len(genes):
        raise InputError(f"values of shape {values.shape} do not have {len(genes)} gene columns")
    if not np.isfinite(values).all():
        raise InputError("the values hold missing or infinite entries; impute them first")
    by_gene = np.ascontiguousarray(values.T, dtype=np.float64)
    group = store.claim(
        "matrices",
        name,
        recipe={"measure": measure, "version": ALGORITHM_VERSION},
        input_hash=content_id(by_gene, list(genes)),
        tile=min(tile, len(genes)),
    )
    if not group.attrs["complete"]:
        # The first claimant's tile size holds, because each chunk must have a single task.
        tile = int(str(group.attrs["tile"]))
        write_labels(group, "source", genes)
        write_labels(group, "target", genes)
        array = require_array(
            group,
            "values",
            dimensions=("source", "target"),
            shape=(len(genes), len(genes)),
            chunks=(tile, tile),
            dtype="float32",
            fill_value=np.nan,
            compressors=None,  # correlations barely compress, and it halves the write rate
        )
        prepare, write = dask.delayed(MEASURES[measure].prepare), dask.delayed(_write_tile)
        blocks = {span.start: prepare(by_gene[span]) for span in spans(len(genes), tile)}
        tasks = (
            write(array, measure, where, blocks[where.rows.start], blocks[where.columns.start])
            for where in upper_tiles(len(genes), tile)
        )
        compute(tasks, scheduler)
        group.update_attributes({"complete": True})
    return store.matrix(name)


def _write_tile(
    array: zarr.Array, measure: str, where: Tile, rows: np.ndarray, columns: np.ndarray
) -> None:
    block = MEASURES[measure].tile(rows, columns).astype(np.float32).clip(-1, 1)
    if where.on_diagonal:
        block = np.triu(block, 1)
        block += block.T
        np.fill_diagonal(block, 1)
    else:
        array[where.columns, where.rows] = block.T
    array[where.rows, where.columns] = block
