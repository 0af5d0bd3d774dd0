import numpy as np
import pytest
import torch
from torch.nn import functional

from omicsbench.models.aggregation import Aggregation
from omicsbench.models.dropout import Dropout
from omicsbench.models.gcn import GCN
from omicsbench.models.learner import Learner
from omicsbench.models.shared_graph import SharedGraph
from pyg_reference import PygGCN, pyg_batch

NODES, ISOLATED = 30, 4


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def random_edges(density):
    pairs = np.array(np.triu_indices(NODES - ISOLATED, 1))
    return pairs[:, np.random.default_rng(0).random(pairs.shape[1]) < density]


def make_gcn(readout, layers=2):
    torch.manual_seed(0)
    model = GCN(
        NODES, 3, hidden=8, layers=layers, readout=readout, dropout=0, head=[6], head_norm=True
    )
    with torch.no_grad():  # off the initial zeros and ones, which would hide a missing term
        for parameter in model.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    return model


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("density", [0, 0.1, 0.8], ids=["empty", "sparse", "dense"])
@pytest.mark.parametrize("layers", [1, 2, 4])
@pytest.mark.parametrize("readout", ["mean", "flatten"])
def test_outputs_and_gradients_equal_pyg(readout, layers, density, weighted):
    edges = random_edges(density)
    weight = np.random.default_rng(1).uniform(0.1, 2, edges.shape[1]) if weighted else None
    graph, ours = SharedGraph(NODES, edges, weight), make_gcn(readout, layers)
    assert graph.normalised.dense == (density == 0.8)
    theirs, x = PygGCN(ours), (torch.randn(5, NODES) + 0.5).requires_grad_()
    batch = pyg_batch(x, edges, weight)

    logits, expected = ours(x, graph), theirs(batch, batch.edge_index, batch.edge_weight)
    torch.testing.assert_close(logits, expected, rtol=1e-9, atol=1e-9)
    direction = torch.randn_like(logits)
    their_parameters, our_parameters = zip(*theirs.pairs, strict=True)
    assert len(our_parameters) == len([*ours.parameters()]) == len([*theirs.parameters()])
    torch.testing.assert_close(
        torch.autograd.grad(logits, [x, *our_parameters], direction),
        torch.autograd.grad(expected, [x, *their_parameters], direction),
        rtol=1e-8,
        atol=1e-8,
    )


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("readout", ["mean", "flatten"])
def test_training_steps_equal_stock_pyg_with_stock_adam(readout):
    edges, ours = random_edges(0.1), make_gcn(readout)
    theirs, x, labels = PygGCN(ours), torch.randn(6, NODES), torch.tensor([0, 1, 2, 0, 0, 1])
    batch, class_weights = pyg_batch(x, edges), torch.tensor([2 / 3, 1, 2])
    learner = Learner(ours, SharedGraph(NODES, edges), class_weights, lr=0.01)
    optimiser = torch.optim.Adam(theirs.parameters(), lr=0.01)
    for _ in range(5):
        learner.step(x, labels)
        optimiser.zero_grad()
        functional.cross_entropy(theirs(batch, batch.edge_index), labels, class_weights).backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.5)
        optimiser.step()
    for expected, parameter in theirs.pairs:
        torch.testing.assert_close(parameter, expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("readout", ["mean", "flatten"])
def test_float32_kernels_equal_pyg_whoever_shares_the_batch(readout):
    edges, ours, x = random_edges(0.1), make_gcn(readout), torch.randn(5, NODES)
    batch, graph = pyg_batch(x, edges), SharedGraph(NODES, edges)
    alone = torch.cat([ours(patient[None], graph) for patient in x])
    torch.testing.assert_close(alone, PygGCN(ours)(batch, batch.edge_index), rtol=1e-4, atol=1e-5)


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize("dense", [False, True])
def test_aggregation_passes_gradcheck(dense):
    adjacency = SharedGraph(NODES, random_edges(0.2)).adjacency
    aggregate = Aggregation(adjacency, torch.device("cpu"), dense=dense)
    x = torch.randn(NODES, 2, 2, requires_grad=True)
    assert torch.autograd.gradcheck(aggregate, x)
    assert torch.autograd.gradgradcheck(aggregate, x)


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropout, ones = Dropout(p), torch.ones(100_001, 4)
    dropped = dropout(ones)
    assert (dropped == 0).double().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.005)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - p)], rel=1e-4)
    assert torch.equal(dropout.eval()(ones), ones)
