"""Studies with graphridge on all genes, with subnetworks, and without any graph."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.datasets.planted import planted
from omicsgraph import GraphStore
from support import make_tables, omicsbench_command, write_study

pytestmark = pytest.mark.usefixtures("trained")


def test_graphridge_goes_from_a_verdict_to_predict_and_explain(tmp_path):
    cohorts = [{"name": "planted", "graphs": ["true_graph"]}]
    study = {"cohorts": cohorts, "splits": {"repeats": 1}, "models": ["ridge", "graphridge"]}
    results = omicsbench.run(study, tmp_path / "out")
    assert results.verdicts["verdict"].tolist() == ["helps"]
    assert results.recommendations["model"].item() == "graphridge"
    scores = results.leaderboard.set_index(["model", "control"])["auroc"]
    assert scores["graphridge", "empty"] == scores["ridge", "real"]

    cohort = planted()
    patients = pd.DataFrame(cohort.layer.values, cohort.samples, cohort.layer.genes)
    first, again = (omicsbench.predict(results, patients).table for _ in range(2))
    assert (first["predicted"] == np.array(cohort.task.classes)[cohort.labels]).mean() > 0.95
    pd.testing.assert_frame_equal(again, first)
    explained = omicsbench.explain(results)
    assert (explained.genes["importance"] > 0).mean() > 0.9
    first = explained.communities.iloc[0]
    assert [*first[:4]] == ["the whole graph", "coherence", 120, 1]
    assert "The communities behind" in (tmp_path / "out/report.html").read_text()


def test_explain_names_the_community_that_has_the_effect(tmp_path):
    data, samples = make_tables(patients=240, genes=120, effect=0)
    data.iloc[::2, 40:60] += 0.4
    ends = np.array(nx.planted_partition_graph(6, 20, 0.4, 0.002, seed=0).edges)
    pd.DataFrame(data.columns.to_numpy()[ends]).to_csv(
        tmp_path / "ppi.csv", index=False, header=False
    )
    sets = (f"set {n}\t\t" + "\t".join(data.columns[20 * n : 20 * n + 20]) for n in range(6))
    (tmp_path / "sets.gmt").write_text("\n".join(sets))
    keys = {"graphs": [{"kind": "edges", "path": "ppi.csv"}], "gene_sets": ["sets.gmt"]}
    study = write_study(tmp_path, (data, samples), models=["graphridge"], **keys)
    omicsbench.run(study, tmp_path / "out")
    assert "(set 2)" in omicsbench_command("explain", tmp_path / "out").stdout
    (written,) = tmp_path.glob("out/explanations/*/communities.csv")
    first = pd.read_csv(written).iloc[0]
    assert (first["term"], first["selected"], first["gene_set"]) == ("means", 1, "set 2")
    assert sorted(first["members"].split(", ")) == [*data.columns[40:60]]


def test_each_control_selects_subnetworks_of_its_own_graph(tmp_path):
    data, samples = make_tables(patients=60, genes=200)
    ends = np.array(nx.random_regular_graph(4, 200, seed=0).edges)
    pd.DataFrame(data.columns.to_numpy()[ends]).to_csv(
        tmp_path / "ppi.csv", index=False, header=False
    )
    keys = {"graphs": [{"kind": "edges", "path": "ppi.csv"}], "models": ["resgcn", "mlp"]}
    nodes = {"select": "subnetwork", "count": 20}
    results = omicsbench.run(
        write_study(tmp_path, (data, samples), nodes=nodes, **keys), tmp_path / "out"
    )
    genes = results.genes.query("split == 0").groupby(["graph", "control"])["gene"].agg(frozenset)
    assert genes["edges", "empty"] == genes["none", "real"]
    assert len({genes["edges", control] for control in ("real", "rewired", "empty")}) == 3
    assert results.graphs.query("control != 'empty'")["edges"].min() >= 18  # two trees of ten
    (verdict,) = results.verdicts.itertuples()
    assert (verdict.genes, verdict.selector) == (20, "subnetwork")
    assert verdict.edge_share == pytest.approx(verdict.edges / 400)

    found = omicsbench.predict(results, data, model="resgcn").table["predicted"]
    assert (found.to_numpy() == samples["status"]).mean() > 0.9
    explained = omicsbench.explain(results, model="resgcn").genes
    assert set(explained["gene"][:3]) <= set(data.columns[:6])


def test_a_graph_from_the_data_links_only_the_most_variable_training_genes(tmp_path):
    data, samples = make_tables(patients=60, genes=30, effect=0)
    data *= np.random.default_rng(0).uniform(1, 2, 30)
    models = {"graphridge": {"nodes": {"count": "all", "linked": 10}}}
    keys = {"models": models, "graphs": [{"kind": "density", "density": 1}], "controls": []}
    results = omicsbench.run(write_study(tmp_path, (data, samples), **keys), tmp_path / "out")
    store = GraphStore(tmp_path / "out/store.zarr")
    for split, name in results.graphs[["split", "stored_as"]].to_numpy():
        training = results.splits.query(f"split == {split} and part == 'train'")["sample"]
        graph = store.graph(name)
        linked = {gene for gene, degree in zip(graph.node, graph.degrees(), strict=True) if degree}
        assert (len(graph.node), linked) == (30, set(data.loc[training].std().nlargest(10).index))


def test_without_graphs_the_default_study_has_no_graph_model(tmp_path):
    data, samples = make_tables()
    data.join(samples["status"]).to_csv(tmp_path / "data.csv")
    options = ["--data", tmp_path / "data.csv", "--label", "status", "--no-graphs"]
    assert omicsbench_command("plan", *options, "--save", tmp_path / "study.yaml").exit_code == 0
    study = (tmp_path / "study.yaml").read_text().replace("repeats: 10", "repeats: 1")
    (tmp_path / "study.yaml").write_text(study)
    results = omicsbench.run(tmp_path / "study.yaml", tmp_path / "out")
    assert set(results.plan["model"]) == {"ridge", "forest", "blend", "mlp", "elastic_net"}
    assert (len(results.graphs), results.answers["question"].tolist()) == (0, ["signal"])

    refused = omicsbench_command("plan", *options, "--network", tmp_path / "data.csv")
    assert (refused.exit_code, "--no-graphs" in refused.output) == (2, True)


def test_a_flag_has_an_opposite_unless_it_is_one():
    assert "--no-overlap" in omicsbench_command("store", "graph", "--help").output
    assert "--no-no-graphs" not in omicsbench_command("run", "--help").output
