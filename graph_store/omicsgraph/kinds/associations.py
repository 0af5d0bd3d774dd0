"""Graphs of strong associations, of either sign unless `positive` is set."""

from omicsbase.schema import Count
from omicsgraph.graphs.graph import Graph, pair_count
from omicsgraph.kinds.base import Cut, FromMatrix
from omicsgraph.kinds.pairs import nearest_pairs
from omicsgraph.storage.entries import Storage
from omicsgraph.storage.matrix import Matrix
from omicsgraph.storage.tiles import Scheduler
from omicsgraph.wgcna.adjacency import Adjacency


class Density(Cut):
    """The most strongly associated pairs."""

    positive: bool = False

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        adjacency = Adjacency(matrix.chunks, "signed_hybrid" if self.positive else "unsigned")
        return self.to_graph(matrix, adjacency, self.cut(adjacency, store, scheduler))


class Knn(FromMatrix):
    """Joins each gene to its `k` most strongly associated."""

    k: Count = 10
    positive: bool = False

    def known_size(self, genes: int) -> tuple[int, int]:
        return 1, min(self.k * genes, pair_count(genes))

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        adjacency = Adjacency(matrix.chunks, "signed_hybrid" if self.positive else "unsigned")
        return self.to_graph(matrix, adjacency, nearest_pairs(adjacency, self.k, scheduler))
