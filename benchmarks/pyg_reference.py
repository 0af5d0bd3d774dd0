"""The `gcn` model in stock PyG: the peer of the benchmark and the oracle of the tests."""

from copy import deepcopy

import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCN, GraphNorm, global_mean_pool
from torch_geometric.utils import to_undirected

from omicsbench.models.readout import MeanReadout


class PygGCN(nn.Module):
    """Starts with the weights of `ours`. `pairs` lists each of its parameters beside ours."""

    def __init__(self, ours, **gcn_options):
        super().__init__()
        width, layers = ours.encoder.mix.in_features, len(ours.weights)
        self.expand, self.mix = deepcopy(ours.encoder.expand), deepcopy(ours.encoder.mix)
        self.norm = GraphNorm(width)
        self.gnn = GCN(width, width, layers, dropout=ours.dropout.p, **gcn_options)
        self.readout = deepcopy(ours.readout)
        self.to(ours.encoder.weight.dtype)

        encoder = ours.encoder
        self.pairs = [
            *zip(self.expand.parameters(), encoder.expand.parameters(), strict=True),
            *zip(self.norm.parameters(), encoder.parameters(recurse=False), strict=True),
            *zip(self.mix.parameters(), encoder.mix.parameters(), strict=True),
            *zip((conv.lin.weight for conv in self.gnn.convs), ours.weights, strict=True),
            *zip((conv.bias for conv in self.gnn.convs), ours.biases, strict=True),
            *zip(self.readout.parameters(), ours.readout.parameters(), strict=True),
        ]
        with torch.no_grad():
            for parameter, source in self.pairs:
                parameter.copy_(source)

    def forward(self, batch, edges, edge_weight=None):
        h = self.mix(self.norm(self.expand(batch.x), batch.batch, batch.num_graphs).relu())
        h = self.gnn(h, edges, edge_weight=edge_weight)
        if isinstance(self.readout, MeanReadout):
            return self.readout.head(global_mean_pool(h, batch.batch, batch.num_graphs))
        return self.readout.head(self.readout.norm(h.view(batch.num_graphs, -1)))


def pyg_batch(x, edge_index, weight=None):
    """PyG's usual batch for `x` [patients, genes]: a copy of the graph for every patient."""
    weight = torch.ones(edge_index.shape[1]) if weight is None else torch.tensor(weight)
    edges, weight = to_undirected(torch.tensor(edge_index).long(), weight.to(x.dtype), x.shape[1])
    return Batch.from_data_list([Data(row[:, None], edges, edge_weight=weight) for row in x])
