"""What users stored must open in every later release. The fixtures are never regenerated."""

import shutil

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.analysis import redo_report
from omicsgraph import GraphStore
from support import TESTS

RESULTS_V1 = TESTS / "fixtures/results-v1"


def test_result_folder_version_1_opens_whole():
    results = omicsbench.load_results(RESULTS_V1)
    sizes = {"plan": 18, "splits": 480, "genes": 80, "graphs": 12, "trials": 16, "curves": 36}
    sizes |= {"predictions": 2016, "leaderboard": 8, "verdicts": 2, "recommendations": 1}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    assert results.manifest["cohorts"]["planted"]["classes"] == ["coupled", "independent"]
    assert results.failed["error"].str.contains("diverged").tolist() == [True, True]
    assert results.leaderboard["f1_macro"][0] == pytest.approx(0.5907954)
    assert results.predictions["probabilities"][0] == pytest.approx([0.439349, 0.560651])


def test_version_1_records_give_the_same_results_again(tmp_path):
    stored = omicsbench.load_results(RESULTS_V1)
    redo_report(shutil.copytree(RESULTS_V1, tmp_path / "copy"))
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
