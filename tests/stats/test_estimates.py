import json
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from made_up import TASK, MadeUp, by_the_docs, probabilities, single_split
from omicsbench.core.estimate import Estimate, holm
from omicsbench.core.metrics import Brier, Metric
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from support import TESTS


@given(classes=st.integers(2, 4), seed=st.integers(0, 999))
def test_metrics_equal_scikit_learn(classes, seed):
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(classes), rng.integers(classes, size=9)])
    counts = rng.integers(1, 4, (len(labels), classes))  # few values, so ties are common
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    called = probabilities.argmax(axis=1)
    macro = {"average": "macro", "zero_division": 0}
    stacked = np.array([probabilities[::-1], probabilities])
    ours = {metric.name: metric.score_each(labels, stacked) for metric in TASK.metrics}
    assert {name: both[1] for name, both in ours.items()} == pytest.approx(
        {
            "f1_macro": metrics.f1_score(labels, called, **macro),
            "f1_weighted": metrics.f1_score(labels, called, average="weighted"),
            "accuracy": metrics.accuracy_score(labels, called),
            "precision_macro": metrics.precision_score(labels, called, **macro),
            "recall_macro": metrics.recall_score(labels, called, **macro),
            "auroc": metrics.roc_auc_score(np.eye(classes)[labels], probabilities),
            "log_loss": metrics.log_loss(labels, probabilities),
        }
    )


def test_a_single_split_has_delongs_errors_as_in_proc():
    oracle = json.loads((TESTS / "oracles/delong.json").read_text())
    design = single_split(np.array(oracle["label"]))
    first, second = (
        design.scores_of({0: [probabilities(np.array(oracle[name]))]})
        for name in ("first", "second")
    )
    ours = [design.estimate(scores) for scores in (first, second, first - second)]
    assert [one.value for one in ours] == pytest.approx(oracle["values"])
    assert [one.standard_error for one in ours] == pytest.approx(oracle["errors"])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("metric", [*TASK.metrics, Brier()], ids=lambda one: one.name)
def test_every_metric_has_the_error_of_scipys_bootstrap(metric, classes):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2][:classes], [200, 100, 60][:classes])
    predictions = softmax(np.eye(classes)[labels] + rng.normal(size=(len(labels), classes)), axis=1)

    def score(*members):
        rows = np.concatenate(members).astype(int)
        return metric.score(labels[rows], predictions[rows])

    by_class = [np.flatnonzero(labels == label) for label in range(classes)]
    peer = stats.bootstrap(by_class, score, n_resamples=500, method="percentile", rng=rng)
    design = single_split(labels, metric=metric)
    ours = design.estimate(design.scores_of({0: [predictions]}))
    assert ours.value == pytest.approx(score(*by_class))
    assert ours.standard_error == pytest.approx(max(peer.standard_error, design.least_error), 0.1)


def test_the_jackknife_of_an_added_metric_agrees_with_delong():
    class Plain(Metric):
        def score(self, labels, predictions):
            return metrics.roc_auc_score(labels, predictions[:, 1])

    study = MadeUp(120, folds=2, repeats=1)
    arms = study.add(study.logits(1)).arms()
    (arm,) = arms.by_key.values()
    ours = arms.design.estimate(arms.design.scores(arm.chosen, Plain()))
    assert ours.interval == pytest.approx(arms.design.estimate(arm.scores).interval, abs=0.01)


@pytest.mark.parametrize("failed", [[], ["t0", "t7"]])
def test_cross_validation_doubles_the_variance_of_the_patients_mean_placements(failed):
    study, placements = MadeUp(labels=np.repeat([0, 1], [70, 30])), {}
    study.add(study.logits(1), unsteady=0.3)
    study.predictions |= {trial: study.predictions[trial][:, ::-1] for trial in failed}
    for split, predicted in enumerate(study.predictions.values()):
        test, scores = study.tests[split], predicted[:, 1]
        is_case = study.labels[test] == 1
        in_order = scores[is_case, None] > scores[~is_case]
        placements[1, split] = pd.Series(in_order.mean(axis=1), test[is_case])
        placements[0, split] = pd.Series(in_order.mean(axis=0), test[~is_case])
    expected = by_the_docs(pd.concat(placements, names=["label", "split", "sample"]), 2)
    arms = study.arms()
    assert arms.score(*arms.by_key).interval == pytest.approx(
        (expected.mean(), *expected.interval(0.95))
    )


