"""PyG's `GIN` (Xu et al. 2019): h' = MLP(h + sum of h over the neighbours)."""

from functools import partial

from scipy import sparse
from torch import Tensor, nn

from omicsbench.models.aggregation import Aggregation
from omicsbench.models.shared_graph import SharedGraph
from omicsbench.models.stack import LinearLayer, Stack


def self_plus_neighbours(graph: SharedGraph) -> Aggregation:
    """A gene counts twice: as itself, and through its self-loop."""
    return graph.aggregation(graph.looped.sign() + sparse.eye_array(graph.nodes))


class GINLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = LinearLayer(self_plus_neighbours, width, own=False, glorot=False)
        self.second = nn.Linear(width, width)

    def forward(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        return self.second(self.first(h, graph, before).relu_())


GIN = partial(Stack, GINLayer)
