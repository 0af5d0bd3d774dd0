"""What users stored must open in every later release. The fixtures are never regenerated."""

import shutil
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import yaml

import omicsbench
from omicsbench.apply import kept as kept_models
from omicsbench.apply.choice import choose_model
from omicsbench.apply.model_file import read_model
from omicsbench.apply.new_patients import read_new_patients
from omicsbench.apply.other_platform import best_for_transfer
from omicsbench.core.reasons import Reason
from omicsbench.datasets.planted import planted
from omicsbench.io.keys import Layout
from omicsbench.results.data_files import forget_outdated
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import ResultFolder
from omicsbench.results.records import Records
from omicsbench.runner.reporting import redo_report
from omicsgraph import GraphStore
from outcomes import layered_tables
from planted_modules import planted_modules
from support import TESTS, make_tables

RESULTS_V1 = TESTS / "fixtures/results-v1"
RESULTS_V2 = TESTS / "fixtures/results-v2"  # without its page, which is large and derived
RESULTS_V3 = TESTS / "fixtures/results-v3"  # two cohorts with sites, and a calibrated kept model
# Survival with layers and clinical variables, a regression, their kept models and an explanation.
RESULTS_V4 = TESTS / "fixtures/results-v4"
# Counts with confounders, times, and levels near 1e8. Each has a kept model of version 4.
RESULTS_V5 = TESTS / "fixtures/results-v5"
# Survival and classes, with every built-in question and one that was registered from outside.
RESULTS_V6 = TESTS / "fixtures/results-v6"
# Positive controls, selected subnetworks, two kept graph models and an explanation of version 3.
RESULTS_V7 = TESTS / "fixtures/results-v7"
# Clinical values, subsets, a fixed list, a kept model of version 5 and an explanation of version 4.
RESULTS_V8 = TESTS / "fixtures/results-v8"
# Written by 0.2.0: a trial of every built-in model, and each kept with every step of preparation.
EVERY_MODEL = TESTS / "fixtures/every-model"
KEPT_V2 = TESTS / "fixtures/kept-v2"  # a model, and the data files of one of RESULTS_V2's trials


def as_calibrated_when_kept():
    """`predict` replaces the calibration of versions 2 and 3. This shows that all else is read."""
    return mock.patch.object(
        kept_models, "read_model", lambda path: replace(read_model(path), is_miscalibrated=False)
    )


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


def test_result_folder_version_3_opens_whole(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V3, tmp_path / "copy"))
    sizes = {"plan": 12, "splits": 160, "batches": 80, "trials": 12, "predictions": 288}
    sizes |= {"curves": 32, "leaderboard": 6, "verdicts": 2, "answers": 4, "pooled": 2}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    redo_report(copy)
    assert "goes with 'site'" in omicsbench.load_results(copy).answers["sentence"][0]
    new = make_tables(patients=44, genes=12, effect=1)[0][40:]
    with as_calibrated_when_kept():
        found = omicsbench.predict(copy, new, cohort="a", model="elastic_net").table
    assert found["p_case"].tolist() == pytest.approx([0.99875, 0.03826, 0.93832, 0.50096], abs=1e-4)


def test_result_folder_version_4_opens_whole_with_an_explanation_of_version_2(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V4, tmp_path / "copy"))
    sizes = {"plan": 34, "genes": 225, "dropped": 8, "trials": 34, "predictions": 680}
    sizes |= {"leaderboard": 17, "answers": 7}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    (explanation,) = read_explanations(ResultFolder(copy), results)
    assert explanation.genes.set_index("gene")["symbol"]["rna:g00"] == "rna:G00"
    assert set(explanation.gene_sets["gene_set"]) == {"first", "second"}
    redone = redo_report(copy)
    pd.testing.assert_frame_equal(redone.predictions, results.predictions, check_dtype=False)
    assert redone.leaderboard["score"].tolist() == pytest.approx(
        results.leaderboard["score"].tolist()
    )


