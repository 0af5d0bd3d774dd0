"""The same models on PyG's dense layers, which share one adjacency among all patients as we do.

PyG has none for GATv2: its `DenseGATConv` is the first GAT, which is another model.
"""

import torch
from torch import nn
from torch_geometric import nn as pyg
from torch_geometric.utils import to_dense_adj

from pyg_reference import Reference


class DenseStack(Reference):
    def __init__(self, ours):
        super().__init__(ours)
        self.dropout = nn.Dropout(ours.dropout.p)
        self.convs = nn.ModuleList(self.conv(self.mix.in_features) for _ in ours.layers)
        for conv, layer in zip(self.convs, ours.layers, strict=True):
            self.pair(self.in_our_order(conv), layer.parameters())

    def in_our_order(self, conv):
        return conv.parameters()

    def adjacency(self, graph):
        """With its self-loops. It is made once, outside the step."""
        return to_dense_adj(graph.edge_index, max_num_nodes=graph.num_nodes)

    def convolve(self, conv, h, adjacency):
        return conv(h, adjacency)

    def forward(self, batch, adjacency):
        h = self.encode(batch, batch.x).unflatten(0, (batch.num_graphs, -1))
        for depth, conv in enumerate(self.convs):
            h = self.convolve(conv, self.dropout(h.relu()) if depth else h, adjacency)
        return self.read_out(batch, h.flatten(0, 1))


class GCN(DenseStack):
    def conv(self, width):
        return pyg.DenseGCNConv(width, width)

    def in_our_order(self, conv):
        return conv.lin.weight, conv.bias

    def convolve(self, conv, h, adjacency):
        return conv(h, adjacency, add_loop=False)


class GIN(DenseStack):
    def conv(self, width):
        return pyg.DenseGINConv(
            nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        )


class SAGE(DenseStack):
    def conv(self, width):
        return pyg.DenseSAGEConv(width, width)

    def in_our_order(self, conv):
        return conv.lin_rel.weight, conv.lin_root.bias, conv.lin_root.weight


class Cheb(DenseStack):
    """`DenseGraphConv` on the scaled Laplacian."""

    def conv(self, width):
        return pyg.DenseGraphConv(width, width)

    def in_our_order(self, conv):
        return conv.lin_rel.weight, conv.lin_rel.bias, conv.lin_root.weight

    def adjacency(self, graph):
        plain = super().adjacency(graph) - torch.eye(graph.num_nodes)
        scale = plain.sum(dim=-1).clamp(min=1).rsqrt()
        return -scale[..., None] * plain * scale[..., None, :]


DENSE = {one.__name__.lower(): one for one in (GCN, GIN, SAGE, Cheb)}
