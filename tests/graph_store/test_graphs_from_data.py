import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import kneighbors_graph

from omicsgraph import GraphStore, InputError
from omicsgraph.measures import MEASURES
from omicsgraph.store.notes import notes
from omicsgraph.wgcna.adjacency import NETWORKS
from support import TESTS

TABLE = pd.read_csv(TESTS / "oracles/expression.csv", index_col=0)
R_POWERS = pd.read_csv(TESTS / "oracles/powers.csv")
R_PAIRS = pd.read_csv(TESTS / "oracles/pairs.csv.gz")
PAIRS = np.array(np.triu_indices(TABLE.shape[1], 1))


@pytest.fixture(params=[23, 1024], ids=["tiled", "whole"])
def matrix(request, store):
    return store.add_matrix("m", TABLE, tile=request.param)


@pytest.mark.parametrize("network", NETWORKS)
def test_the_power_table_equals_r(store, matrix, network):
    attrs, expected = store.add_graph("g", matrix, network=network).attrs, R_POWERS
    expected = expected[expected["network"] == network].set_index("Power", drop=False)
    columns = ["Power", "SFT.R.sq", "slope", "mean.k.", "median.k.", "max.k."]
    table = pd.DataFrame(attrs["soft_threshold"])
    np.testing.assert_allclose(table, expected[columns], rtol=1e-4, atol=1e-7)
    chosen = expected["chosen"].iloc[0]  # NA where no power passes
    assert attrs["scale_free"] == pd.notna(chosen)
    assert attrs["power"] == (chosen if attrs["scale_free"] else expected["SFT.R.sq"].idxmax())


def test_the_best_fit_is_taken_and_said_when_no_power_passes(store, matrix):
    attrs = store.add_graph("g", matrix, r2_cut=0.999).attrs
    best = R_POWERS.loc[R_POWERS.query("network == 'signed_hybrid'")["SFT.R.sq"].idxmax(), "Power"]
    assert notes(attrs)[0].startswith(
        f"No power reaches a scale-free R² of 0.999; {best} fits best"
    )


@pytest.mark.parametrize("content", ["adjacency", "overlap"])
@pytest.mark.parametrize("network", NETWORKS)
def test_adjacency_and_overlap_equal_r_and_are_cut_exactly(store, matrix, network, content):
    expected = R_PAIRS[f"{content}_{network}"].to_numpy()
    options = {"network": network, "power": 5, "overlap": content == "overlap", "weighted": True}
    everything = store.add_graph("all", matrix, density=1, **options).to_scipy().toarray()
    np.testing.assert_allclose(everything[tuple(PAIRS)], expected, rtol=1e-5, atol=1e-12)
    for density in (0.01, 0.33):
        strongest = np.sort(np.argsort(-expected)[: round(density * len(expected))])
        graph = store.add_graph(f"d{density}", matrix, density=density, **options)
        np.testing.assert_array_equal(graph.edge_index, PAIRS[:, strongest])
    graph = store.add_graph("t", matrix, threshold=0.05, **options | {"weighted": False})
    np.testing.assert_array_equal(graph.edge_index, PAIRS[:, expected > 0.05])
    assert set(graph.weight) == {1}


def test_the_default_is_an_unweighted_signed_hybrid_on_pearson_at_a_tenth(store):
    graph = store.add_graph("g", TABLE)
    strongest = np.argsort(-np.corrcoef(TABLE.T)[tuple(PAIRS)])[: round(0.1 * PAIRS.shape[1])]
    np.testing.assert_array_equal(graph.edge_index, PAIRS[:, np.sort(strongest)])
    assert set(graph.weight) == {1}


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("measure", MEASURES)
def test_density_and_knn_graphs_on_every_measure(store, measure, positive):
    matrix = store.add_matrix("m", TABLE.iloc[:, :50], measure=measure, tile=17)
    strength = matrix.values[...].astype(float)
    strength = strength if positive else abs(strength)
    pairs = np.array(np.triu_indices(50, 1))
    options = {"measure": measure, "positive": positive, "weighted": True}

    graph = store.add_graph("d", TABLE.iloc[:, :50], kind="density", density=0.2, **options)
    strongest = np.sort(np.argsort(-strength[tuple(pairs)], kind="stable")[:245])
    np.testing.assert_array_equal(graph.edge_index, pairs[:, strongest])
    assert store.matrices() == ["m"]

    graph = store.add_graph("k", matrix, kind="knn", k=3, **options)
    # Ties go to the earlier gene.
    nearest = kneighbors_graph(1 - strength + 1e-12 * np.arange(50), 3, metric="precomputed")
    np.testing.assert_array_equal(
        graph.to_scipy().toarray(), strength * ((nearest + nearest.T) > 0).toarray()
    )


def test_tied_correlations_still_give_the_exact_density(store):
    copies = store.add_matrix("m", pd.DataFrame(np.tile(np.arange(6.0)[:, None], 5)), tile=2)
    assert store.add_graph("g", copies, density=0.3).edge_index.T.tolist() == [
        [0, 1],
        [0, 2],
        [0, 3],
    ]
    assert store.add_graph("none", copies, density=0.01).edge_count == 0


@pytest.mark.parametrize("options", [{"density": 1}, {"kind": "knn", "k": 9, "positive": True}])
def test_pairs_without_adjacency_never_become_edges(store, options):
    x = pd.DataFrame([[1, 1, -1, 5], [2, 3, -2, 5], [3, 4, -4.0, 5]])
    graph = store.add_graph("g", x, **options)
    assert graph.edge_index.T.tolist() == [[0, 1]]
    assert any("falls short" in note for note in notes(graph.attrs)) == ("density" in options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "wgnca"}, "did you mean 'wgcna'"),
        ({"k": 3}, "wgcna: unknown key 'k'"),
        ({"density": 0.1, "threshold": 0.2}, "either density or threshold"),
        ({"network": "hybrid"}, "did you mean 'signed_hybrid'"),
        ({"measure": "dcor"}, "holds pearson, not dcor"),
    ],
)
def test_bad_settings_are_refused(store, options, message):
    matrix = store.add_matrix("m", TABLE.iloc[:, :5])
    with pytest.raises(InputError, match=message):
        store.add_graph("g", matrix, **options)
    assert GraphStore(store.path).graphs() == []
