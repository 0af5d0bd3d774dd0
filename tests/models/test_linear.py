"""The linear models and the forest, against R, statsmodels, scikit-learn and plain refitting."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import RepeatedKFold
from sklearn.preprocessing import scale

from model_support import fit_model, patients, training_data
from omicsbench.core.features import CLINICAL, Features
from omicsbench.core.likelihoods import Cox
from omicsbench.core.tasks import Survival
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled
from omicsbench.models.linear import ridge
from omicsbench.models.training.losses import PartialLikelihood
from omicsbench.models.trees.ensemble import tree_arrays, tree_contributions, tree_scores
from support import TESTS, shared_data

R = {
    key: np.array(one)
    for key, one in json.loads((TESTS / "oracles/survival.json").read_text()).items()
}
COHORT = Labelled(R["x"], np.c_[R["time"], R["event"]].astype(float))


def with_clinical(genes, terms):
    layers = ("data",) * genes + (CLINICAL,) * terms
    return Features([*map(str, range(genes + terms))], layers, ("",) * terms)


def numbers(count=60, genes=100, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(count, genes)) + rng.normal(size=(count, 1))
    return Labelled(x, 5 + x[:, :5].sum(axis=1) + 3 * rng.normal(size=count))


def test_cox_coefficients_and_survival_equal_r():
    fitted = fit_model("clinical", COHORT, None, features=with_clinical(0, 4))
    np.testing.assert_allclose(fitted.state["coef_"][0], R["coefficients"], atol=5e-4)
    scores = COHORT.values @ R["coefficients"][:, None]
    found = Survival(tuple(R["times"])).predictions(Cox(COHORT.labels).link(scores), scores)
    np.testing.assert_allclose(found[:, 1:], R["survival"], atol=1e-6)
    shrunk = fit_model("elastic_net", COHORT, None, C=0.1, l1_ratio=0)
    np.testing.assert_allclose(shrunk.state["coef_"][0], R["ridge_coefficients"], atol=1e-4)


def test_the_partial_likelihood_equals_r_in_numpy_and_in_torch():
    scores, labels = COHORT.values @ R["coefficients"][:, None], torch.tensor(COHORT.labels)
    assert Cox(COHORT.labels).at(scores).loss == pytest.approx(-R["log_likelihood"])
    per_event = PartialLikelihood(labels)(torch.tensor(scores), labels)
    assert per_event.item() * R["event"].sum() == pytest.approx(-R["log_likelihood"])


def test_a_cox_lasso_meets_the_optimality_conditions():
    fitted = fit_model("elastic_net", COHORT, None, C=0.1, l1_ratio=1)
    w, peer = fitted.state["coef_"][0], sm.PHReg(R["time"], R["x"], R["event"], ties="efron")
    np.testing.assert_allclose(peer.score(w)[w != 0], 10 * np.sign(w[w != 0]), atol=0.01)
    assert 0 < (np.abs(peer.score(w)[w == 0]) <= 10).sum() == (w == 0).sum()


@pytest.mark.parametrize(("C", "l1_ratio"), [(0.03, 0), (0.1, 0.5), (1, 1), (1e-5, 0.1)])
def test_the_elastic_net_equals_scikit_learn(C, l1_ratio):
    values, labels = patients(70, 0, effect=0.7)
    peer = LogisticRegression(C=C, l1_ratio=l1_ratio, class_weight="balanced", solver="saga")
    peer.set_params(tol=1e-8, max_iter=10**5, random_state=0).fit(values.astype(float), labels)
    ours = fit_model("elastic_net", Labelled(values, labels), None, C=C, l1_ratio=l1_ratio)
    expected = peer.predict_proba(values) if C > 1e-5 else np.full((70, 3), 1 / 3)
    np.testing.assert_allclose(ours.predict(values), expected, atol=1e-3)

    x, y = numbers(genes=20)
    peer = ElasticNet(1 / C / len(y), l1_ratio=l1_ratio, tol=1e-10) if l1_ratio else Ridge(1 / C)
    expected = y.std() * peer.fit(x, y / y.std()).predict(x)
    ours = fit_model("elastic_net", Labelled(x, y), None, C=C, l1_ratio=l1_ratio)
    np.testing.assert_allclose(ours.predict(x)[:, 0], expected, atol=0.01)


def test_a_fit_is_the_same_whatever_else_its_path_holds():
    model, data = MODELS["elastic_net"], training_data(patients(40, 0, effect=1))
    grid = model.grid(C=[0.3, 0.01, 1, 0.05]).configurations()
    for settings, fitted in zip(grid, model.fit(data, grid), strict=True):
        np.testing.assert_array_equal(
            fitted.state["coef_"], model.fit_one(data, settings).state["coef_"]
        )


@pytest.mark.parametrize("genes", [10, 100])
def test_the_ridge_equals_ridgecv(genes):
    (x, y), new = numbers(genes=genes), numbers(genes=genes, seed=1).values
    peer = RidgeCV(ridge.PENALTIES * x.var(axis=0).sum()).fit(x, y)
    ours = fit_model("ridge", Labelled(x, y), None).predict(new)[:, 0]
    np.testing.assert_allclose(ours, peer.predict(new), atol=1e-4)


def test_the_ridges_risks_keep_their_scale_from_split_to_split_of_a_real_cohort():
    folder = shared_data("suite/dlbcl_chop")
    values = scale(pd.read_csv(folder / "expression.csv.gz", index_col=0))
    labels = pd.read_csv(folder / "samples.csv", index_col=0).to_numpy()
    spreads = []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=3, random_state=0).split(values):
        fitted = fit_model("ridge", Labelled(values[train], labels[train]), None)
        spreads.append(fitted.predict(values[test])[:, 0].std())
    assert 0.2 < min(spreads) < max(spreads) < 1


def test_the_ridge_leaves_out_whole_groups():
    (x, y), groups = numbers(30), np.random.default_rng(0).integers(12, size=30)
    judged = ridge._judged_rows(training_data(Labelled(x, y), groups=groups), 30)
    expected = sum(
        (
            (Ridge(40).fit(x[groups != one], y[groups != one]).predict(x) - y)[groups == one] ** 2
        ).sum()
        for one in set(groups)
    )
    found = ridge.Spectrum.of(x, x[:, :0]).left_out_error(y[:, None], judged, 40)
    assert found == pytest.approx(expected, 1e-4)


def test_neither_replicates_nor_selected_genes_talk_the_ridge_into_fitting_noise():
    def spread(training, validation=None, **how):
        fitted = MODELS["ridge"].fit_one(training_data(training, validation, **how), {})
        return fitted.predict(training.values).std()

    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(100, 2000)), rng.normal(size=100)
    twice = Labelled(x.repeat(2, axis=0), y.repeat(2))
    assert spread(twice, groups=np.arange(200) // 2) < 0.5 < 0.9 * y.std() < spread(twice)
    x = x[:, np.argsort(-np.abs(y[:70] @ x[:70]))[:50]]
    parts = Labelled(x[:70], y[:70]), Labelled(x[70:], y[70:])
    assert spread(*parts, labels_chose_genes=True) < 0.5 < spread(*parts)


@pytest.mark.parametrize("name", ["ridge", "forest", "blend", "elastic_net"])
def test_no_penalty_shrinks_a_clinical_variable(name):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 301))
    y, strong = 2 * x[:, -1] + rng.normal(size=150), {"C": 0.001} if name == "elastic_net" else {}
    fitted = fit_model(name, Labelled(x, y), None, features=with_clinical(300, 1), **strong)
    patient = np.zeros((2, 301))
    patient[1, -1] = 1
    assert np.ptp(fitted.predict(patient)) == pytest.approx(np.polyfit(x[:, -1], y, 1)[0], 0.03)


def test_a_layer_of_noise_does_not_drown_a_small_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2005))
    y = x[:, -5:].sum(axis=1) + rng.normal(size=300)
    features = Features([*map(str, range(2005))], ("noise",) * 2000 + ("small",) * 5)
    fitted = fit_model("ridge", Labelled(x[:100], y[:100]), None, features=features)
    assert np.corrcoef(fitted.predict(x[100:])[:, 0], y[100:])[0, 1] > 0.88


@pytest.mark.parametrize(("genes", "candidates"), [(6, 1.0), (30, 10), (150, "sqrt")])
def test_a_regression_forest_tries_at_least_ten_genes_at_each_split(genes, candidates):
    (x, y), new = numbers(genes=genes), numbers(genes=genes, seed=1).values
    peer = ExtraTreesRegressor(20, min_samples_leaf=2, max_features=candidates, random_state=0)
    expected = peer.fit(x, (y - y.mean()) / y.std()).predict(new) * y.std() + y.mean()
    found = fit_model("forest", Labelled(x, y), None, trees=20).predict(new)[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_kept_trees_predict_as_scikit_learns_and_their_genes_add_up():
    (x, y), new = numbers(genes=8), numbers(genes=8, seed=1).values
    columns, weights = np.array([1, 2, 5]), np.random.default_rng(0).normal(size=(60, 2))
    peer = ExtraTreesRegressor(10, random_state=0).fit(x[:, columns], np.c_[y, y**2])
    state = tree_arrays([tree.tree_ for tree in peer.estimators_], columns, 1)
    np.testing.assert_allclose(tree_scores(state, new), peer.predict(new[:, columns]))
    parts = tree_contributions(state, new, weights)
    moved = peer.predict(new[:, columns]) - [y.mean(), (y**2).mean()]
    assert parts[columns].sum() == pytest.approx((moved * weights).sum())
    assert np.flatnonzero(parts).tolist() == columns.tolist()