def test_result_folder_version_5_opens_whole(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V5, tmp_path / "copy"))
    sizes = {"plan": 6, "splits": 280, "batches": 180, "trials": 6, "predictions": 140}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    kinds = results.batches.groupby("column")["kind"].first().to_dict()
    assert kinds == {"sequencing depth": "depth", "site": "batch", "ward": "other"}
    assert results.typed_manifest.cohorts["counts"].positive_class() == "well"
    redone = redo_report(copy)
    pd.testing.assert_frame_equal(redone.predictions, results.predictions)
    assert redone.answers["answer"].tolist() == ["yes", "yes", "inconclusive"]


def test_result_folder_version_6_opens_whole(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V6, tmp_path / "copy"))
    sizes = {"plan": 48, "trials": 48, "answers": 9, "verdicts": 2, "pooled": 14}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    facts = results.typed_manifest.cohorts["times"]
    assert (facts.classes, facts.event_values) == ([], ["1"])
    assert facts.sizes == {"events": 40, "censored": 20}
    asked = {contrast.question for contrast in facts.contrasts}
    assert asked == {"signal", "clinical", "layer", "graph", "verdict", "selection"}
    assert "Do the selected genes beat random ones?" in results._repr_html_()
    redone = redo_report(copy)
    for table in ("answers", "verdicts", "recommendations"):
        expected = getattr(results, table)["reason_code"].tolist()
        if table == "answers":
            assert results.answers["question"][4] == "graph"
            expected[4] = "no_positive_control"  # which a no now needs
        if table == "recommendations":
            expected[0] = "simplest"  # since a classical model no longer has to beat `clinical`
        assert getattr(redone, table)["reason_code"].tolist() == expected


def test_result_folder_version_7_opens_whole_with_an_explanation_of_version_3(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V7, tmp_path / "copy"))
    sizes = {"plan": 21, "planted": 24, "trials": 21, "genes": 1380, "graphs": 18}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    assert results.positive_controls["found"].tolist() == ["yes", "no", "yes", "no"]
    assert results.verdicts["edge_share"].tolist() == pytest.approx([1, 0.020667], abs=1e-6)
    (explanation,) = read_explanations(ResultFolder(copy), results)
    assert explanation.communities["community"].tolist() == ["around g0053, g0003, g0039"]
    redo_report(copy)
    redone = omicsbench.load_results(copy)
    for table in ("positive_controls", "verdicts"):
        pd.testing.assert_frame_equal(getattr(redone, table), getattr(results, table))


def test_result_folder_version_8_opens_whole_with_an_explanation_of_version_4(tmp_path):
    results = omicsbench.load_results(copy := shutil.copytree(RESULTS_V8, tmp_path / "copy"))
    sizes = {"plan": 21, "clinical": 270, "answers": 2, "leaderboard": 7}
    assert {table: len(getattr(results, table)) for table in sizes} == sizes
    (explanation,) = read_explanations(ResultFolder(copy), results)
    assert explanation.clinical["variable"].unique().tolist() == ["psa", "age", "stage"]
    redo_report(copy)
    redone = omicsbench.load_results(copy)
    assert redone.answers["p"].tolist() == pytest.approx(results.answers["p"].tolist(), rel=0.01)
    for table in ("subsets", "adjusted", "cut_points"):
        pd.testing.assert_frame_equal(redone.analyses[table], results.analyses[table], atol=1e-4)


def test_a_kept_model_of_version_5_opens_with_its_clinical_terms(tmp_path):
    copy = shutil.copytree(RESULTS_V8, tmp_path / "copy")
    found = omicsbench.predict(copy, copy / "new.csv", model="ridge + clinical")
    assert found.table["risk"].tolist() == pytest.approx([0.2465, 2.3427, 2.9782, 0.6439], abs=1e-4)
    shapes = omicsbench.formula(copy, model="ridge + clinical")["transform"].dropna()
    assert set(shapes) == {"none", "number", "log2", "ramp", "indicator"}


def test_a_kept_clinical_model_of_version_3_has_a_formula(tmp_path):
    copy = shutil.copytree(RESULTS_V4, tmp_path / "copy")
    table = omicsbench.formula(copy, cohort="times", model="clinical").dropna(subset="scale")
    assert table["transform"].tolist() == ["number", *["indicator"] * 3]


