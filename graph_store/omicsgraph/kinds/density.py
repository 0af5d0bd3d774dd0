"""The most strongly associated pairs, of either sign unless `positive` is set."""

from omicsgraph.adjacency import Adjacency
from omicsgraph.graph import Graph
from omicsgraph.kinds.base import Cut
from omicsgraph.matrix import Matrix
from omicsgraph.storage import Storage
from omicsgraph.tiles import Scheduler


class Density(Cut):
    positive: bool = False

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        adjacency = Adjacency(matrix.chunks, "signed_hybrid" if self.positive else "unsigned")
        return self.to_graph(matrix, adjacency, self.cut(adjacency, store, scheduler))
