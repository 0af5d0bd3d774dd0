"""A stored gene-gene matrix, read a tile or a row at a time."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from omicsbase.batches import spans
from omicsbase.errors import InputError
from omicsbase.paths import remote
from omicsgraph.graphs.genes import GeneFinder
from omicsgraph.storage.layout import has_identity, read_attributes, zarr_store
from omicsgraph.storage.tiles import Tile, map_tiles, upper_tiles

_VALUE = np.dtype("<f4")


@dataclass(frozen=True)
class Chunks:
    """A symmetric zarr array with one uncompressed chunk per tile. It is all that a task needs."""

    path: Path
    size: int
    side: int
    identity: dict[str, Any]  # the recipe and input hash that the entry must still have

    def tiles(self) -> list[Tile]:
        return upper_tiles(self.size, self.side)

    def spans(self) -> list[slice]:
        return spans(self.size, self.side)

    def missing(self) -> list[Tile]:
        if not remote(self.path):  # NFS remembers that a file was absent until its folder is listed
            [*os.walk(self.path)]
        return [tile for tile in self.tiles() if not (self._has(tile) and self._has(tile.mirror))]

    def bytes_of(self, tiles: list[Tile]) -> int:
        return sum(self._chunk_bytes * (1 if tile.on_diagonal else 2) for tile in tiles)

    def write(self, tile: Tile, block: np.ndarray) -> None:
        """Store a tile and its mirror image. The diagonal is 1."""
        block = block.astype(_VALUE, copy=False).clip(-1, 1)
        self.require_unchanged()
        array = zarr.open_array(zarr_store(self.path), mode="r+")
        array = array.with_config({"write_empty_chunks": True})
        if tile.on_diagonal:
            block = np.triu(block, 1)
            block += block.T
            np.fill_diagonal(block, 1)
        else:
            # Copied here, because zarr would do it on the one thread that serves all tasks.
            array[tile.mirror] = np.ascontiguousarray(block.T)
        array[tile] = block
        try:
            self.require_unchanged()
        except InputError:  # the tile may have landed in the entry that took this one's name
            for written in (tile, tile.mirror):
                self._file(written).unlink(missing_ok=True)
            raise

    def read(self, tile: Tile) -> np.ndarray:
        height, width = (span.stop - span.start for span in tile)
        block = self._read(tile, 0, height)[:, :width]
        self.require_unchanged()
        return block

    def band(self, rows: slice) -> np.ndarray:
        """[one of the `spans`, all genes]"""
        return np.hstack([self.read(Tile(rows, columns)) for columns in self.spans()])

    def among(self, genes: np.ndarray) -> np.ndarray:
        """[genes, genes], for ascending positions."""
        values = np.empty((len(genes), len(genes)), _VALUE)

        def fill(tile: Tile) -> None:
            at = Tile(*(slice(*np.searchsorted(genes, [one.start, one.stop])) for one in tile))
            if values[at].size:
                rows, columns = (
                    genes[at.rows] - tile.rows.start,
                    genes[at.columns] - tile.columns.start,
                )
                block = self.read(tile)
                if block.shape != values[at].shape:
                    block = block[np.ix_(rows, columns)]
                values[at], values[at.mirror] = block, block.T

        map_tiles(fill, self.tiles(), "threads")
        return values

    def row(self, gene: int) -> np.ndarray:
        band, line = divmod(gene, self.side)
        columns = self.spans()
        pieces = [self._read(Tile(columns[band], span), line, 1)[0] for span in columns]
        self.require_unchanged()
        return np.concatenate(pieces)[: self.size]

    def _read(self, tile: Tile, first: int, lines: int) -> np.ndarray:
        # Past zarr, which would read a whole chunk for one row, and a lost chunk as NaN.
        if not self._has(tile):
            self.require_unchanged()
            raise InputError(f"{self.path.parent} has lost a tile; compute it again, or remove it")
        offset = first * self.side * _VALUE.itemsize
        if url := remote(self._file(tile)):
            end = offset + lines * self.side * _VALUE.itemsize
            values = np.frombuffer(url.fs.cat_file(url.path, start=offset, end=end), _VALUE).copy()
        else:
            values = np.fromfile(self._file(tile), _VALUE, lines * self.side, offset=offset)
        return values.reshape(lines, self.side)

    def require_unchanged(self) -> None:
        attrs = read_attributes(self.path.parent)
        if not attrs:
            raise InputError(f"{self.path.parent} was removed, or a worker cannot see that folder")
        if not has_identity(attrs, self.identity):
            raise InputError(f"{self.path.parent} was replaced by another matrix while in use")

    def _has(self, tile: Tile) -> bool:
        try:
            return self._file(tile).stat().st_size == self._chunk_bytes
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _file(self, tile: Tile) -> Path:
        return self.path.joinpath("c", *(str(span.start // self.side) for span in tile))

    @property
    def _chunk_bytes(self) -> int:
        return self.side**2 * _VALUE.itemsize


@dataclass(frozen=True, eq=False, repr=False)
class Matrix:
    name: str
    genes: tuple[str, ...]
    chunks: Chunks
    attrs: dict[str, Any]

    @property
    def values(self) -> zarr.Array:
        """float32 [genes, genes], read on indexing."""
        self.chunks.require_unchanged()
        return zarr.open_array(zarr_store(self.chunks.path), mode="r")

    @cached_property
    def positions(self) -> GeneFinder:
        return GeneFinder(self.genes)

    def __repr__(self) -> str:
        return f"<Matrix {self.name}: {self.attrs['recipe']['measure']}, {len(self.genes):,} genes>"
