"""A network from the user's edge list."""

from omicsbench.cohorts.cohort import Cohort
from omicsbench.graph_kinds.base import GraphSource, GraphSpec
from omicsbench.settings import InputFile
from omicsgraph.edge_list import read_edge_list


class EdgesSpec(GraphSpec):
    path: InputFile
    weighted: bool = True

    def source(self, cohort: Cohort) -> GraphSource:
        return self.fixed_network(read_edge_list(self.path, cohort.genes, weighted=self.weighted))
