import networkx as nx
import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils.estimator_checks import parametrize_with_checks

from model_support import fit_model, training_data
from omicsbench import GraphLinearClassifier
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.fitted import KeptFit
from omicsbench.models.linear import graph_blocks
from omicsbench.models.linear.graphlinear import fit_graphlinear
from omicsbench.models.linear.leaving_out import rows_by_group
from omicsgraph.graphs.graph import Graph, normalise

GRAPHS = {
    "regular": nx.random_regular_graph(3, 120, seed=1),
    "hubs": nx.barabasi_albert_graph(120, 2, seed=1),
    "modules": nx.planted_partition_graph(6, 20, 0.3, 0.005, seed=1),
    "lattice": nx.grid_2d_graph(10, 12),
}


def planted(adjacency, patients=400):
    z, labels = np.random.default_rng(0).normal(size=(patients, 120)), np.arange(patients) % 2
    mixing = np.eye(120) + 0.6 * adjacency
    return np.where(labels[:, None], z @ (mixing / np.linalg.norm(mixing, axis=0)), z), labels


@parametrize_with_checks([GraphLinearClassifier()])
@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", GRAPHS)
def test_it_finds_what_only_the_graph_shows(kind):
    adjacency = nx.to_numpy_array(GRAPHS[kind])
    x, labels = planted(adjacency)
    model = GraphLinearClassifier(adjacency, C=0.1).fit(x[:150], labels[:150])
    assert model.score(x[150:], labels[150:]) > 0.95
    order = np.random.default_rng(0).permutation(120)
    wrong = GraphLinearClassifier(adjacency[order][:, order], C=0.1).fit(x[:150], labels[:150])
    assert wrong.score(x[150:], labels[150:]) < 0.7


def test_with_a_useless_graph_it_is_the_elastic_net():
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    training = Labelled(rng.normal(size=(150, 120)) + np.eye(3, 120)[labels], labels)
    adjacency = nx.to_scipy_sparse_array(GRAPHS["hubs"])
    (ours,) = fit_graphlinear(
        training_data(training), normalise(adjacency), [{"C": 0.1, "l1_ratio": 0.5}]
    )
    plain = fit_model("elastic_net", training, None, C=0.1, l1_ratio=0.5)
    np.testing.assert_array_equal(ours.predict(training.values), plain.predict(training.values))


def test_genes_selected_from_noise_do_not_pass_for_a_smooth_signal():
    labels, taken = np.arange(75) % 2, []
    for seed in range(10):
        x = np.random.default_rng(seed).normal(size=(75, 3000))
        x = x[:, np.argsort(-f_classif(x[:60], labels[:60])[0])[:100]]
        related = np.corrcoef(x[:60].T) - np.eye(100)
        model = GraphLinearClassifier(
            (related + related.T) > 2 * np.quantile(related, 0.9), l1_ratio=0
        )
        taken += model.fit(x[:60], labels[:60], x[60:], labels[60:]).blocks_
    assert len(taken) <= 1


@pytest.mark.parametrize(("coupling", "expected"), [(0, 0), (0.2, 10)])
def test_replicates_do_not_pass_for_a_signal_along_the_graph(coupling, expected):
    adjacency, taken = nx.to_scipy_sparse_array(GRAPHS["regular"], dtype=float), 0
    mixing, groups = np.eye(120) + coupling * adjacency.toarray(), np.arange(75).repeat(3)
    for seed in range(10):
        rng, labels = np.random.default_rng(seed), groups % 2
        z = rng.normal(size=(75, 120))[groups] + 0.3 * rng.normal(size=(225, 120))
        x = np.where(labels[:, None], z @ (mixing / np.linalg.norm(mixing, axis=0)), z)
        parts = Labelled(x[:180], labels[:180]), Labelled(x[180:], labels[180:])
        data = training_data(*parts, groups=groups)
        taken += bool(graph_blocks.choose_blocks(data, normalise(adjacency)))
    assert taken == expected


def test_copies_of_a_patient_are_no_further_evidence():
    gains = np.tile([1.5, -0.5], 8)  # two standard errors above 0
    assert not graph_blocks._is_clear(gains.repeat(4), np.arange(16).repeat(4), 64, linear=False)
    assert graph_blocks._is_clear(gains.repeat(4), np.arange(64), 64, linear=False)


@pytest.mark.parametrize("groups", [np.arange(15), np.r_[[4, 0, 4, 1, 2, 0, 4, 3, 1], 5:11]])
def test_left_out_errors_equal_refitting(monkeypatch, groups):
    monkeypatch.setattr(graph_blocks, "_PENALTIES", [0.5])
    x, labels = np.random.default_rng(0).normal(size=(15, 6)), np.array([0, 0, 1] * 5)
    gram, member, balance = x @ x[:12].T, np.eye(2)[labels], np.array([0.75, 1.5])[labels]
    kernel = gram / np.trace(gram) * 12 + 100
    targets, judged = (
        graph_blocks.Targets(member, balance, (0, 1)),
        rows_by_group(np.arange(12), groups),
    )
    for patient, error in enumerate(graph_blocks._errors(gram, targets, judged)):
        others = np.flatnonzero(groups[:12] != groups[patient])
        ridge = KernelRidge(0.5, kernel="precomputed")
        ridge.fit(kernel[others][:, others], member[others], balance[others])
        predicted = ridge.predict(kernel[[patient]][:, others]).clip(0, 1)
        assert error == pytest.approx(balance[patient] * ((member[patient] - predicted) ** 2).sum())


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_models_are_restored_from_their_weights(classes):
    adjacency = nx.to_scipy_sparse_array(GRAPHS["regular"])
    x, labels = planted(adjacency.toarray(), 120)
    training = Labelled(x, np.where(np.arange(120) < 30, classes - 1, labels))
    data = training_data(training)
    graph = Graph.from_pairs(data.features.genes, *adjacency.nonzero())
    ridge = {"C": 0.1, "l1_ratio": 0}
    for name, settings in (("elastic_net", ridge), ("svm", {"C": 0.01}), ("graphlinear", ridge)):
        fitted = fit_model(name, training, None, graph, **settings)
        restored = MODELS[name].restore(KeptFit(fitted.state, {}, data.task, data.features, graph))
        np.testing.assert_allclose(restored(x), fitted.predict(x), atol=1e-9)
    assert fitted.blocks


@pytest.mark.parametrize("adjacency", [np.ones((3, 3)), -np.ones((2, 2)), np.tri(2)])
def test_an_unusable_adjacency_is_refused(adjacency):
    with pytest.raises(ValueError, match="adjacency must be"):
        GraphLinearClassifier(adjacency).fit(np.eye(4, 2), [0, 1, 0, 1])
