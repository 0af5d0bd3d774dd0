"""The analyses of one study, each against a plain computation from its stored predictions."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn import metrics
from sklearn.calibration import calibration_curve

import omicsbench
from made_up import by_the_docs
from omicsbench.core.tasks import Classification
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.stats.arms import choose, rank_configurations
from support import make_tables, run_here, shared_data, write_study

SPLITS = 4
RANKING = ["validation_auroc", "validation_log_loss"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyses")
    study = write_study(
        folder,
        make_tables(patients=80, genes=30, effect=0.8),
        splits={"folds": SPLITS, "repeats": 1},
        nodes={"select": ["anova", "random"], "count": [4, 8, 24]},
        models={
            "mlp": {"hidden": 4, "max_epochs": 2},
            "elastic_net": {"C": [0.01, 1], "l1_ratio": 0},
        },
        seeds=[0, 1],
    )
    with run_here():
        omicsbench.run(study, folder / "out")
    return omicsbench.load_results(folder / "out")


def placements(results, configurations):
    """By label and patient: the share of its pairs in the right order, averaged over seeds."""
    trials = results.trials.merge(configurations[["split", "model", "nodes", "settings"]])
    rows = held_out_rows(results, trials)
    for _, own in rows.groupby("trial_id"):
        is_case, scores = (own["label"] == "case").to_numpy(), np.stack(own["probabilities"])[:, 0]
        in_order = (1 + np.sign(scores[is_case, None] - scores[~is_case])) / 2
        rows.loc[own.index[is_case], "placement"] = in_order.mean(axis=1)
        rows.loc[own.index[~is_case], "placement"] = in_order.mean(axis=0)
    return rows.groupby(["label", "sample", "split"])["placement"].mean()


def cells(results):
    """A row per model, selection and patient."""
    best = configurations(results).drop_duplicates(["split", "model", "nodes"])
    by_cell = best.groupby(["model", "select", "count"])
    found = {cell: placements(results, own) for cell, own in by_cell}
    return pd.concat(found, names=by_cell.keys).reset_index()


def configurations(results):
    """Best first within each split."""
    keys = ["split", "model", "nodes", "settings"]
    means = results.trials.groupby(keys)[[*RANKING, "test_auroc"]].mean().round(9).reset_index()
    means = means.join(pd.DataFrame(map(json.loads, means["nodes"])))
    return means.sort_values(RANKING, ascending=[False, True], kind="stable")


def held_out_rows(results, trials):
    rows = results.predictions.merge(trials[["trial_id", "seed"]])
    return rows[rows["part"] == "test"]


def test_effects_are_a_regression_per_patient(results):
    formula = "placement ~ C(model, Sum) + C(select, Sum) + C(count, Sum)"
    patients = cells(results).groupby(["label", "sample", "split"])
    fits = patients.apply(lambda own: smf.ols(formula, own).fit().params, include_groups=False)
    effects = results.analyses["effects"].set_index("level")
    for level, term in {
        "anova": "C(select, Sum)[S.anova]",
        "8 genes": "C(count, Sum)[S.8]",
    }.items():
        ours = effects.loc[level, ["effect_low", "effect_high"]].tolist()
        assert ours == pytest.approx(by_the_docs(fits[term], 3).interval(0.95), abs=1e-6)
    assert effects.groupby("factor")["effect"].sum().abs().max() < 1e-9
    assert effects.loc["anova", "effect"] > 0.03


def test_the_trend_is_on_training_patients_per_gene(results):
    patients = cells(results).query("model == 'mlp'").groupby(["label", "sample", "split"])
    slopes = patients[["count", "placement"]].apply(
        lambda own: np.polyfit(48 / own["count"], own["placement"], 1)[0]
    )
    row = results.analyses["trends"].set_index("model").loc["mlp"]
    assert [row["slope_low"], row["slope_high"]] == pytest.approx(
        by_the_docs(slopes, 3).interval(0.95), abs=1e-6
    )
    assert (row["from"], row["to"]) == (2, 12)


def test_ensembles_average_the_top_configurations_within_each_seed(results):
    top = configurations(results).query("model == 'mlp'").groupby("split").head(3)
    rows = held_out_rows(
        results, results.trials.merge(top[["split", "model", "nodes", "settings"]])
    )
    means = rows.groupby(["seed", "split", "label", "sample"])["probabilities"].sum().reset_index()
    means["p_case"] = np.stack(means["probabilities"])[:, 0]
    scores = means.groupby(["seed", "split"])[["label", "p_case"]].apply(
        lambda own: metrics.roc_auc_score(own["label"] == "case", own["p_case"])
    )
    ours = results.analyses["ensembles"].set_index(["model", "top"])
    assert ours.loc[("mlp", 3), "auroc"] == pytest.approx(scores.mean())
    assert ours.loc[("mlp", 3), "seed_sd"] == pytest.approx(scores.groupby("seed").mean().std())
    board = results.leaderboard.set_index("model")["auroc"]
    assert ours.xs(1, level="top")["auroc"][board.index].tolist() == pytest.approx(board.tolist())


def test_ranks_and_drops_follow_each_splits_own_order(results):
    ordered = configurations(results)
    ranks = ordered.groupby(ordered.groupby("split").cumcount())["test_auroc"].mean()
    assert results.analyses["ranks"]["auroc"].tolist() == pytest.approx(ranks.tolist())
    best = ordered.query("model == 'mlp'").drop_duplicates("split")
    drop = by_the_docs(best["validation_auroc"].mean() - placements(results, best), 2)
    assert results.analyses["drops"].set_index("model").loc["mlp", "drop_high"] == pytest.approx(
        drop.ppf(0.975), abs=1e-6
    )


def test_pairs_of_models_are_compared_patient_by_patient(results):
    best = configurations(results).drop_duplicates(["split", "model"]).groupby("model")
    (row,) = results.analyses["comparisons"].itertuples()
    first, second = (placements(results, best.get_group(m)) for m in (row.model, row.other_model))
    difference = by_the_docs(first - second, 3)
    assert (row.difference, row.p_holm) == pytest.approx(
        (difference.mean(), 2 * difference.cdf(0)), abs=1e-6
    )


def test_calibration_and_confusions_equal_scikit_learn(results):
    best = configurations(results).query("model == 'elastic_net'").drop_duplicates("split")
    rows = held_out_rows(
        results, results.trials.merge(best[["split", "model", "nodes", "settings"]])
    )
    probabilities = np.stack(rows["probabilities"]).astype(float)
    right, confidence = calibration_curve(
        rows["label"] == rows["predicted"], probabilities.max(axis=1), n_bins=10, strategy="uniform"
    )
    own = {
        name: table.query("model == 'elastic_net'")
        for name, table in results.analyses.items()
        if "model" in table
    }
    np.testing.assert_allclose(
        own["calibration"][["accuracy", "confidence"]].T, [right, confidence]
    )
    shares = metrics.confusion_matrix(rows["label"], rows["predicted"], normalize="true")
    np.testing.assert_allclose(own["confusion"]["share"], shares.ravel())
    brier = 2 * metrics.brier_score_loss(rows["label"] == "control", probabilities[:, 1])
    assert results.leaderboard.set_index("model").loc["elastic_net", "brier"] == pytest.approx(
        brier, abs=1e-6
    )


def test_stability_stands_beside_that_of_permuted_labels(results):
    rows = results.stability.set_index("nodes")
    anova, random = (
        rows.loc[json.dumps({"select": one, "count": 8})] for one in ("anova", "random")
    )
    picks = results.genes[results.genes["nodes"] == anova.name].groupby("split")["gene"].agg(set)
    shared = [len(a & b) / 8 for i, a in picks.items() for j, b in picks.items() if i < j]
    assert anova["recurrence"] == pytest.approx(np.mean(shared))
    assert anova["recurrence"] > anova["null_recurrence"] > random["recurrence"]
    assert random["recurrence"] == pytest.approx(random["null_recurrence"])


def test_selection_by_validation_reproduces_the_papers_table():
    rows = pd.read_csv(shared_data("../published/ogbench_results.csv"))
    settings = rows[["readout", "node_sample_ratio", "method"]].astype(str).agg(" ".join, axis=1)
    trials = rows.assign(
        split=0, nodes="", settings=settings, graph=rows["adjacency_method"], control="real"
    )
    trials = trials.assign(
        status="ok", validation_f1_macro=rows["val_f1_macro"], validation_log_loss=0
    )
    task = Classification(()).decided_by("f1_macro")
    for cohort, own in trials.groupby("dataset"):
        chosen = choose(rank_configurations(own, task), ["model"]).set_index("model")
        # Where validation scores tie, either row is right.
        tied = own[own["val_f1_macro"] == own["model"].map(chosen["val_f1_macro"])]
        scores, paper = (
            tied.groupby("model")["test_f1_macro"].agg(list),
            OGBENCH_COHORTS[cohort].published,
        )
        for model, figure in {
            "MLP": paper.graph_free[0],
            "ElasticNet": paper.graph_free[1],
            "SVM": paper.graph_free[2],
        }.items():
            assert np.isclose(scores.pop(model), figure, atol=0.00051).any()
        for end, figure in zip((min, max), paper.gnn_range, strict=True):
            assert end(scores.map(min)) - 0.00051 <= figure <= end(scores.map(max)) + 0.00051
