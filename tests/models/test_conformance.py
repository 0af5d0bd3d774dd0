"""What every model must do. `--device cuda` runs the same on a GPU."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from model_support import GENES, RING, fit_model, patients
from omicsbench.core.metrics import MacroF1
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.training.learner import Learner, precomputed
from omicsbench.models.training.losses import BalancedCrossEntropy
from pyg_dense import DENSE
from pyg_reference import REFERENCES, build, pyg_batch, pyg_graph

NODES, ISOLATED = 30, 4
DISTINCT = [name for name, model in MODELS.items() if not name.endswith(("_all_genes", "clinical"))]
NEURAL = [name for name in DISTINCT if MODELS[name].neural]
SHAPES = {
    "shallow": {"hidden": 8, "layers": 1},
    "deep": {"hidden": 12, "layers": 3},
}
MLAGNN_SHAPES = {
    "shallow": {"hidden": [[3, 5]], "heads": [[2, 3]], "layer_norm": False},
    "deep": {"hidden": [[4, 2]], "heads": [[1, 4]], "layer_norm": True},
}


def random_edges(density):
    pairs = np.array(np.triu_indices(NODES - ISOLATED, 1))
    return pairs[:, np.random.default_rng(0).random(pairs.shape[1]) < density]


def model_and_reference(name, device, shape="deep", readout="flatten"):
    torch.manual_seed(0)
    shape = (MLAGNN_SHAPES if name == "mlagnn" else SHAPES)[shape]
    ours = build(name, NODES, 3, readout=readout, dropout=0, head=6, **shape)
    with torch.no_grad():  # off the initial zeros and ones, which would hide a missing term
        for parameter in ours.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return ours.to(device), REFERENCES[name](ours).to(device)


def test_every_graph_model_has_a_reference():
    assert set(REFERENCES) == {name for name in NEURAL if MODELS[name].prior} - {"resgcn"}


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("density", [0, 0.1, 0.8], ids=["empty", "sparse", "dense"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("readout", ["mean", "flatten"])
@pytest.mark.parametrize("name", REFERENCES)
def test_outputs_and_gradients_equal_the_reference(name, readout, shape, density, device):
    edges = random_edges(density)
    # Layers that define no edge weights must ignore them, as their references do.
    weight = np.random.default_rng(1).uniform(0.1, 1, edges.shape[1])
    ours, theirs = model_and_reference(name, device, shape, readout)
    graph = SharedGraph(NODES, edges, weight, device=device)
    x = (torch.randn(5, NODES, device=device) + 0.5).requires_grad_()
    batch = pyg_batch(x, theirs.prepare(pyg_graph(NODES, edges, weight)))
    # Triton's sums, and PyG's positional features, are in float32.
    coarse = name == "gps" or (device == "cuda" and name in ("gatv2", "mlagnn"))
    close = dict.fromkeys(("rtol", "atol"), 1e-4 if coarse else 1e-8)

    def our_logits():
        return ours(ours.precompute(x, graph) if name == "sagn" else x, graph)

    logits, expected = our_logits(), theirs(batch)
    torch.testing.assert_close(logits, expected, **close)
    direction = torch.randn_like(logits)
    their_parameters, our_parameters, parts = zip(*theirs.pairs, strict=True)
    assert set(our_parameters) == set(ours.parameters())
    assert set(their_parameters) == set(theirs.parameters())
    our_gradients = torch.autograd.grad(logits, [x, *our_parameters], direction)
    their_gradients = torch.autograd.grad(expected, [x, *their_parameters], direction)
    for found, wanted, part in zip(our_gradients, their_gradients, [..., *parts], strict=True):
        torch.testing.assert_close(found[part].reshape(wanted.shape), wanted, **close)

    ours.eval(), theirs.eval()  # now with the batch norms' running statistics
    torch.testing.assert_close(our_logits(), theirs(batch), **close)


@pytest.mark.parametrize("name", REFERENCES)
def test_float32_kernels_equal_the_reference(name, device):
    edges, x = random_edges(0.1), torch.randn(18, NODES, device=device)
    ours, theirs = model_and_reference(name, device)
    graph = SharedGraph(NODES, edges, device=device)
    expected = theirs(pyg_batch(x, theirs.prepare(pyg_graph(NODES, edges))))
    torch.testing.assert_close(
        ours(precomputed(ours, x, graph), graph), expected, rtol=1e-3, atol=1e-4
    )
    assert not graph.flags


@pytest.mark.parametrize("name", DENSE)
def test_the_dense_peers_of_the_benchmarks_are_the_same_models(name):
    edges, x = random_edges(0.1), torch.randn(18, NODES)
    ours, _ = model_and_reference(name, "cpu")
    theirs, graph = DENSE[name](ours), pyg_graph(NODES, edges)
    expected = theirs(pyg_batch(x, graph), theirs.adjacency(graph))
    torch.testing.assert_close(ours(x, SharedGraph(NODES, edges)), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.usefixtures("float64")
def test_training_steps_equal_stock_pyg_with_stock_adam(device):
    edges, x = random_edges(0.1), torch.randn(6, NODES, device=device)
    ours, theirs = model_and_reference("gcn", device)
    labels = torch.tensor([0, 1, 2, 0, 0, 1], device=device)
    class_weights, loss = torch.tensor([2 / 3, 1, 2], device=device), BalancedCrossEntropy(labels)
    batch = pyg_batch(x, pyg_graph(NODES, edges))
    learner = Learner(ours, SharedGraph(NODES, edges, device=device), loss, lr=0.01, device=device)
    optimiser = torch.optim.Adam(theirs.parameters(), lr=0.01)
    for _ in range(5):
        learner.step(x, labels)
        optimiser.zero_grad()
        functional.cross_entropy(theirs(batch), labels, class_weights).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        optimiser.step()
    for expected, parameter, _ in theirs.pairs:
        torch.testing.assert_close(parameter, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("name", DISTINCT)
def test_defaults_learn_an_easy_signal_whoever_shares_the_batch(name, device):
    # 49 patients leave a last batch of one.
    fitted = fit_model(name, patients(49, 0), patients(15, 1), max_epochs=60, device=device)
    test = patients(60, 2)
    probabilities = fitted.predict(test.values)
    assert MacroF1().score(test.labels, probabilities) > 0.9
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    alone = np.concatenate([fitted.predict(patient[None]) for patient in test.values[:5]])
    np.testing.assert_allclose(alone, probabilities[:5], atol=1e-5)


def test_gps_learns_with_laplacian_positions_too(device):
    options = {"encoding": "laplacian", "max_epochs": 60, "device": device}
    fitted, test = fit_model("gps", patients(49, 0), patients(15, 1), **options), patients(60, 2)
    assert MacroF1().score(test.labels, fitted.predict(test.values)) > 0.9


@pytest.mark.parametrize("name", NEURAL)
def test_mixed_precision_learns(name, device):
    options = {"precision": "mixed", "max_epochs": 12, "lr": 0.01, "device": device}
    fitted, test = fit_model(name, patients(48, 0), patients(15, 1), **options), patients(60, 2)
    assert MacroF1().score(test.labels, fitted.predict(test.values)) > 0.85


@pytest.mark.parametrize("name", ["gcn", "gin", "sage"])
def test_mixed_precision_leaves_a_mean_readout_its_distinct_scores(name, device):
    empty, test = RING.subgraph([f"x{n}" for n in range(GENES)]), patients(60, 2)
    options = {"precision": "mixed", "readout": "mean", "max_epochs": 2, "device": device}
    fitted = fit_model(name, patients(48, 0), patients(15, 1), empty, **options)
    assert len(np.unique(fitted.predict(test.values)[:, 0])) == 60


@pytest.mark.parametrize("name", DISTINCT)
def test_an_empty_graph_a_class_of_one_and_a_constant_patient_work(name, device):
    values, labels = patients(17, 0, classes=2)
    values[0], labels[1] = 0, 2
    empty = RING.subgraph([f"x{n}" for n in range(GENES)])
    fitted = fit_model(
        name, Labelled(values, labels), patients(6, 1), empty, max_epochs=2, device=device
    )
    probabilities = fitted.predict(values)
    assert probabilities.shape == (17, 3)
    assert np.isfinite(probabilities).all()
    assert "diverged" not in fitted.flags


@pytest.mark.parametrize("name", DISTINCT)
def test_a_seed_reproduces_a_cpu_trial(name):
    def predictions(seed):
        fitted = fit_model(name, patients(30, 0), patients(9, 1), seed=seed, max_epochs=2)
        return fitted.predict(patients(9, 2).values)

    np.testing.assert_array_equal(predictions(1), predictions(1))
    assert np.array_equal(predictions(1), predictions(2)) != MODELS[name].seeded


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        self.names.add(operation.overloadpacket.__name__)
        return operation(*arguments, **(options or {}))


@pytest.mark.parametrize("name", NEURAL)
def test_a_step_neither_reads_a_value_back_nor_makes_a_tensor_from_the_host(name, device):
    model, graph = (
        build(name, NODES, 2).to(device),
        SharedGraph(NODES, random_edges(0.1), device=device),
    )
    learner = Learner(model, graph, torch.nn.functional.cross_entropy, lr=0.01, device=device)
    x, labels = (
        precomputed(model, torch.randn(4, NODES, device=device), graph),
        torch.arange(4, device=device) % 2,
    )
    learner.step(x, labels)
    with Operations() as seen:
        learner.step(x, labels)
    assert "_fused_adamw_" in seen.names
    assert not seen.names & {"_local_scalar_dense", "nonzero", "masked_select", "lift_fresh"}
