"""PyG's `GraphSAGE` (Hamilton et al. 2017): h' = mean(h over the neighbours) W + h V + b."""

from functools import partial

from scipy import sparse

from omicsbench.models.aggregation import Aggregation
from omicsbench.models.shared_graph import SharedGraph
from omicsbench.models.stack import LinearLayer, Stack


def neighbour_mean(graph: SharedGraph) -> Aggregation:
    joined = graph.looped.sign()
    return graph.aggregation(sparse.diags_array(1 / joined.sum(axis=1)) @ joined)


SAGE = partial(Stack, partial(LinearLayer, neighbour_mean, own=True, glorot=False))
