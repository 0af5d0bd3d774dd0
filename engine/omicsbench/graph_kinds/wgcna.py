"""A co-expression network, built anew from each split's training rows."""

from typing import Annotated

import numpy as np
from pydantic import Field

from omicsbench.cohorts.cohort import Cohort
from omicsbench.graph_kinds.base import GraphJob, GraphSource, GraphSpec
from omicsgraph.association import compute_matrix
from omicsgraph.graph import Graph
from omicsgraph.hashing import content_id
from omicsgraph.store import GraphStore
from omicsgraph.wgcna import wgcna_graph

ALGORITHM_VERSION = 1


class WgcnaSpec(GraphSpec):
    density: Annotated[float, Field(gt=0, le=1)] = 0.1
    weighted: bool = False

    def source(self, cohort: Cohort) -> GraphSource:
        return GraphSource(self._job)

    def _job(self, genes: tuple[str, ...], training: np.ndarray) -> GraphJob:
        input_hash = content_id(genes, training)

        def build(matrices: GraphStore) -> Graph:
            matrix = compute_matrix(matrices, f"pearson-{input_hash}", training, genes)
            return wgcna_graph(matrix, density=self.density, weighted=self.weighted)

        recipe = {**self.model_dump(exclude={"name"}), "version": ALGORITHM_VERSION}
        return GraphJob(recipe, input_hash, build)