@pytest.mark.parametrize(
    ("model", "p_case"),
    [
        ("graphridge", [0.923717, 0.006375, 0.907061, 0.038202]),
        ("resgcn", [0.502682, 0.496206, 0.505964, 0.500877]),
    ],
)
def test_kept_models_open_with_a_subnetwork_and_with_coherence(tmp_path, model, p_case):
    copy = shutil.copytree(RESULTS_V7, tmp_path / "copy")
    found = omicsbench.predict(copy, copy / "new.csv", model=model)
    assert found.table["p_case"].tolist() == pytest.approx(p_case, abs=1e-5)


@pytest.mark.parametrize("fixture", [RESULTS_V1, RESULTS_V2, RESULTS_V3, RESULTS_V4, RESULTS_V5])
def test_an_earlier_folders_reasons_have_codes_that_fit_their_verdicts(fixture):
    results = omicsbench.load_results(fixture)
    for verdicts in (results.verdicts, results.pooled.dropna(subset="verdict")):
        assert [Reason(code).verdict for code in verdicts["reason_code"]] == [*verdicts["verdict"]]
    answers = results.answers
    assert [Reason(code).answer for code in answers["reason_code"]] == [*answers["answer"]]
    assert results.recommendations["reason_code"].isin([*Reason]).all()


@pytest.mark.parametrize("fixture", [RESULTS_V4, RESULTS_V5])
def test_the_codes_from_an_earlier_folders_words_are_those_from_its_predictions(tmp_path, fixture):
    stored = omicsbench.load_results(fixture)
    redone = redo_report(shutil.copytree(fixture, tmp_path / "copy"))
    for table in ("answers", "verdicts", "recommendations"):
        expected = getattr(redone, table)["reason_code"].tolist()
        assert getattr(stored, table)["reason_code"].tolist() == expected
    facts = stored.typed_manifest.cohorts["times"]
    assert (facts.classes, [*facts.sizes], facts.event_values) == (
        [],
        ["events", "censored"],
        ["1"],
    )


def test_kept_models_of_version_4_open(tmp_path):
    copy = shutil.copytree(RESULTS_V5, tmp_path / "copy")
    found = omicsbench.predict(copy, copy / "new_counts.csv", cohort="counts", model="ridge")
    expected = [0.906787, 0.000756, 0.001009, 0.048684]
    assert found.table["p_ill"].tolist() == pytest.approx(expected, abs=1e-5)
    assert "calibrated anew" not in " ".join(found.notes)
    new = layered_tables(44)[0]["rna"][40:]
    risks = omicsbench.predict(copy, new, cohort="times", model="ridge").table["risk"]
    assert risks.tolist() == pytest.approx([0.3544, -0.6993, 0.5087, 1.2653], abs=1e-4)
    levels = omicsbench.predict(copy, new, cohort="levels", model="ridge").table["predicted"]
    assert (levels - 1e8).tolist() == pytest.approx([115.723, 94.348, 111.973, 130.325], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "risks", "survival"),
    [
        ("resgcn + clinical", [0.1205, 0.4238, -0.3099, 0.1148], 0.5014),
        ("ridge + clinical", [0.1639, 0.3997, 0.0535, 0.5591], 0.4931),
        ("forest", [-0.0332, -0.2905, 0.9515, -0.0448], 0.5516),
        ("blend + clinical", [0.0471, 0.4546, -0.2759, 0.3218], 0.5283),
        ("clinical", [-0.1135, 0.473, -0.1794, -0.1539], 0.5813),
    ],
)
def test_kept_survival_models_of_version_3_open(tmp_path, model, risks, survival):
    copy, (layers, samples) = (
        shutil.copytree(RESULTS_V4, tmp_path / "copy"),
        layered_tables(44, age=0.5),
    )
    new = {name: table[40:] for name, table in layers.items()}
    keys = {"samples": samples, "cohort": "times", "model": model, "times": [12]}
    with as_calibrated_when_kept():
        kept = omicsbench.predict(copy, new, **keys).table
    assert kept["risk"].tolist() == pytest.approx(risks, abs=1e-4)
    assert kept["survival_12"][0] == pytest.approx(survival, abs=1e-4)

    files = {path: path.read_bytes() for path in copy.glob("models/*")}
    anew = omicsbench.predict(copy, new, **keys)
    assert "calibrated anew" in " ".join(anew.notes)
    assert np.corrcoef(anew.table["risk"], risks)[0, 1] == pytest.approx(1)
    assert anew.table["risk"].std() != pytest.approx(kept["risk"].std(), rel=0.05)
    assert {path: path.read_bytes() for path in copy.glob("models/*")} == files


