"""What users stored must open in every later release. The fixtures are never regenerated."""

import shutil

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.analysis import redo_report
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import ResultFolder
from omicsgraph import GraphStore
from support import TESTS, make_tables

RESULTS_V1 = TESTS / "fixtures/results-v1"
RESULTS_V2 = TESTS / "fixtures/results-v2"  # without its page, which is large and derived


def test_result_folder_version_1_opens_whole():
    results = omicsbench.load_results(RESULTS_V1)
    sizes = {"plan": 18, "splits": 480, "genes": 80, "graphs": 12, "trials": 16, "curves": 36}
    sizes |= {"predictions": 2016, "leaderboard": 8, "verdicts": 2, "recommendations": 1}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    assert results.manifest["cohorts"]["planted"]["classes"] == ["coupled", "independent"]
    assert results.failed["error"].str.contains("diverged").tolist() == [True, True]
    assert results.leaderboard["f1_macro"][0] == pytest.approx(0.5907954)
    assert results.predictions["probabilities"][0] == pytest.approx([0.439349, 0.560651])


def test_result_folder_version_2_opens_whole():
    results = omicsbench.load_results(RESULTS_V2)
    sizes = {"plan": 24, "splits": 120, "genes": 30, "graphs": 6, "stability": 2, "thresholds": 9}
    sizes |= {"gene_sets": 18, "trials": 24, "curves": 48, "predictions": 464, "leaderboard": 6}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    assert (len(results.analyses), sum(map(len, results.analyses.values()))) == (13, 109)
    (explanation,) = read_explanations(ResultFolder(RESULTS_V2), results)
    assert set(explanation.genes["gene"][:3]) <= {f"g000{number}" for number in range(6)}


@pytest.mark.parametrize(
    ("model", "p_case"),
    [
        ("gcn", [0.9881, 0.01129, 0.98838, 0.01197]),
        ("svm", [0.9153, 0.26467, 0.7877, 0.3446]),
        ("graphlinear", [0.99532, 0.05466, 0.96656, 0.16646]),
        ("elastic_net", [0.99532, 0.05466, 0.96656, 0.16646]),
    ],
)
def test_kept_models_of_version_1_predict_without_the_study_files(tmp_path, model, p_case):
    copy = shutil.copytree(RESULTS_V2, tmp_path / "copy")
    found = omicsbench.predict(copy, make_tables(patients=44, genes=12)[0][40:], model=model)
    assert found.table["p_case"].tolist() == pytest.approx(p_case, abs=1e-4)


@pytest.mark.parametrize("fixture", [RESULTS_V1, RESULTS_V2])
def test_stored_records_give_the_same_results_again(tmp_path, fixture):
    stored = omicsbench.load_results(fixture)
    redo_report(shutil.copytree(fixture, tmp_path / "copy"))
    redone = omicsbench.load_results(tmp_path / "copy")
    for table in ("trials", "predictions", "curves", "leaderboard"):
        expected = getattr(stored, table)
        pd.testing.assert_frame_equal(getattr(redone, table)[expected.columns], expected)


def test_graph_store_version_1_opens_whole():
    store = GraphStore(RESULTS_V1 / "store.zarr")
    listed = pd.read_parquet(RESULTS_V1 / "graphs.parquet").set_index("stored_as")["edges"]
    assert {name: store.graph(name).edge_count for name in store.graphs()} == listed.to_dict()
    assert len(store.matrices()) == 2
    graph = store.graph("wgcna-5b404ae5b0d56705bd083193")
    matrix = store.matrix(f"pearson-{graph.attrs['input_hash']}")
    assert (graph.attrs["power"], graph.node) == (10, matrix.genes)
    np.testing.assert_allclose(
        graph.weight, matrix.values[...][tuple(graph.edge_index)] ** 10, rtol=1e-5
    )
