import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch_geometric.data import Data
from torch_geometric.utils import to_dense_adj

from omicsgraph import Graph, InputError
from omicsgraph.graphs.path_lengths import path_statistics
from support import TESTS, edges_of

TABLE = pd.read_csv(TESTS / "oracles/expression.csv", index_col=0).iloc[:, :40]
R = TABLE.corr()


@pytest.fixture
def store(store):
    matrix = store.add_matrix("m", TABLE, tile=14)
    store.add_graph("plain", matrix, kind="density", density=0.2)
    store.add_graph("weighted", matrix, kind="density", density=0.2, weighted=True)
    return store


def test_the_listing(store):
    assert store.ls().drop(columns="edges").to_numpy().tolist() == [
        ["m", "matrix", "", "pearson", 40, True],
        ["plain", "graph", "density", "pearson", 40, True],
        ["weighted", "graph", "density", "pearson", 40, True],
    ]


@pytest.mark.parametrize("gene", ["g01", "g20", "g40"])
def test_neighbours_are_the_strongest_with_their_sign(store, gene):
    expected = R[gene].drop(gene).sort_values(key=abs, ascending=False)
    found = store.neighbors("m", gene, 5)
    assert found["gene"].tolist() == expected.index[:5].tolist()
    np.testing.assert_allclose(found["association"], expected[:5], atol=1e-6)
    joined = store.graph("plain").to_networkx()[gene]
    for name in ("plain", "weighted"):
        ranked = [other for other in expected.index if other in joined]
        assert store.neighbors(name, gene, 99)["gene"].tolist() == ranked


def test_a_replaced_matrix_does_not_rank_an_old_graph(store):
    store.remove("m")
    store.add_matrix("m", TABLE.iloc[:9, ::-1])
    assert list(store.neighbors("plain", "g20")) == ["gene", "weight"]


def test_submatrix_and_subgraph_by_names(store):
    rows, columns = ["g40", "g03", "g15"], ["g29", "g03"]
    np.testing.assert_allclose(store.submatrix("m", rows, columns), R.loc[rows, columns], atol=1e-6)
    whole = store.graph("weighted").to_networkx()
    genes = list(TABLE)[::-2]
    assert nx.utils.graphs_equal(
        store.subgraph("weighted", genes).to_networkx(), whole.subgraph(genes)
    )
    around = store.subgraph("weighted", ["g20"], hops=2).to_networkx()
    assert nx.utils.graphs_equal(around, nx.ego_graph(whole, "g20", 2))


def test_mistakes_are_named(store):
    with pytest.raises(InputError, match="no gene 'G20'; did you mean 'g20'"):
        store.neighbors("m", "G20")
    with pytest.raises(InputError, match="no entry 'plane'; did you mean 'plain'"):
        store.info("plane")
    with pytest.raises(InputError, match="must be weighted"):
        store.thresholds("plain")
    store.add_graph("m", TABLE)
    with pytest.raises(InputError, match="say matrices/m or graphs/m"):
        store.info("m")
    assert store.info("graphs/m")["recipe"]["kind"] == "wgcna"


@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        ("m", {}, R.abs()),
        ("m", {"network": "signed_hybrid", "power": 2}, R.clip(lower=0) ** 2),
        ("weighted", {}, R.abs()),
    ],
)
def test_statistics_across_thresholds_equal_networkx(store, name, options, values):
    for row in store.thresholds(name, [0.45, 0.6, 0.99], **options).itertuples():
        graph = nx.from_numpy_array((values.to_numpy() > row.threshold) & ~np.eye(40, dtype=bool))
        sizes = [len(members) for members in nx.connected_components(graph)]
        assert (row.edges, row.components) == (graph.size(), len(sizes))
        assert row.largest_component_share == max(sizes) / 40
        assert row.degree_sd == pytest.approx(np.std([degree for _, degree in graph.degree]))


@given(nodes=st.integers(1, 140), degree=st.floats(0, 8), seed=st.integers(0, 99))
def test_path_statistics_equal_networkx(nodes, degree, seed):
    peer = nx.gnp_random_graph(nodes, degree / nodes, seed)
    source, target = np.array(peer.edges, int).reshape(-1, 2).T
    largest = peer.subgraph(max(nx.connected_components(peer), key=len)).copy()
    assert path_statistics(Graph.from_pairs([*map(str, peer)], source, target)) == pytest.approx(
        {
            "clustering": nx.average_clustering(peer),
            "mean_path_length": nx.average_shortest_path_length(largest),
            "diameter": nx.diameter(largest),
        }
    )


def test_every_export_opens_with_the_same_graph(store, tmp_path):
    names = ["007", 'a<b>&"c,', "=1+1", "lonely"]
    graph = Graph.from_pairs(names, np.array([0, 1]), np.array([1, 2]), np.array([0.5, 2]))
    store.write_graph("odd", graph, recipe={}, input_hash="")
    for extension in ("csv", "tsv", "graphml", "npz", "pt"):
        store.export("odd", tmp_path / f"g.{extension}")
    dense = np.zeros((4, 4))
    dense[[0, 1, 1, 2], [1, 0, 2, 1]] = [0.5, 0.5, 2, 2]

    for extension, separator in (("csv", ","), ("tsv", "\t")):
        table = pd.read_csv(tmp_path / f"g.{extension}", sep=separator, dtype={"source": str})
        assert list(table) == ["source", "target", "weight"]
        assert table.to_numpy().tolist() == [["007", names[1], 0.5], [names[1], "'=1+1", 2]]
    np.testing.assert_array_equal(
        nx.to_numpy_array(nx.read_graphml(tmp_path / "g.graphml"), names), dense
    )
    np.testing.assert_array_equal(sparse.load_npz(tmp_path / "g.npz").toarray(), dense)
    with np.load(tmp_path / "g.npz") as arrays:
        assert arrays["node"].tolist() == names
    data = Data(**torch.load(tmp_path / "g.pt", weights_only=True))
    assert (data.node, data.validate()) == (names, True)
    loaded = to_dense_adj(data.edge_index, edge_attr=data.edge_weight, max_num_nodes=data.num_nodes)
    np.testing.assert_array_equal(loaded[0], dense)


def test_an_exported_table_reads_back_and_is_not_replaced_unasked(store, tmp_path):
    store.export("weighted", tmp_path / "g.tsv")
    with pytest.raises(InputError, match="exists"):
        store.export("plain", tmp_path / "g.tsv")
    again = store.add_graph("again", TABLE, kind="edges", path=tmp_path / "g.tsv")
    assert edges_of(again) == edges_of(store.graph("weighted"))


def test_an_overlap_graph_ranks_by_overlap_with_or_without_weights(store):
    for name, weighted in (("with", True), ("without", False)):
        store.add_graph(name, store.matrix("m"), overlap=True, density=0.5, weighted=weighted)
    ranked = store.neighbors("with", "g20", 99).drop(columns="weight")
    pd.testing.assert_frame_equal(
        ranked, store.neighbors("without", "g20", 99)[["gene", "overlap"]]
    )
