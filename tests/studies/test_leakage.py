import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.runner import worker
from omicsgraph import GraphStore
from outcomes import LABELS, layered_study, layered_tables
from support import make_tables, write_study

pytestmark = pytest.mark.usefixtures("trained")


def test_pure_noise_with_5000_genes_stays_at_chance(tmp_path):
    study = write_study(
        tmp_path,
        make_tables(patients=100, genes=5000, effect=0),
        splits={"folds": 5, "repeats": 2},
        nodes={"select": "anova", "count": 50},
        models=["gcn", "mlp", "elastic_net"],
        training={"max_epochs": 15, "lr": 0.01},
    )
    results = omicsbench.run(study, tmp_path / "out")
    board = results.leaderboard
    # Choosing 50 of these genes with every patient in view would score over 0.9.
    assert len(board) == 5
    assert board["f1_macro"].max() < 0.6
    assert (board["f1_macro_low"] < 0.5).all()
    assert board["auroc"].between(0.35, 0.65).all()
    assert results.verdicts["verdict"].tolist() == ["inconclusive"]
    assert results.recommendations["model"].isna().all()


@pytest.fixture
def run_and_keep_weights(tmp_path, monkeypatch, trained):
    """Runs a study; returns its results and the fitted weights of the first split."""
    fits, outcome = [], worker._outcome

    def spy(fitted, *arguments):
        fits.append(fitted)
        return outcome(fitted, *arguments)

    monkeypatch.setattr(worker, "_outcome", spy)

    def run(name, tables, **keys):
        nodes = {"select": ["anova", "variance", "subnetwork"], "count": 12}
        keys["models"] = {
            "gcn": {"readout": "flatten"},
            "mlp": {},
            "svm": {"C": 1},
            "graphlinear": {"C": 1, "l1_ratio": 0},
            "graphridge": {"nodes": {"count": "all", "linked": 12}},
            "elastic_net": {"C": 1, "l1_ratio": 0.5},
        }
        keys["graphs"] = ["wgcna", {"kind": "knn", "measure": "dcor", "k": 2}]
        study = write_study(tmp_path / name, tables, nodes=nodes, **keys)
        results = omicsbench.run(study, tmp_path / name / "out")
        weights = {trial.id: one.state for trial, one in zip(trained, fits, strict=True)}
        trials = pd.concat([results.trials, results.planted], ignore_index=True)
        return results, [weights[trial] for trial in trials.query("split == 0")["trial_id"]]

    return run


def first_graphs(results):
    store = GraphStore(results.path / "store.zarr")
    return [store.graph(name).content_hash for name in results.graphs.query("split == 0").stored_as]


@pytest.mark.parametrize("splits", [{"folds": 2, "repeats": 1}, {"column": "part"}])
def test_overwriting_test_rows_changes_nothing_that_is_fitted(run_and_keep_weights, splits):
    data, samples = make_tables(genes=60)
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.05)
    before, weights_before = run_and_keep_weights("before", (data, samples), splits=splits)

    test = before.splits.query("split == 0 and part == 'test'")["sample"]
    data.loc[test] = np.random.default_rng(1).normal(50, 30, (len(test), 60))
    if "column" in splits:  # elsewhere the labels steer the stratification
        samples.loc[test, "status"] = samples.loc[test, "status"].to_numpy()[::-1]
    after, weights_after = run_and_keep_weights("after", (data, samples), splits=splits)

    pd.testing.assert_frame_equal(*(r.genes.query("split == 0") for r in (before, after)))
    assert first_graphs(before) == first_graphs(after)
    first = before.trials.query("split == 0")
    assert set(first["model"]) == {"gcn", "mlp", "svm", "elastic_net", "graphlinear", "graphridge"}
    assert not set(first["trial_id"]) & set(after.trials["trial_id"])
    assert len(weights_before) > len(first)  # with those of the positive controls
    np.testing.assert_equal(weights_before, weights_after)


def test_validation_rows_reach_neither_genes_nor_graphs(run_and_keep_weights):
    data, samples = make_tables(genes=60)
    before, _ = run_and_keep_weights("before", (data, samples), splits={"column": "part"})
    data.loc[samples["part"] == "validation"] *= -40
    after, _ = run_and_keep_weights("after", (data, samples), splits={"column": "part"})
    pd.testing.assert_frame_equal(before.genes, after.genes)
    assert first_graphs(before) == first_graphs(after)


EVERY_KIND = {
    "resgcn": {"steps": 5},
    "gcn": {"readout": "flatten", "max_epochs": 2},
    "mlp": {"max_epochs": 2},
    "ridge": {"nodes": {"count": ["all", 4]}},
    "forest": {"trees": 5},
    "blend": {"trees": 5},
    "elastic_net": {"C": 0.1, "l1_ratio": 0.5},
    "graphlinear": {"C": 0.1, "l1_ratio": 0},
}


@pytest.mark.parametrize("task", LABELS)
def test_test_rows_reach_no_fit_in_any_task_layer_or_clinical_variable(task, tmp_path, monkeypatch):
    states, outcome = [], worker._outcome

    def spy(fitted, trial, data):
        states[-1][trial.model_name, str(trial.settings), data.features.genes] = fitted.state
        return outcome(fitted, trial, data)

    monkeypatch.setattr(worker, "_outcome", spy)
    layers, samples = layered_tables(rna=0.5)
    samples["part"] = ["train"] * 50 + ["validation"] * 15 + ["test"] * 25
    other_layers, other_samples = layered_tables(seed=1)
    for name in ("before", "after"):
        states.append({})
        study = layered_study(task, (layers, samples), {"clinical": ["age", "stage"]})
        keys = {"splits": {"column": "part"}, "nodes": {"count": 6}, "controls": []}
        assert omicsbench.run(study | keys | {"models": EVERY_KIND}, tmp_path / name).complete
        layers["rna"][65:], layers["cnv"][65:] = 3 * other_layers["rna"][65:], -layers["cnv"][65:]
        samples.iloc[65:, :-1] = other_samples[65:].assign(age=99.0, stage="IV")
    assert len(states[0]) == 2 * 9 + 2 * 3 + 1
    np.testing.assert_equal(*states)


@pytest.mark.parametrize("task", ["regression", "survival"])
def test_with_shuffled_outcomes_every_model_is_at_chance(task, tmp_path):
    _, samples = layered_tables(100, seed=2)
    data = make_tables(patients=100, genes=2000, effect=0)[0]
    models = EVERY_KIND | {"resgcn": {}, "mlp": {}, "forest": {"trees": 50}, "ridge": {}}
    study = layered_study(task, (data, samples), models=models, nodes={"count": 30}, controls=[])
    results = omicsbench.run(study, tmp_path)
    # Choosing 30 of these genes with every patient in view gives an R² of 0.7, or a C-index of 0.8.
    assert results.leaderboard["score"].max() < (0.05 if task == "regression" else 0.65)
    assert "yes" not in results.answers["answer"].tolist()


def test_an_extreme_outlier_wrecks_no_default_model(tmp_path):
    layers, samples = layered_tables(120)
    data = layers["rna"] - 8
    data.iloc[[3, 50, 100], [4, 7]] = np.array([[17000.5, 0], [0, 600.5], [0, -9000.5]])
    study = layered_study("regression", (data, samples), controls=[])
    assert omicsbench.run(study, tmp_path).leaderboard["r2"].min() > 0.5
