"""A stored gene-gene matrix, read a tile at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import zarr

from omicsgraph.errors import InputError
from omicsgraph.tiles import Tile, upper_tiles


@dataclass(frozen=True, eq=False)
class Matrix:
    genes: tuple[str, ...]
    values: zarr.Array  # float32 [genes, genes], symmetric
    attrs: dict[str, Any]

    def tiles(self) -> list[Tile]:
        return upper_tiles(len(self.genes), self.values.chunks[0])


def read_tile(values: zarr.Array, tile: Tile) -> np.ndarray:
    block = np.asarray(values[tile.rows, tile.columns])
    # No measure yields NaN: it is the fill value, which zarr returns for a lost chunk.
    if np.isnan(block[0, 0]):
        raise InputError(f"{values.store_path} has lost a tile; delete the matrix to rebuild it")
    return block
