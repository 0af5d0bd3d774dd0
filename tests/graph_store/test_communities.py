import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from omicsgraph.graphs.communities import louvain

GRAPHS = {
    "weighted": nx.les_miserables_graph(),
    "hubs": nx.barabasi_albert_graph(500, 3, seed=0),
    "with isolated nodes": nx.gnp_random_graph(300, 0.005, seed=0),
}


@pytest.mark.parametrize("resolution", [1, 3, 10])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_modularity_is_as_high_as_that_of_networkx(name, resolution):
    graph = nx.convert_node_labels_to_integers(GRAPHS[name])
    membership = louvain(nx.to_scipy_sparse_array(graph), resolution)
    ours = [np.flatnonzero(membership == number).tolist() for number in set(membership)]
    theirs = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    found, expected = (
        nx.community.modularity(graph, parts, resolution=resolution) for parts in (ours, theirs)
    )
    assert found > expected - 0.015


def test_planted_modules_are_found():
    graph = nx.planted_partition_graph(6, 30, 0.4, 0.01, seed=0)
    membership = louvain(nx.to_scipy_sparse_array(graph), 1)
    assert adjusted_rand_score(np.arange(180) // 30, membership) == 1


def test_without_edges_each_node_is_alone():
    assert louvain(sparse.csr_array((4, 4)), 1).tolist() == [0, 1, 2, 3]