def test_a_kept_regression_of_version_3_opens(tmp_path):
    copy, new = shutil.copytree(RESULTS_V4, tmp_path / "copy"), layered_tables(44)[0]["rna"][40:]
    found = omicsbench.predict(copy, new, cohort="levels", model="ridge").table["predicted"]
    assert found.tolist() == pytest.approx([115.723, 94.348, 111.973, 130.325], abs=1e-3)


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


def test_a_kept_model_of_version_2_opens():
    final, new = read_model(KEPT_V2 / "model.npz"), make_tables(44, genes=12)[0][40:] + range(12)
    read = read_new_patients({"data": Layout(data=new)}, final, rarest=0.5, shifted=False)
    assert final.model.restore(final.fit)(read.z)[:, 0] == pytest.approx(
        [0.9938, 0.0351, 0.9716, 0.0901], abs=1e-4
    )
    (layer,) = final.layers.values()
    assert layer.ranges.weights @ layer.preparation.z_score_of_zero == pytest.approx(-1)


def test_the_data_files_of_a_trial_are_read_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = shutil.copytree(RESULTS_V2 / "records", tmp_path / "records")
    shutil.copy(next(KEPT_V2.glob("*.reads.json")), records)
    for content, left in (("1\n", 24), ("2\n", 23)):
        (tmp_path / "weights.csv").write_text(content)
        forget_outdated(records)
        assert len(Records(records).finished_ids()) == left


@pytest.fixture
def every_model(tmp_path):
    """A result folder whose study's files are gone, so that only a kept model can answer."""
    return shutil.copytree(EVERY_MODEL / "results", tmp_path / "results")


@pytest.mark.parametrize(
    ("model", "p_case"),
    [
        ("gcn", [0.59435, 0.57894, 0.59469, 0.58609]),
        ("gin", [0.63074, 0.62773, 0.63088, 0.63045]),
        ("sage", [0.46302, 0.42121, 0.46152, 0.43222]),
        ("cheb", [0.5166, 0.47857, 0.49187, 0.48745]),
        ("gatv2", [0.65653, 0.65361, 0.65573, 0.65486]),
        ("sagn", [0.49156, 0.49497, 0.4948, 0.49225]),
        ("gps", [0.5812, 0.57105, 0.58165, 0.57374]),
        ("mlagnn", [0.61919, 0.61718, 0.61842, 0.6165]),
        ("mlp", [0.43031, 0.52478, 0.52275, 0.47547]),
        ("svm", [0.88057, 0.38545, 0.65897, 0.55654]),
        ("elastic_net", [0.9846, 0.30425, 0.92848, 0.60965]),
        ("graphlinear", [0.83532, 0.38081, 0.7503, 0.52462]),
    ],
)
def test_every_kept_model_opens_with_every_step_of_preparation(every_model, model, p_case):
    new = EVERY_MODEL / "new_counts.csv"
    found = omicsbench.predict(every_model, new, cohort="counts", model=model)
    assert found.table["p_case"].tolist() == pytest.approx(p_case, abs=2e-5)


def test_a_kept_graphlinear_uses_its_graph_block(every_model):
    (kept,) = every_model.glob("models/planted-graphlinear-*.npz")
    with np.load(kept) as arrays:
        assert "weights/pooled_scaling" in arrays
    cohort = planted()
    patients = pd.DataFrame(cohort.layer.values, cohort.samples, cohort.layer.genes)[:6]
    found = omicsbench.predict(every_model, patients, cohort="planted", model="graphlinear")
    expected = [0.00002, 1, 0.00076, 0.9976, 0, 0.99994]
    assert found.table["p_coupled"].tolist() == pytest.approx(expected, abs=2e-5)


