"""Every graph model in stock PyG and plain torch: the benchmarks' peers and the tests' oracles.

A reference starts with the weights of one of ours. `pairs` lists each of its parameters beside
ours, with the index of the part of ours that it stands for.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.nn.models.basic_gnn import BasicGNN
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import add_self_loops, to_undirected

from omicsbench.models.catalog import MODELS
from omicsbench.models.gnn.readout import MeanReadout


def build(name, nodes, classes, **settings):
    """One of our models, with its defaults for the settings that are not given."""
    chosen = MODELS[name].grid.model_validate(settings).configurations()[-1]
    own = {key: value for key, value in chosen.items() if key not in MODELS[name].schedule}
    return MODELS[name].build(nodes, classes, own)


def pyg_graph(nodes, edge_index, weight=None):
    weight = np.ones(edge_index.shape[1]) if weight is None else weight
    weight = torch.tensor(weight, dtype=torch.get_default_dtype())
    edges = to_undirected(torch.tensor(edge_index).long(), weight, nodes)
    edges, weight = add_self_loops(*edges, num_nodes=nodes)
    return Data(edge_index=edges, edge_weight=weight, num_nodes=nodes)


def pyg_batch(x, graph):
    """PyG's usual batch for `x` [patients, genes]: a copy of the graph for every patient."""
    batch = Batch.from_data_list([graph] * len(x)).to(x.device)
    batch.x = x.reshape(-1, 1)
    return batch


class Reference(nn.Module):
    weighted = False  # whether the layer defines edge weights

    def __init__(self, ours):
        super().__init__()
        self.pairs = []
        self.readout = self.copy_of(ours.readout)
        if hasattr(ours, "encoder"):
            self.expand, self.mix = (
                self.copy_of(ours.encoder.expand),
                self.copy_of(ours.encoder.mix),
            )
            self.norm = pyg.GraphNorm(self.mix.in_features)
            self.pair(self.norm.parameters(), ours.encoder.parameters(recurse=False))

    def pair(self, theirs, ours, index=...):
        for parameter, source in zip(theirs, ours, strict=True):
            self.pairs.append((parameter, source, index))
            parameter.data = source.detach()[index].clone().view(parameter.shape)

    def copy_of(self, module):
        twin = deepcopy(module)
        self.pair(twin.parameters(), module.parameters())
        return twin

    def prepare(self, graph):
        """Adds to a patient's graph whatever a PyG user would compute beforehand."""
        return graph

    def encode(self, batch, x):
        return self.mix(self.norm(self.expand(x), batch.batch, batch.num_graphs).relu())

    def read_out(self, batch, h):
        if isinstance(self.readout, MeanReadout):
            return self.readout.head(pyg.global_mean_pool(h, batch.batch, batch.num_graphs))
        return self.readout.head(self.readout.norm(h.reshape(batch.num_graphs, -1)))


class StackReference(Reference):
    def __init__(self, ours, **options):
        super().__init__(ours)
        width = self.mix.in_features
        options |= self.options(ours.layers[0])
        self.gnn = self.stock(width, width, len(ours.layers), dropout=ours.dropout.p, **options)
        for conv, layer in zip(self.gnn.convs, ours.layers, strict=True):
            self.pair(self.in_our_order(conv), layer.parameters())

    def options(self, layer):
        return {}

    def in_our_order(self, conv):
        return conv.parameters()

    def forward(self, batch, sparse=None):
        weight = batch.edge_weight if self.weighted and sparse is None else None
        edges = batch.edge_index if sparse is None else sparse
        return self.read_out(
            batch, self.gnn(self.encode(batch, batch.x), edges, edge_weight=weight)
        )


class GCN(StackReference):
    stock, weighted = pyg.GCN, True

    def in_our_order(self, conv):
        return conv.lin.weight, conv.bias


class GIN(StackReference):
    stock = pyg.GIN


class SAGE(StackReference):
    stock = pyg.GraphSAGE


class Cheb(StackReference):
    weighted = True

    class stock(BasicGNN):
        supports_edge_weight, supports_edge_attr = True, False

        def init_conv(self, inputs, outputs):
            return pyg.ChebConv(inputs, outputs, K=2)

    def in_our_order(self, conv):
        return conv.lins[1].weight, conv.bias, conv.lins[0].weight


class GATv2(StackReference):
    stock = pyg.GAT

    def options(self, layer):
        return {"v2": True, "heads": len(layer.attention)}


