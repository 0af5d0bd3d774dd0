import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omicsgraph import Graph
from omicsgraph.graphs.controls import CONTROLS, control_graph


def from_networkx(graph):
    source, target = np.array(graph.edges, dtype=int).reshape(-1, 2).T
    weight = np.arange(1, len(source) + 1)
    return Graph.from_pairs([f"g{node}" for node in graph], source, target, weight)


def to_networkx(graph):
    result = nx.empty_graph(len(graph.node))
    result.add_edges_from(graph.edge_index.T.tolist())
    return result


graphs = st.builds(nx.gnp_random_graph, st.integers(2, 14), st.floats(0, 1), st.integers(0, 99))


@pytest.mark.parametrize("control", CONTROLS)
@given(source=graphs)
def test_each_control_keeps_what_it_promises(control, source):
    graph = from_networkx(source)
    null = control_graph(graph, control, seed=[0])
    drawn = to_networkx(null)
    assert null.node == graph.node
    assert null.content_hash == control_graph(graph, control, seed=[0]).content_hash
    assert (null.edge_index[0] < null.edge_index[1]).all()
    assert drawn.number_of_edges() == (0 if control == "empty" else source.number_of_edges())
    shared = nx.intersection(source, drawn).number_of_edges()
    assert null.attrs["edges_left"] == shared / max(source.number_of_edges(), 1)
    if control != "empty":
        assert sorted(null.weight) == sorted(graph.weight)
    if control == "rewired":
        assert dict(drawn.degree) == dict(source.degree)
    if control == "permuted":
        assert nx.is_isomorphic(drawn, source)


def test_rewiring_mixes_as_well_as_a_long_networkx_run():
    source = nx.barabasi_albert_graph(120, 8, seed=0)
    peers = [nx.double_edge_swap(source.copy(), 10_000, 10**6, seed=seed) for seed in range(4)]
    expected = np.mean([nx.intersection(source, peer).size() / source.size() for peer in peers])
    ours = [control_graph(from_networkx(source), "rewired", seed=[seed]) for seed in range(4)]
    assert np.mean([null.attrs["edges_left"] for null in ours]) == pytest.approx(expected, abs=0.02)
    assert len({null.content_hash for null in ours}) == 4


@given(source=graphs)
def test_statistics_equal_networkx(source):
    statistics = from_networkx(source).statistics()
    degrees = [degree for _, degree in source.degree]
    components = [len(members) for members in nx.connected_components(source)]
    assert statistics["density"] == pytest.approx(nx.density(source))
    assert statistics["degree_sd"] == pytest.approx(np.std(degrees))
    assert statistics["isolated"] == nx.number_of_isolates(source)
    assert statistics["components"] == len(components)
    assert statistics["largest_component_share"] == max(components) / len(source)
