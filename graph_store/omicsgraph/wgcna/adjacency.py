"""From associations to the strength of a link, and WGCNA's adjacency."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from omicsgraph.storage.matrix import Chunks
from omicsgraph.storage.tiles import Tile

NETWORKS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "signed_hybrid": lambda r: np.maximum(r, 0),
    "signed": lambda r: (1 + r) / 2,
    "unsigned": np.abs,
}


@dataclass(frozen=True)
class Adjacency:
    """strength ** power on a stored matrix. Strength orders pairs alike, and cannot underflow."""

    chunks: Chunks
    network: str
    power: int = 1

    def strength(self, tile: Tile) -> np.ndarray:
        """float32, between 0 and 1, and 0 for a gene with itself."""
        block = NETWORKS[self.network](self.chunks.read(tile))
        if tile.on_diagonal:
            np.fill_diagonal(block, 0)
        return block

    def strength_once(self, tile: Tile) -> np.ndarray:
        """As `strength`, but 0 below the diagonal, so that no pair stands twice."""
        return np.triu(self.strength(tile)) if tile.on_diagonal else self.strength(tile)

    def of_associations(self, values: np.ndarray) -> np.ndarray:
        return self.of(NETWORKS[self.network](values), values.dtype.type)

    def of(self, strength: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        # By repeated squaring, which is several times faster than `**`.
        base: np.ndarray = strength.astype(dtype, copy=False)
        result = base.copy()
        for bit in f"{self.power:b}"[1:]:
            result *= result
            if bit == "1":
                result *= base
        return result