def test_a_kept_graphridge_opens_with_its_terms():
    final, cohort = read_model(TESTS / "fixtures/kept-graphridge.npz"), planted()
    patients = pd.DataFrame(cohort.layer.values, cohort.samples, cohort.layer.genes)[:4]
    read = read_new_patients({"data": Layout(data=patients)}, final, rarest=0.5, shifted=False)
    assert final.fit.state["term_blocks"].tolist() == ["coherence"]
    assert final.model.restore(final.fit)(read.z)[:, 0] == pytest.approx(
        [8e-06, 0.999991, 9.3e-05, 0.999867], abs=1e-5
    )


def test_only_changed_models_are_trained_again_in_an_earlier_release_s_folder(every_model, trained):
    """On the simulated cohort, whose values are the same on every machine."""
    study = yaml.safe_load((EVERY_MODEL / "study.yaml").read_text())
    study |= {"cohorts": study["cohorts"][:1], "metric": "f1_macro"}
    study["training"] |= {"batch_size": 16, "min_epochs": 50, "patience": 50}
    study["models"]["own"]["class"] = f"{EVERY_MODEL}/own.py:Linear"
    results = omicsbench.run(study, every_model, device="cpu")
    assert len(results.trials) == 26
    changed = {"elastic_net", "graphlinear", "own", "sagn", "svm"}
    assert {trial.model_name for trial in trained} == changed


@pytest.mark.parametrize("fixture", [RESULTS_V1, RESULTS_V2, RESULTS_V3])
def test_stored_records_give_the_same_results_again(tmp_path, fixture):
    stored = omicsbench.load_results(fixture)
    redo_report(shutil.copytree(fixture, tmp_path / "copy"))
    redone = omicsbench.load_results(tmp_path / "copy")
    for table in ("trials", "predictions", "curves", "leaderboard"):
        # Intervals are now by patient, and the scores of calibration are means over the splits.
        expected = getattr(stored, table).filter(regex="^(?!brier|calibration|.*_low$|.*_high$)")
        found = getattr(redone, table)[expected.columns]
        # A blank column's type depends on the pandas that wrote it.
        pd.testing.assert_frame_equal(*(one.dropna(axis=1, how="all") for one in (found, expected)))
    assert set(redone.verdicts["metric"]) == {"auroc" if fixture == RESULTS_V3 else "f1_macro"}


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


def test_modules_of_version_1_open_whole():
    modules = GraphStore(TESTS / "fixtures/modules-v1.zarr").modules("m")
    genes, truth, factors = planted_modules((14, 10), 6, 40)
    assert modules.to_pandas()["module"][:24].tolist() == truth[:24].tolist()
    assert (np.corrcoef(modules.eigengenes(genes).T, factors.T).diagonal(2) > 0.95).all()
    assert (modules.arrays["linkage"].shape, len(modules.hubs(3))) == ((29, 4), 6)
    assert modules.subgraph("blue", top=5).edge_count == 10


def test_a_store_of_version_1_takes_modules_and_keeps_its_files(tmp_path):
    copy = shutil.copytree(RESULTS_V1 / "store.zarr", tmp_path / "store.zarr")
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    assert len(GraphStore(copy).add_modules("m", planted_modules()[0]).colours) == 3
    assert all(path.read_bytes() == content for path, content in before.items())


@pytest.mark.parametrize("fixture", [RESULTS_V1, RESULTS_V2, RESULTS_V3])
def test_an_earlier_folder_shows_in_a_notebook_or_asks_for_a_report(tmp_path, fixture):
    results = omicsbench.load_results(copy := shutil.copytree(fixture, tmp_path / "copy"))
    if fixture != RESULTS_V3:
        assert "omicsbench report" in results._repr_html_()
        with pytest.raises(omicsbench.InputError, match="omicsbench report"):
            results.figures  # noqa: B018
        redo_report(copy)
        results = omicsbench.load_results(copy)
    assert "omicsbench report" not in results._repr_html_()
    assert any(name.endswith("-degrees") for name in results.figures)


def test_a_folder_of_version_2_has_a_score_to_choose_a_model_for_another_platform():
    results = omicsbench.load_results(RESULTS_V2)
    choice = choose_model(results, None, "svm", None)
    assert best_for_transfer(results, choice) is choice
    assert results.leaderboard["score"].equals(results.leaderboard["f1_macro"])
