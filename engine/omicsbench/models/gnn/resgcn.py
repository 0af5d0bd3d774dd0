"""A small residual graph network for few patients: h' = h + ReLU(Â h W + h V + b)."""

from math import gcd
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.gnn.readout import in_full_precision
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsgraph.graphs.graph import normalise

# The per-gene readout is multiplied by this over the root of its number of inputs. Adam moves each
# weight about as far, and that keeps their sum from growing with their number.
_READOUT_SCALE = 3
_COHERENCE_SCALE = 3  # on the development cohorts, 1 learnt a planted effect more slowly
_QUICKEST_WIDTH = 16  # a CPU's products of narrower rows take twice as long
_LEAST_SQUARES = 1e-6  # of a patient whose genes are all at their means


class ResGCN(nn.Module):
    """No norm runs over a patient's genes, and both readouts start at zero.

    One has weights for each gene, and makes it a linear model at least. The other takes the mean
    over genes, which shows what happens anywhere along the graph's edges.
    """

    is_replayable = True

    def __init__(
        self,
        nodes: int,
        classes: int,
        *,
        hidden: int,
        layers: int,
        gene_dropout: float,
        coherence: bool = False,
        input_channels: int = 1,
    ) -> None:
        super().__init__()
        self.gene_dropout = gene_dropout
        self.embedding = nn.Parameter(torch.randn(input_channels, hidden) / input_channels**0.5)
        # W and b act on the sum over a gene's neighbours, and V on the gene itself.
        self.around = nn.ModuleList(nn.Linear(hidden, hidden) for _ in range(layers))
        self.own = nn.ModuleList(nn.Linear(hidden, hidden, bias=False) for _ in range(layers))
        self.per_gene = nn.Parameter(torch.zeros(nodes, hidden, classes))
        self.norm = nn.BatchNorm1d(hidden)
        self.pooled = nn.Linear(hidden, classes)
        nn.init.zeros_(self.pooled.weight)
        nn.init.zeros_(self.pooled.bias)
        self.coherence = _Coherence(input_channels, classes) if coherence else None

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """Logits for `x` [patients, genes] or [patients, genes, channels]."""
        patients, genes = x.shape[:2]
        x = x.reshape(patients, genes, -1).transpose(0, 1)
        h = self._embed_and_first_layer(x, graph)
        for layer in range(1, len(self.around)):
            h = h + self._update(layer, h, graph)
        with in_full_precision(h):
            h = h.to(self.per_gene.dtype)
            logits = self._read_out(h)
            if self.coherence is None:
                return logits
            return logits + self.coherence(x.to(h.dtype), graph)

    def _embed_and_first_layer(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """The first layer is linear in x, so it passes messages of x and not of all of h."""
        neighbour_map: Any = self.around[0]
        self_map: Any = self.own[0]
        inputs = torch.cat([graph.normalised(x), x, torch.ones_like(x[..., :1])], dim=-1)
        neighbour_weight = self.embedding @ neighbour_map.weight.T
        self_weight = self.embedding @ self_map.weight.T
        weight = torch.cat([neighbour_weight, self_weight, neighbour_map.bias[None]])
        return x @ self.embedding + (inputs @ weight).relu_()

    def _update(self, layer: int, h: Tensor, graph: SharedGraph) -> Tensor:
        """Short rows are taken several at a time, by weights that repeat along the diagonal."""
        neighbour_map: Any = self.around[layer]
        self_map: Any = self.own[layer]
        genes, patients, hidden = h.shape
        rows = gcd(genes * patients, max(_QUICKEST_WIDTH // hidden, 1))
        update = neighbour_map.bias.repeat(rows)
        for values, linear in ((graph.normalised(h), neighbour_map), (h, self_map)):
            weight = torch.block_diag(*[linear.weight.T] * rows)
            update = torch.addmm(update, values.reshape(-1, rows * hidden), weight)
        return update.relu_().view(h.shape)

    def _read_out(self, h: Tensor) -> Tensor:
        genes, patients, hidden = h.shape
        mask = functional.dropout(h.new_ones(genes, 1, patients), self.gene_dropout, self.training)
        per_gene_logits = (torch.bmm(self.per_gene.mT, h.mT) * mask).sum(dim=0).T
        scale = _READOUT_SCALE / (genes * hidden) ** 0.5
        per_gene_logits = scale * per_gene_logits
        pooled_logits = self.pooled(self.norm(h.mean(dim=0)))
        return per_gene_logits + pooled_logits


class _Coherence(nn.Module):
    """Reads out xᵀÂx / xᵀx. Sums of ReLUs take far more steps than there are to learn a product."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(channels, eps=1e-9, affine=False)
        self.weight = nn.Parameter(torch.zeros(channels, classes))

    def forward(self, x: Tensor, graph: SharedGraph) -> Tensor:
        """`x` is [genes, patients, channels]."""
        products = (x * graph.once(_without_loops)(x)).sum(dim=0)
        coherence = products / x.square().sum(dim=0).clamp(min=_LEAST_SQUARES)
        return _COHERENCE_SCALE * self.norm(coherence) @ self.weight


def _without_loops(graph: SharedGraph) -> Aggregation:
    return graph.aggregation(normalise(graph.adjacency))
