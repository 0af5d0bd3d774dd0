"""The metrics of survival and regression."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from made_up import several_splits, single_split
from omicsbench.core.hazards import kaplan_meier
from omicsbench.core.metrics import Pooled
from omicsbench.core.tasks import Regression, Survival
from support import TESTS

R = {
    key: np.array(one)
    for key, one in json.loads((TESTS / "oracles/survival.json").read_text()).items()
}
LABELS, PREDICTIONS = np.c_[R["time"], R["event"]].astype(float), np.c_[R["risk"], R["survival"]]
SURVIVAL = Survival(tuple(R["times"]))


@pytest.mark.parametrize(
    ("name", "key"), [("c_index", "harrell"), ("uno_c", "uno"), ("integrated_brier",) * 2]
)
def test_survival_scores_equal_r_and_scikit_survival(name, key, monkeypatch):
    monkeypatch.setattr("omicsbench.core.survival_metrics._PAIRS_AT_ONCE", 1000)
    metric = SURVIVAL.metric_named(name)
    stacked = np.array([PREDICTIONS[::-1], PREDICTIONS])
    assert metric.score_each(LABELS, stacked)[1] == pytest.approx(R[key])
    assert single_split(LABELS, metric=metric).scores_of({0: [PREDICTIONS]})[0] == pytest.approx(
        R[key]
    )


def test_the_brier_score_of_times_in_whole_years_is_that_without_censoring():
    rng = np.random.default_rng(0)
    deaths = np.ceil(rng.exponential(4, 200_000))
    ends = np.ceil(rng.exponential(5, len(deaths)))
    labels = np.c_[np.minimum(deaths, ends), deaths <= ends]
    survival = np.exp(-3 / 4)
    predictions = np.tile([0, survival], (len(labels), 1))
    found = Survival((3,)).metric_named("integrated_brier").score(labels, predictions)
    assert found == pytest.approx(survival * (1 - survival), abs=0.002)


def test_harrells_error_is_that_of_r():
    design = single_split(LABELS, metric=SURVIVAL.metric)
    scores = design.scores_of({0: [PREDICTIONS]})
    np.testing.assert_allclose(design.influence(scores), R["influence"], atol=1e-9)
    # R leaves out the factor n / (n - 1) of the variance.
    expected = R["harrell_error"].item() * np.sqrt(80 / 79)
    assert design.estimate(scores).standard_error == pytest.approx(expected)


def test_kaplan_meier_equals_r():
    np.testing.assert_allclose(kaplan_meier(LABELS).at(R["times"]), R["kaplan_meier"])


def test_the_events_limit_what_a_score_can_show():
    labels = np.c_[np.arange(200.0), np.arange(200) < 6]
    design = single_split(labels, metric=SURVIVAL.metric)
    found = design.estimate(design.scores_of({0: [-labels[:, :1]]})).interval
    assert (found.value, round(found.low, 2)) == (1, 0.7)


def regression(unit=1.0):
    rng = np.random.default_rng(0)
    labels = rng.gamma(4, size=400).round(1)
    return unit * labels, unit * (labels / 2 + rng.normal(2, 1, 400)).round(1)[:, None]


def test_regression_scores_equal_scikit_learn_and_scipy():
    labels, predictions = regression()
    assert {
        one.name: one.score(labels, predictions) for one in Regression().metrics
    } == pytest.approx(
        {
            "r2": metrics.r2_score(labels, predictions),
            "mae": metrics.mean_absolute_error(labels, predictions),
            "mse": metrics.mean_squared_error(labels, predictions),
            "spearman": stats.spearmanr(labels, predictions).statistic,
        }
    )


@pytest.mark.parametrize("unit", [1, 1e-4])
@pytest.mark.parametrize("metric", Regression().metrics, ids=lambda one: one.name)
def test_regression_errors_are_those_of_scipys_bootstrap(metric, unit):
    labels, predictions = regression(unit)

    def score(rows):
        return metric.score(labels[rows.astype(int)], predictions[rows.astype(int)])

    peer = stats.bootstrap([np.arange(400)], score, n_resamples=500, method="percentile", rng=0)
    design = single_split(labels, metric=metric)
    _, low, high = design.score_columns(design.scores_of({0: [predictions]})).values()
    assert (high - low) / 2 / 1.966 == pytest.approx(peer.standard_error, 0.1)


def test_the_concordance_of_numbers_is_somers_d():
    labels, predictions = regression()
    pooled = Pooled(labels, predictions, np.zeros(400, int), np.ones(1))
    expected = (1 + stats.somersd(labels, predictions[:, 0]).statistic) / 2
    assert Regression.concordance.with_influence(pooled)[0] == pytest.approx([expected])


@pytest.mark.parametrize(("end", "scale"), [(60, 60), (60, 700), (1096, 1000)])
def test_the_brier_score_counts_those_who_are_alive_when_follow_up_ends(end, scale):
    deaths = np.random.default_rng(0).exponential(scale, 200)
    labels = np.c_[np.minimum(deaths, end), deaths < end]
    task = Survival.of(labels)
    all_die = np.zeros((200, len(task.outputs)))
    alive = (deaths[:, None] > np.minimum(task.times, end)).mean(axis=0)
    expected = np.trapezoid(alive, task.times) / np.ptp(task.times) if len(alive) > 1 else alive[0]
    assert task.metric_named("integrated_brier").score(labels, all_die) == pytest.approx(expected)


def test_unos_c_leaves_out_a_test_part_whose_events_are_all_past_its_times():
    labels, tests = np.c_[np.arange(40.0), np.ones(40)], np.arange(40).reshape(2, 20)
    design = several_splits(labels, tests, Survival((5, 15)).metric_named("uno_c"))
    perfect = {split: [-labels[rows, :1]] for split, rows in enumerate(tests)}
    assert (design.scores_of(perfect)[0], design.rarest) == (1, 20)


def test_a_site_of_two_alike_patients_does_not_swamp_r2():
    labels, predictions = regression()
    labels[1] = labels[0] + 0.001
    sites = np.split(np.arange(400), [2, 200])
    design = several_splits(labels, sites, Regression().metric, by_size=True)
    found = design.estimate(design.scores_of({n: [predictions[s]] for n, s in enumerate(sites)}))
    spread = sum(len(site) * labels[site].var() for site in sites)
    assert found.value == pytest.approx(1 - ((predictions[:, 0] - labels) ** 2).sum() / spread)
    whole = single_split(labels, metric=Regression().metric)
    error = whole.estimate(whole.scores_of({0: [predictions]})).standard_error
    assert found.standard_error == pytest.approx(np.sqrt(2) * error, 0.05)


@pytest.mark.parametrize(("event", "parts"), [(0, 1), (1, 2)])
def test_the_brier_score_leaves_out_a_site_that_was_followed_too_briefly(event, parts):
    labels, tests = np.c_[np.arange(40.0), np.ones(40)], np.arange(40).reshape(2, 20)
    labels[19, 1] = event
    design = several_splits(labels, tests, Survival((30,)).metric_named("integrated_brier"))
    all_live = {split: [np.ones((20, 2))] for split in (0, 1)}
    assert design.scores_of(all_live)[0] == pytest.approx(np.mean([11 / 20, 1][:parts]))