class MLAGNN(Reference):
    def __init__(self, ours):
        super().__init__(ours)
        self.convs, self.dropout = nn.ModuleList(), nn.Dropout(ours.dropout.p)
        for layer in (ours.first, ours.second):
            heads, channels = layer.attention.shape
            self.convs.append(pyg.GATv2Conv(layer.source.in_features, channels, heads))
            self.pair(self.convs[-1].parameters(), layer.parameters())
        self.projections, self.norms = self.copy_of(ours.projections), self.copy_of(ours.norms)

    def forward(self, batch):
        encoded = self.encode(batch, batch.x)
        first = self.convs[0](encoded, batch.edge_index).relu()
        second = self.convs[1](self.dropout(first), batch.edge_index).relu()
        levels = [encoded, self.projections[0](first), self.projections[1](second)]
        per_patient = (level.view(batch.num_graphs, -1) for level in levels)
        normed = [
            norm(level).flatten() for norm, level in zip(self.norms, per_patient, strict=True)
        ]
        return self.read_out(batch, torch.stack(normed, dim=1))


class SAGN(Reference):
    """A separate small network for every hop and head, in loops."""

    weighted = True

    def __init__(self, ours):
        super().__init__(ours)
        self.hops, self.heads, self.dropout = ours.hops, ours.heads, nn.Dropout(ours.dropout.p)
        self.per_hop = nn.ModuleList(
            self.mlp(ours.per_hop, g) for g in range(self.hops * self.heads)
        )
        self.after = nn.ModuleList(self.mlp(ours.after, head) for head in range(self.heads))
        width = ours.attention.shape[-1]
        self.batch_norms = nn.ModuleList(
            self.norm_of(ours.norm, h, width) for h in range(self.heads)
        )
        self.attention, self.residual = (
            nn.Parameter(p.clone()) for p in (ours.attention, ours.residual)
        )
        self.pair([self.attention, self.residual], [ours.attention, ours.residual])

    def norm_of(self, grouped, group, width):
        norm = nn.BatchNorm1d(width)
        self.pair(
            norm.parameters(), grouped.parameters(), slice(group * width, (group + 1) * width)
        )
        return norm

    def mlp(self, grouped, group):
        layers = []
        for depth, (weight, bias) in enumerate(zip(grouped.weights, grouped.biases, strict=True)):
            _, outputs, inputs = weight.shape
            if depth:
                layers += [
                    self.norm_of(grouped.norms[depth - 1], group, inputs),
                    nn.ReLU(),
                    self.dropout,
                ]
            layers.append(nn.Linear(inputs, outputs))
            self.pair(layers[-1].parameters(), (weight, bias), group)
        return nn.Sequential(*layers)

    def hop_features(self, batch):
        edges, weight = gcn_norm(batch.edge_index, batch.edge_weight, batch.num_nodes)
        hops = [batch.x]
        while len(hops) < self.hops:
            hops.append(
                torch.zeros_like(batch.x).index_add(
                    0, edges[1], weight[:, None] * hops[-1][edges[0]]
                )
            )
        return hops

    def forward(self, batch, hops=None):
        hops, outputs = hops or self.hop_features(batch), []
        for head in range(self.heads):
            z = [self.per_hop[k * self.heads + head](hop) for k, hop in enumerate(hops)]
            first, each = self.attention[:, head]
            scores = torch.stack(
                [functional.leaky_relu(z[0] @ first + z_k @ each, 0.2) for z_k in z]
            )
            mixed = sum(
                share[:, None] * z_k for share, z_k in zip(scores.softmax(0), z, strict=True)
            )
            mixed = self.batch_norms[head](mixed + batch.x @ self.residual[head].T)
            outputs.append(self.after[head](self.dropout(mixed.relu())))
        return self.read_out(batch, sum(outputs) / self.heads)


class GPS(Reference):
    def __init__(self, ours):
        super().__init__(ours)
        self.convs, width = nn.ModuleList(), self.mix.in_features
        for layer in ours.layers:
            local = pyg.GINConv(
                nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
            )
            self.convs.append(pyg.GPSConv(width, local, layer.attention.num_heads, layer.dropout.p))
            self.pair(self.convs[-1].parameters(), layer.parameters())

    def prepare(self, graph):
        unweighted = Data(edge_index=graph.edge_index, num_nodes=graph.num_nodes)
        # PyG makes these in float32, whatever the default.
        graph.positions = AddRandomWalkPE(10, "pe")(unweighted).pe.to(torch.get_default_dtype())
        return graph

    def forward(self, batch, sparse=None):
        h = self.encode(batch, torch.cat([batch.x, batch.positions], dim=1))
        for conv in self.convs:
            h = conv(h, batch.edge_index if sparse is None else sparse, batch.batch)
        return self.read_out(batch, h)


REFERENCES = {one.__name__.lower(): one for one in (GCN, GIN, SAGE, Cheb, GATv2, MLAGNN, SAGN, GPS)}
