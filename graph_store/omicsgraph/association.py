"""Computes an association matrix with Dask, tile by tile, straight into the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeAlias

import dask
import numpy as np
from dask.delayed import Delayed

from omicsgraph.errors import InputError, counted, some, suggest
from omicsgraph.hashing import content_id
from omicsgraph.matrix import Chunks, Matrix
from omicsgraph.measures import MEASURES, cosine, load_measure
from omicsgraph.storage import Storage
from omicsgraph.text.tables import Measurements, require_unique
from omicsgraph.tiles import Scheduler, Tile, even_side, tile_task

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | Measurements"  # patients by genes

ALGORITHM_VERSION = 1

_LEAST_PATIENTS = 2
# A pair seen together in fewer patients has association 0. Otherwise the chance agreements of
# barely overlapping genes would be a graph's strongest edges.
_LEAST_SHARED, _LEAST_SHARED_SHARE = 3, 0.25


@dataclass(frozen=True, eq=False)
class Association:
    """One measure among the columns of `values` [patients, genes], where NaN is missing."""

    values: np.ndarray
    genes: Sequence[str]
    measure: str = "pearson"

    @classmethod
    def of(cls, table: Table, measure: str) -> "Association":
        if isinstance(table, Measurements):
            return cls(table.values, table.columns, measure)
        if not hasattr(table, "columns"):
            raise InputError(
                f"expected a DataFrame of patients by genes, not {type(table).__name__}"
            )
        if text := [name for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]:
            raise InputError(f"the columns {some(text)} are not numeric; genes must be the columns")
        return cls(table.to_numpy(np.float64, na_value=np.nan), [*map(str, table.columns)], measure)

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise InputError(f"unknown measure {self.measure!r}; {suggest(self.measure, MEASURES)}")
        patients, genes = self.values.shape
        if patients < _LEAST_PATIENTS or genes < 2:
            raise InputError(
                f"{counted(patients, 'patient')} and {counted(genes, 'gene')} are too few; "
                "a matrix needs two of each"
            )
        if np.isinf(self.values).any():
            raise InputError("the values hold infinite entries; was a zero logged?")
        require_unique(self.genes, "the data repeats the gene")

    @property
    def recipe(self) -> dict[str, Any]:
        return {"measure": self.measure, "version": ALGORITHM_VERSION}

    @cached_property
    def input_hash(self) -> str:
        return content_id(self._by_gene, list(self.genes))

    @property
    def default_name(self) -> str:
        return f"{self.measure}-{content_id(self.recipe, self.input_hash)}"

    @cached_property
    def _by_gene(self) -> np.ndarray:
        return np.ascontiguousarray(self.values.T, dtype=np.float64)

    def compute(
        self,
        store: Storage,
        name: str,
        *,
        tile: int | None = None,
        scheduler: Scheduler = "threads",
    ) -> Matrix:
        """Store the tiles that `name` lacks. A constant gene has 0 with every other."""
        if tile is not None and tile < 1:
            raise InputError(f"tile is {tile}; it is a number of genes")

        def tasks(chunks: Chunks, tiles: list[Tile]) -> list[Delayed]:
            prepare, write = dask.delayed(_prepare), partial(_write_tile, chunks, self.measure)
            block = {s.start: prepare(self.measure, self._by_gene[s]) for s in chunks.spans()}
            return [
                tile_task(write, one, block[one.rows.start], block[one.columns.start])
                for one in tiles
            ]

        return store.fill_matrix(
            name,
            self.genes,
            tasks,
            recipe=self.recipe,
            input_hash=self.input_hash,
            side=even_side(len(self.genes), tile or load_measure(self.measure).TILE),
            scheduler=scheduler,
            patients=len(self.values),
            missing_share=float(np.isnan(self.values).mean()),
            constant_genes=int(
                (~(np.fmax.reduce(self.values) > np.fmin.reduce(self.values))).sum()
            ),
        )


def _prepare(measure: str, genes: np.ndarray) -> np.ndarray:
    # A gene with no value at all counts as constant.
    never_seen = np.isnan(genes).all(axis=1, keepdims=True)
    return load_measure(measure).prepare(np.where(never_seen, 0.0, genes))


def _write_tile(
    chunks: Chunks, measure: str, tile: Tile, rows: np.ndarray, columns: np.ndarray
) -> None:
    block = load_measure(measure).tile(rows, rows if tile.on_diagonal else columns)
    if cosine.has_gaps(rows, columns):
        shared = cosine.filled_and_observed(rows)[1] @ cosine.filled_and_observed(columns)[1].T
        block[shared < max(_LEAST_SHARED, _LEAST_SHARED_SHARE * rows.shape[1])] = 0
    chunks.write(tile, block)
