"""What a graph kind provides: settings, and a source that gives each split its graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsbench.cohorts.cohort import Cohort
from omicsbench.settings import Name, Section
from omicsgraph.errors import counted
from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id
from omicsgraph.store import GraphStore


@dataclass(frozen=True)
class GraphJob:
    recipe: dict[str, Any]
    input_hash: str
    build: Callable[[GraphStore], Graph]  # given the store for any matrix it needs

    @property
    def name(self) -> str:
        return f"{self.recipe['kind']}-{content_id(self.recipe, self.input_hash)}"


@dataclass(frozen=True)
class GraphSource:
    # From the selected genes and their z-scores on training rows, which is all a graph may see.
    job: Callable[[tuple[str, ...], np.ndarray], GraphJob]
    notes: tuple[str, ...] = ()


class GraphSpec(Section):
    kind: str
    name: Name

    def source(self, cohort: Cohort) -> GraphSource:
        """Read and check any input now, before work starts."""
        raise NotImplementedError

    def fixed_network(self, network: Graph) -> GraphSource:
        """A source that cuts each split's genes out of one network over all the cohort's genes."""

        def job(genes: tuple[str, ...], training: np.ndarray) -> GraphJob:
            graph = network.subgraph(genes)
            return GraphJob({"kind": self.kind}, graph.content_hash, lambda _: graph)

        weighted = "weighted " if len(np.unique(network.weight)) > 1 else ""
        coverage = (
            f"{self.name} has {counted(network.edge_count, weighted + 'edge')}, which reach "
            f"{np.count_nonzero(network.degrees()):,} of the cohort's {len(network.node):,} genes."
        )
        return GraphSource(job, (coverage,))
