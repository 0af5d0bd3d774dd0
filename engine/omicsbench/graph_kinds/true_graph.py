"""The graph that a simulated cohort was generated from."""

from omicsbench.cohorts.cohort import Cohort
from omicsbench.graph_kinds.base import GraphSource, GraphSpec
from omicsgraph.errors import InputError


class TrueGraphSpec(GraphSpec):
    def source(self, cohort: Cohort) -> GraphSource:
        if cohort.true_graph is None:
            raise InputError("only a simulated cohort has a true_graph; list it under that cohort")
        return self.fixed_network(cohort.true_graph)
