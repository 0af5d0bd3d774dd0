import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import omicsbench
from omicsbench import InputError
from omicsbench.stats.pathways import neighbour_voting, pathway_scores
from omicsgraph import Graph
from omicsgraph.graphs.controls import rewired
from support import write_study

GENES = [f"g{number:04}" for number in range(120)]
MODULES = pd.DataFrame({"gene": GENES, "gene_set": np.arange(120) // 20})


def graph_of(network):
    return Graph.from_pairs(GENES, *np.array(network.edges).T)


def test_voting_equals_a_plain_loop():
    adjacency = graph_of(nx.gnm_random_graph(120, 500, seed=0)).to_scipy()
    adjacency = adjacency.multiply(np.add.outer(*[np.arange(1.0, 121)] * 2)).tocsr()
    members, dense, expected = np.array([3, 50, 99]), adjacency.toarray(), []
    outside = np.setdiff1d(range(120), members)
    for hidden in members:  # of three members, each fold hides one
        votes = dense[:, np.setdiff1d(members, hidden)].sum(axis=1) / dense.sum(axis=1)
        expected.append(roc_auc_score([1] + [0] * 117, votes[[hidden, *outside]]))
    inside = np.isin(range(120), members)
    voting, degree = neighbour_voting(adjacency, inside[:, None], np.random.default_rng(0))
    assert voting.item() == pytest.approx(np.mean(expected))
    assert degree.item() == pytest.approx(roc_auc_score(inside, dense.sum(axis=1)))


def test_a_graph_of_the_pathways_scores_high_and_its_rewiring_does_not():
    real = graph_of(nx.planted_partition_graph(6, 20, 0.4, 0.01, seed=0))
    scores, null = (
        pathway_scores(g, MODULES, 0) for g in (real, rewired(real, np.random.default_rng(0)))
    )
    source, target = real.edge_index // 20
    assert scores["edges_inside"] == pytest.approx((source == target).mean())
    assert scores["null_edges_inside"] == pytest.approx(19 / 119, abs=0.02)
    assert null["edges_inside"] == pytest.approx(null["null_edges_inside"], abs=0.04)
    assert scores["voting_auroc"] > 0.95
    assert null["voting_auroc"] == pytest.approx(0.5, abs=0.08)


def test_a_study_scores_its_graphs_and_labels_a_circular_one(tmp_path, trained):
    lines = ["\t".join([f"set{n}", "", *GENES[n * 10 : n * 10 + 10]]) for n in (0, 1)]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    keys = {
        "models": {"graphlinear": {"C": 1, "l1_ratio": 0}},
        "nodes": {"count": "all"},
        "gene_sets": "sets.gmt",
    }
    study = write_study(
        tmp_path, graphs=["wgcna", {"kind": "pathways", "path": "sets.gmt"}], **keys
    )
    table = (
        omicsbench.run(study, tmp_path / "out").analyses["pathways"].set_index(["graph", "control"])
    )
    assert table["circular"].tolist() == [False, False, True, False]
    assert table.loc[("pathways", "real"), ["voting_auroc", "edges_inside"]].tolist() == [1, 1]
    (tmp_path / "sets.gmt").write_text("set\t\tTP53\tESR1\n")
    with pytest.raises(InputError, match="names only 0 of the genes"):
        omicsbench.run(write_study(tmp_path, **keys), tmp_path / "out")
