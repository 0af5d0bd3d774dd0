import numpy as np
import pandas as pd
import pytest

from omicsgraph.association import compute_matrix
from omicsgraph.soft_threshold import choose_power
from omicsgraph.wgcna import wgcna_graph
from support import TESTS

ORACLES = TESTS / "oracles"


@pytest.fixture(params=[17, 1024], ids=["tiled", "whole"])
def matrix(request, store):
    table = pd.read_csv(ORACLES / "expression.csv", index_col=0)
    return compute_matrix(store, "m", table.to_numpy(), list(table), tile=request.param)


def test_power_table_equals_r(matrix):
    graph = wgcna_graph(matrix)
    expected = pd.read_csv(ORACLES / "powers_signed_hybrid.csv")
    columns = ["Power", "SFT.R.sq", "slope", "mean.k.", "median.k.", "max.k."]
    table = pd.DataFrame(graph.attrs["soft_threshold"])
    np.testing.assert_allclose(table, expected[columns], rtol=1e-4, atol=1e-9)
    assert graph.attrs["power"] == expected["chosen"][0]
    assert graph.attrs["scale_free"]


@pytest.mark.parametrize("density", [0.01, 0.1, 0.33])
def test_edges_are_exactly_the_strongest_of_r_adjacency(matrix, density):
    adjacency = pd.read_csv(ORACLES / "adjacency_signed_hybrid.csv").to_numpy()
    pairs = np.array(np.triu_indices(len(adjacency), 1))
    strongest = np.sort(np.argsort(-adjacency[tuple(pairs)])[: round(density * pairs.shape[1])])
    graph = wgcna_graph(matrix, density=density, weighted=True)
    np.testing.assert_array_equal(graph.edge_index, pairs[:, strongest])
    np.testing.assert_allclose(graph.weight, adjacency[tuple(graph.edge_index)], rtol=1e-5)
    assert set(wgcna_graph(matrix, density=density).weight) == {1}


def test_tied_correlations_still_give_the_exact_density(store):
    copies = np.tile(np.arange(6.0)[:, None], 5)
    graph = wgcna_graph(compute_matrix(store, "m", copies, list("abcde"), tile=2), density=0.3)
    assert graph.edge_index.T.tolist() == [[0, 1], [0, 2], [0, 3]]


def test_negative_correlations_never_become_edges(store):
    x = np.array([[1, 1, -1], [2, 3, -2], [3, 4, -4.0]])
    graph = wgcna_graph(compute_matrix(store, "m", x, list("abc")), density=1)
    assert graph.edge_index.T.tolist() == [[0, 1]]


def test_the_best_fit_is_taken_when_no_power_passes():
    table = [{"power": 1, "r2": 0.2}, {"power": 2, "r2": 0.7}, {"power": 3, "r2": 0.6}]
    assert choose_power(table) == (2, False)
