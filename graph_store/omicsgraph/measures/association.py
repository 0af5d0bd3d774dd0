"""Computes an association matrix with Dask, tile by tile, straight into the store."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil
from typing import TYPE_CHECKING, Any, TypeAlias

import dask
import numpy as np
from dask.delayed import Delayed

from omicsbase.errors import InputError, counted, require_known, require_unique, some
from omicsbase.hashing import content_id
from omicsgraph.measures import MEASURES, load_measure
from omicsgraph.measures.measurements import ANNOTATION, Measurements
from omicsgraph.measures.scaling import varies
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Chunks, Matrix
from omicsgraph.storage.tiles import Scheduler, Tile, even_side, tile_task

if TYPE_CHECKING:
    import pandas as pd

PatientsByGenes: TypeAlias = "pd.DataFrame | Measurements"

ALGORITHM_VERSION = 1

_MEASUREMENT = re.compile(r"-?\d+\.\d{2,}")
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
    least_share: float = _LEAST_SHARED_SHARE

    @classmethod
    def of(cls, table: PatientsByGenes, measure: str) -> "Association":
        if isinstance(table, Measurements):
            _require_patients(table.rows)
            if sum(map(bool, map(_MEASUREMENT.fullmatch, table.rows))) > 0.9 * len(table.rows):
                raise InputError(f"ids such as {some(table.rows[:2])} look like measurements")
            return cls(table.values, table.columns, measure)
        if not hasattr(table, "columns"):
            raise InputError(
                f"expected a DataFrame of patients by genes, not {type(table).__name__}"
            )
        if text := [name for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]:
            raise InputError(f"the columns {some(text)} are not numeric; genes must be the columns")
        _require_patients([*map(str, table.index)])
        return cls(table.to_numpy(np.float64, na_value=np.nan), [*map(str, table.columns)], measure)

    def __post_init__(self) -> None:
        require_known(self.measure, MEASURES, "measure")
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
        recipe = {"measure": self.measure, "version": ALGORITHM_VERSION}
        differs = self.least_share != _LEAST_SHARED_SHARE and np.isnan(self.values).any()
        return recipe | {"least_share": self.least_share} if differs else recipe

    @cached_property
    def input_hash(self) -> str:
        return content_id(self._by_gene, list(self.genes))

    @property
    def default_name(self) -> str:
        return f"{self.measure}-{content_id(self.recipe, self.input_hash)}"

    @cached_property
    def _by_gene(self) -> np.ndarray:
        return np.ascontiguousarray(self.values.T, dtype=np.float64)

    def stored(self, store: Storage, scheduler: Scheduler, *, matrices: int, edges: int) -> Matrix:
        """Any matrix of the same data serves, under whatever name, even if it is unfinished.

        First there must be room for so many `matrices`, with this one, and `edges`.
        """
        begun = store.find_matrix(recipe=self.recipe, input_hash=self.input_hash)
        # Room for a matrix that was begun is checked when it is filled.
        cells = (matrices - 1 if begun else matrices) * len(self.genes) ** 2
        store.require_room(cells=cells, edges=edges)
        return self.compute(store, begun or self.default_name, scheduler=scheduler)

    def compute(
        self, store: Storage, name: str, tile: int | None = None, scheduler: Scheduler = "threads"
    ) -> Matrix:
        """Store the tiles that `name` lacks. A constant gene has 0 with every other."""
        if tile is not None and tile < 1:
            raise InputError(f"tile is {tile}; it is a number of genes")

        least = _least_shared(len(self.values), self.least_share)

        def tasks(chunks: Chunks, tiles: list[Tile]) -> list[Delayed]:
            prepare, write = (
                dask.delayed(_prepare),
                partial(_write_tile, chunks, self.measure, least),
            )
            block = {s.start: prepare(self.measure, self._by_gene[s]) for s in chunks.spans()}
            return [tile_task(write, t, block[t.rows.start], block[t.columns.start]) for t in tiles]

        missing = np.isnan(self.values)
        return store.fill_matrix(
            name,
            self.genes,
            tasks,
            recipe=self.recipe,
            input_hash=self.input_hash,
            side=even_side(len(self.genes), tile or load_measure(self.measure).TILE),
            scheduler=scheduler,
            patients=len(self.values),
            missing_share=float(missing.mean()),
            least_shared=ceil(least),
            rarely_seen_genes=int((missing.any(axis=0) & ((~missing).sum(axis=0) < least)).sum()),
            constant_genes=int((~varies(self.values.T)).sum()),
        )


def _require_patients(ids: Sequence[str]) -> None:
    """One column of gene lengths or numbers, read as a patient, would make all genes correlate."""
    if annotations := [name for name in ids if ANNOTATION.fullmatch(name)]:
        raise InputError(f"{some(annotations)} annotates the genes and is no patient; remove it")


@dataclass(frozen=True, eq=False)
class _Block:
    values: np.ndarray  # [genes, patients]
    whole: np.ndarray  # which genes have no gap
    prepared: np.ndarray  # those, as the measure compares them


def _least_shared(patients: int, share: float = _LEAST_SHARED_SHARE) -> float:
    return float(max(_LEAST_SHARED, share * patients))


def _prepare(measure: str, genes: np.ndarray) -> _Block:
    whole = ~np.isnan(genes).any(axis=1)
    return _Block(genes, whole, load_measure(measure).prepare(genes[whole]))


def associations(measure: str, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """In memory, between two sets of genes, each [genes, patients]."""
    left = _prepare(measure, rows)
    right = left if rows is columns else _prepare(measure, columns)
    return _between(measure, _least_shared(rows.shape[1]), left, right)


def _write_tile(
    chunks: Chunks, measure: str, least: float, tile: Tile, rows: _Block, columns: _Block
) -> None:
    chunks.write(tile, _between(measure, least, rows, rows if tile.on_diagonal else columns))


def _between(measure: str, least: float, rows: _Block, columns: _Block) -> np.ndarray:
    """Of a block with itself, only the upper triangle is sure to be filled."""
    of_whole = load_measure(measure).tile(rows.prepared, columns.prepared)
    if rows.whole.all() and columns.whole.all():
        return of_whole
    from omicsgraph.measures.pairwise import fill_pairs  # loads numba

    gaps = ~np.outer(rows.whole, columns.whole)
    block = np.zeros(gaps.shape)
    block[np.ix_(rows.whole, columns.whole)] = of_whole
    wanted = np.triu(gaps, 1) if rows is columns else gaps
    fill_pairs(measure, rows.values, columns.values, wanted, least, block)
    return block
