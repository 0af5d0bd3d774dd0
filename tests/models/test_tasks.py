"""Every model in regression and survival, and with layers and clinical variables."""

import numpy as np
import pytest
import torch
from torch_geometric.nn import GCNConv, GraphNorm
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from model_support import GENES, RING, fit_model, task_of
from omicsbench.core.features import CLINICAL, Features
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import KeptFit
from omicsbench.models.gnn.encoder import Encoder
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.training.layered import LayeredNetwork
from pyg_reference import build, pyg_graph

ABLE = [name for name in MODELS if not name.endswith(("svm", "_all_genes", "clinical"))]
# The second layer has two of the graph's genes, and one of its own.
FEATURES = Features(
    (*RING.node, "g3", "g7", "mir", "age"), ("rna",) * GENES + ("cnv",) * 3 + (CLINICAL,), ("",)
)


def cohort(task, count, seed, columns=(0, 1)):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, len(FEATURES))).astype(np.float32)
    score = 2 * x[:, columns].sum(axis=1)
    if task == "regression":
        return Labelled(x, 1000 + 50 * (score + rng.normal(size=count) / 2))
    times = np.ceil(20 * rng.exponential(np.exp(-score)))
    return Labelled(x, np.c_[times, rng.random(count) < 0.7])


@pytest.mark.parametrize("task", ["regression", "survival"])
@pytest.mark.parametrize("name", ABLE)
def test_a_model_learns_from_every_layer_and_is_restored(name, task, device):
    training, validation, test = (
        cohort(task, count, seed, (0, GENES, GENES + 2, GENES + 3))
        for seed, count in enumerate((128, 32, 100))
    )
    options = {"max_epochs": 25, "features": FEATURES, "device": device}
    options |= {"lr": 0.02} if MODELS[name].neural else {}
    fitted, own = fit_model(name, training, validation, **options), task_of(training.labels)
    found = fitted.predict(test.values)
    assert own.metric.score(test.labels, found) > (0.5 if task == "regression" else 0.75)
    if task == "survival":
        assert (np.diff(found[:, 1:]) <= 0).all()
        assert own.metric_named("integrated_brier").score(test.labels, found) < 0.2

    settings = MODELS[name].grid().configurations()[-1]
    graph = RING if MODELS[name].prior else None
    restored = MODELS[name].restore(KeptFit(fitted.state, settings, own, FEATURES, graph))
    np.testing.assert_allclose(restored(test.values), found, rtol=1e-3, atol=1e-3)
    if MODELS[name].neural:
        fitted.network.cpu()  # where `explain` fits it
    importance = fitted.gene_importance(
        test.values, own.targets(test.labels) - own.targets(test.labels).mean()
    )
    assert importance.argmax() in (0, GENES, GENES + 2, GENES + 3)


def test_a_shared_gene_has_a_channel_for_each_layer():
    class Spy(torch.nn.Module):
        def forward(self, x, graph):
            self.seen = x
            return x.new_zeros(len(x), 1)

    kind = {"on_graph": True, "takes_channels": True}
    network = LayeredNetwork(lambda *_: Spy(), FEATURES, np.array([[10.0], [2.0]]), **kind).eval()
    network.side.data.fill_(100)
    assert network(torch.arange(1.0, 17)[None], None).item() == 10 + 2 * 16 + 100 * 15
    assert network.network.seen[0].T.tolist() == [
        [*range(1, 13)],
        [0, 0, 0, 13, 0, 0, 0, 14, 0, 0, 0, 0],
    ]


def test_the_encoder_of_several_channels_equals_pyg():
    encoder, norm, x = Encoder(5, inputs=3), GraphNorm(5), torch.randn(4, 7, 3)
    for name in ("weight", "bias", "mean_scale"):
        getattr(norm, name).data = getattr(encoder, name).data.normal_()
    expected = norm(encoder.expand(x.flatten(0, 1)), torch.arange(4).repeat_interleave(7)).relu()
    torch.testing.assert_close(encoder.activations(x).transpose(0, 1).flatten(0, 1), expected)


@pytest.mark.usefixtures("float64")
def test_resgcn_equals_its_definition_in_pygs_layers(device):
    network, x = (
        build("resgcn", GENES, 3, layers=3).to(device),
        torch.randn(5, GENES, device=device),
    )
    for parameter in network.parameters():
        parameter.data.normal_()
    weight = np.linspace(0.1, 1, RING.edge_count)
    graph = pyg_graph(GENES, RING.edge_index, weight).to(device)
    h = x[..., None] * network.embedding
    for around, own in zip(network.around, network.own, strict=True):
        layer = GCNConv(8, 8, add_self_loops=False)
        layer.lin.weight, layer.bias = around.weight, around.bias
        h = h + (layer(h, graph.edge_index, graph.edge_weight) + own(h)).relu()
    network.eval()
    expected = 3 / (GENES * 8) ** 0.5 * torch.einsum("pgw,gwc->pc", h, network.per_gene)
    expected += network.pooled(network.norm(h.mean(dim=1)))
    ends = torch.tensor(RING.edge_index, device=device)
    both_ways = (
        torch.cat([ends, ends.flip(0)], dim=1),
        torch.tensor(weight, device=device).repeat(2),
    )
    (first, second), normalised = gcn_norm(*both_ways, GENES, add_self_loops=False)
    coherence = (x[:, first] * x[:, second]) @ normalised / x.square().sum(dim=1)
    expected += 3 * coherence[:, None] * network.coherence.weight
    torch.testing.assert_close(
        network(x, SharedGraph(GENES, RING.edge_index, weight, device=device)), expected
    )


def test_weight_decay_shrinks_a_network():
    def size(decay):
        training = Labelled(
            *(one[..., :GENES] if one.ndim > 1 else one for one in cohort("regression", 40, 0))
        )
        fitted = fit_model("mlp", training, None, weight_decay=decay, max_epochs=20)
        return np.abs(fitted.state["layers.0.weight"]).mean()

    assert size(10) < size(0) / 2


@pytest.mark.parametrize("name", ["resgcn", "gcn"])
def test_a_graph_network_learns_from_a_layer_that_shares_no_gene(name):
    others = [f"mir{number:03}" for number in range(100)]
    features = Features((*RING.node, *others), ("rna",) * GENES + ("mirna",) * 100)
    x = np.random.default_rng(0).normal(size=(700, len(features))).astype(np.float32)
    y = x[:, -5:].sum(axis=1, dtype=np.float64)
    training, validation = Labelled(x[:260], y[:260]), Labelled(x[260:300], y[260:300])
    fitted = fit_model(name, training, validation, features=features)
    assert task_of(y).metric.score(y[300:], fitted.predict(x[300:])) > 0.3
