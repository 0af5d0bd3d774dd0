"""Joins each gene to its `k` most strongly associated, of either sign unless `positive` is set."""

from omicsgraph.adjacency import Adjacency
from omicsgraph.graph import Graph, pair_count
from omicsgraph.kinds.base import FromMatrix
from omicsgraph.matrix import Matrix
from omicsgraph.pairs import nearest_pairs
from omicsgraph.settings import Count
from omicsgraph.storage import Storage
from omicsgraph.tiles import Scheduler


class Knn(FromMatrix):
    k: Count = 10
    positive: bool = False

    def known_size(self, genes: int) -> tuple[int, int]:
        return 1, min(self.k * genes, pair_count(genes))

    def build(self, matrix: Matrix, store: Storage, scheduler: Scheduler = "threads") -> Graph:
        adjacency = Adjacency(matrix.chunks, "signed_hybrid" if self.positive else "unsigned")
        return self.to_graph(matrix, adjacency, nearest_pairs(adjacency, self.k, scheduler))
