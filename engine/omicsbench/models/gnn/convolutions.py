"""The networks whose layers aggregate linearly. Each equals PyG's of the same name."""

from scipy import sparse
from torch import Tensor, nn

from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.gnn.stack import LinearLayer, Stack
from omicsgraph.graphs.graph import normalise


class GCNLayer(LinearLayer):
    """h' = D^-1/2 (A + I) D^-1/2 h W + b."""

    glorot = True

    @staticmethod
    def operator(graph: SharedGraph) -> Aggregation:
        return graph.normalised


class GCN(Stack):
    """Kipf and Welling 2017."""

    layer = GCNLayer


class ChebLayer(LinearLayer):
    """h' = h V - D^-1/2 A D^-1/2 h W + b."""

    has_own_term = True
    glorot = True

    @staticmethod
    def operator(graph: SharedGraph) -> Aggregation:
        """2 L / λ - I, with PyG's default λ = 2 for the largest eigenvalue."""
        return graph.aggregation(-normalise(graph.adjacency))


class Cheb(Stack):
    """`ChebConv` with K = 2 (Defferrard et al. 2016)."""

    layer = ChebLayer


class SAGELayer(LinearLayer):
    """h' = mean(h over the neighbours) W + h V + b."""

    has_own_term = True

    @staticmethod
    def operator(graph: SharedGraph) -> Aggregation:
        unweighted = graph.looped.sign()
        inverse_degrees = sparse.diags_array(1 / unweighted.sum(axis=1))
        return graph.aggregation(inverse_degrees @ unweighted)


class SAGE(Stack):
    """`GraphSAGE` (Hamilton et al. 2017)."""

    layer = SAGELayer


class SumLayer(LinearLayer):
    """h' = (h + sum of h over the neighbours) W + b."""

    @staticmethod
    def operator(graph: SharedGraph) -> Aggregation:
        """A gene counts twice: as itself, and through its self-loop."""
        return graph.aggregation(graph.looped.sign() + sparse.eye_array(graph.nodes))


class GINLayer(nn.Module):
    """h' = MLP(h + sum of h over the neighbours)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = SumLayer(width)
        self.second = nn.Linear(width, width)

    def forward(self, h: Tensor, graph: SharedGraph, before: nn.Linear | None) -> Tensor:
        return self.second(self.first(h, graph, before).relu_())


class GIN(Stack):
    """Xu et al. 2019."""

    layer = GINLayer