def test_many_patients_do_not_hide_that_some_fits_failed():
    study = MadeUp(5000)
    study.add(study.logits(2))
    for trial in ("t0", "t7", "t9"):
        study.predictions[trial] = study.rng.permutation(study.predictions[trial])
    by_split = [
        metrics.roc_auc_score(study.labels[test], predicted[:, 1])
        for test, predicted in zip(study.tests, study.predictions.values(), strict=True)
    ]
    arms = study.arms()
    expected = stats.ttest_1samp(by_split, 0).confidence_interval()
    assert arms.score(*arms.by_key).interval[1:] == pytest.approx(tuple(expected), abs=0.005)


def test_an_estimate_follows_students_t():
    ours, t = Estimate(0.05, 0.02, 12), stats.t(12, 0.05, 0.02)
    assert (*ours.interval[1:], ours.p) == pytest.approx((*t.interval(0.95), 2 * t.cdf(0)))
    assert ours.upper_bound == pytest.approx(t.ppf(0.95))
    assert [ours.is_equivalent(t.ppf(0.95) + step) for step in (-1e-9, 1e-9)] == [False, True]
    assert ours.smallest_detectable == pytest.approx(t.ppf(0.975) + t.ppf(0.8) - 0.1)


def test_repeated_samples_of_a_patient_do_not_narrow_the_interval():
    study, patients = MadeUp(40), np.arange(40).repeat(5)
    predicted = probabilities(study.logits(1))
    alone, grouped = single_split(study.labels), single_split(study.labels[patients], patients)
    ours = grouped.estimate(grouped.scores_of({0: [predicted[patients]]}))
    assert ours.interval == pytest.approx(
        alone.estimate(alone.scores_of({0: [predicted]})).interval
    )


def test_six_cases_that_are_all_ranked_first_leave_room_for_missing_some():
    study = MadeUp(labels=np.repeat([0, 1], [114, 6]))
    arms = study.add(study.logits(20)).arms()
    score = arms.score(*arms.by_key).interval
    assert score.value == 1
    assert 0.6 < score.low < 0.8


def test_one_small_class_of_ten_leaves_room_only_for_its_own_share_of_the_score():
    labels = np.repeat(np.arange(10), [5] + [20] * 9)
    design, right = single_split(labels), np.eye(10)[labels]
    perfect = design.estimate(design.scores_of({0: [right]}))
    assert perfect.standard_error == pytest.approx((1 - 0.025 ** (1 / 5)) / 10 / 1.96, rel=1e-3)
    right[labels == 0] = 0.1
    right[:, 0] = 0
    assert 0.9 < perfect.interval.low < design.scores_of({0: [right]})[0]


def test_patients_with_a_sample_of_every_class_each_sway_the_whole_score():
    labels, patients = np.tile(np.arange(8), 20), np.arange(20).repeat(8)
    design = single_split(labels, patients)
    perfect = design.estimate(design.scores_of({0: [np.eye(8)[labels]]}))
    assert perfect.standard_error == pytest.approx((1 - 0.025 ** (1 / 20)) / 2 / 1.96, rel=1e-3)


def test_too_few_patients_give_no_interval():
    labels = np.arange(18) % 2
    design = single_split(labels)
    estimate = design.estimate(design.scores_of({0: [np.eye(2)[labels]]}))
    assert (estimate.interval.low, estimate.p) == (-np.inf, 1)


def test_a_site_weighs_as_much_as_it_has_patients():
    labels, sites = np.arange(100) % 2, {0: np.arange(4), 1: np.arange(4, 100)}
    parts = {site: HeldOutPart(labels[rows], rows) for site, rows in sites.items()}
    design = Design(TASK.metric, HeldOut(parts, {}), [0, 1], by_size=True)
    all_wrong, all_right = np.eye(2)[1 - labels[:4]], np.eye(2)[labels[4:]]
    assert design.scores_of({0: [all_wrong], 1: [all_right]})[0] == pytest.approx(0.96)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holms_correction_equals_statsmodels(p_values):
    with mock.patch("gc.collect"):  # which it calls each time, for a third of a second
        np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])
