"""A weighted gene co-expression network (Zhang and Horvath 2005), cut to its strongest pairs."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from omicsbase.schema import Schema, one_of
from omicsgraph.graphs.graph import Graph
from omicsgraph.kinds.base import Cut
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.wgcna.adjacency import NETWORKS, Adjacency
from omicsgraph.wgcna.overlap import overlap_matrix
from omicsgraph.wgcna.soft_threshold import choose_power, scan_powers

NetworkType = Annotated[
    str,
    BeforeValidator(lambda given: str(given).replace(" ", "_").replace("-", "_")),
    one_of(NETWORKS, "network"),
]


class WgcnaNetwork(Schema):
    """The settings that graphs and modules share."""

    network: NetworkType = "signed_hybrid"
    power: Annotated[int, Field(ge=1, le=50)] | None = None
    r2_cut: Annotated[float, Field(gt=0, lt=1)] = 0.85

    def adjacency(self, matrix: Matrix, scheduler: Scheduler) -> tuple[Adjacency, dict[str, Any]]:
        """With the facts about its power."""
        if self.power is not None:
            return Adjacency(matrix.chunks, self.network, self.power), {"power": self.power}
        table = scan_powers(Adjacency(matrix.chunks, self.network), scheduler)
        power, scale_free = choose_power(table, self.r2_cut)
        facts = {"power": power, "scale_free": scale_free, "soft_threshold": table}
        return Adjacency(matrix.chunks, self.network, power), facts


class Wgcna(WgcnaNetwork, Cut):
    overlap: bool = False

    def known_size(self, genes: int) -> tuple[int, int]:
        return 2 if self.overlap else 1, super().known_size(genes)[1]

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        adjacency, facts = self.adjacency(matrix, scheduler)
        if self.overlap:
            overlap = overlap_matrix(store, matrix, adjacency, scheduler)
            adjacency, facts["overlap_matrix"] = Adjacency(overlap.chunks, "unsigned"), overlap.name
        return self.to_graph(matrix, adjacency, self.cut(adjacency, store, scheduler), **facts)
