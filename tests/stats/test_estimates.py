import baycomp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from omicsbench.core.metrics import METRICS, MacroF1
from omicsbench.stats import held_out
from omicsbench.stats.bootstrap import Bootstrap
from omicsbench.stats.design import Repeated, corrected_estimate


@given(classes=st.integers(2, 4), seed=st.integers(0, 999))
def test_metrics_equal_scikit_learn(classes, seed):
    rng = np.random.default_rng(seed)
    labels = np.concatenate([np.arange(classes), rng.integers(classes, size=9)])
    counts = rng.integers(1, 4, (len(labels), classes))  # few values, so ties are common
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    called = probabilities.argmax(axis=1)
    macro = {"average": "macro", "zero_division": 0}
    stacked = np.array([probabilities[::-1], probabilities])
    ours = {name: metric.score_each(labels, stacked) for name, metric in METRICS.items()}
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


@pytest.mark.parametrize("name", METRICS)
def test_a_resample_scores_as_its_units_repeated_would(name):
    rng, labels, units = np.random.default_rng(0), np.arange(24) % 3, np.arange(24) // 3
    probabilities, times = rng.dirichlet([1, 1, 1], 24), rng.integers(0, 4, (5, 8)).astype(float)
    drawn = [np.arange(24).repeat(row[units].astype(int)) for row in times]
    expected = [METRICS[name].score(labels[rows], probabilities[rows]) for rows in drawn]
    found = METRICS[name].score_resamples(labels, probabilities, units, times)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("folds", "repeats"), [(5, 3), (10, 1), (3, 5)])
def test_the_corrected_test_equals_baycomp(folds, repeats):
    first, second = np.random.default_rng(0).normal(0.8, 0.05, (2, folds * repeats))
    ours = corrected_estimate(second - first, test_to_train=1 / (folds - 1))
    posterior = baycomp.CorrelatedTTest(first, second, runs=repeats)
    t = stats.t(posterior.df, posterior.mean, np.sqrt(posterior.var))
    assert ours.p == pytest.approx(2 * min(posterior.probs()))
    assert ours.interval[1:] == pytest.approx(t.interval(0.95))
    farthest = np.abs(t.interval(0.9)).max()
    assert [ours.is_equivalent(farthest + step) for step in (-1e-9, 1e-9)] == [False, True]
    assert ours.smallest_detectable == pytest.approx(t.ppf(0.975) + t.ppf(0.8) - 2 * posterior.mean)


@pytest.mark.parametrize(("value", "p"), [(0.0, 1.0), (1e-17, 1.0), (0.3, 0.25)])
def test_zero_variance_falls_back_on_the_sign_test(value, p):
    estimate = corrected_estimate(np.full(3, value), test_to_train=0.25)
    assert (*estimate.interval[1:], estimate.p) == pytest.approx((value, value, p))


def test_splits_that_agree_leave_a_score_no_surer_than_its_patients_allow():
    design, bound = (
        Repeated(MacroF1(), range(15), 1 / 4, None, 40),
        stats.binomtest(40, 40).proportion_ci().low,
    )
    for scores in (np.ones(15), np.r_[np.ones(14), 0.9]):
        assert design.score_interval(scores).low == pytest.approx(bound)
    assert design.score_interval(np.full(15, 0.8)).high == pytest.approx(1.8 - bound)
    spread = np.linspace(0.6, 0.9, 15)
    assert design.score_interval(spread) == design.estimate(spread).interval


def test_one_finished_split_gives_no_interval():
    estimate = corrected_estimate(np.array([np.nan, 0.7, np.nan]), test_to_train=0.5)
    assert estimate.value == 0.7
    assert np.isnan([estimate.interval.low, estimate.p]).all()


def bootstrap_of(labels, groups=None, **calls):
    part = held_out.HeldOutPart(labels, np.arange(len(labels)) if groups is None else groups)
    bootstrap = Bootstrap(MacroF1(), held_out.HeldOut({0: part}, {}))
    return bootstrap, *(bootstrap.scores_of({0: [np.eye(2)[one]]}) for one in calls.values())


def test_repeated_samples_of_a_patient_do_not_narrow_the_bootstrap():
    labels, patients = np.arange(40) % 2, np.arange(40).repeat(5)
    calls = labels ^ (np.arange(40) < 10)
    (alone, once), (grouped, repeated) = (
        bootstrap_of(labels, a=calls),
        bootstrap_of(labels[patients], patients, a=calls[patients]),
    )
    ours, expected = grouped.estimate(repeated), alone.estimate(once)
    assert ours.resampled == pytest.approx(expected.resampled)
    assert ours.interval == pytest.approx(expected.interval)
    assert ours.p == pytest.approx(expected.p)
    assert ours.smallest_detectable == pytest.approx(expected.smallest_detectable)


def test_a_perfect_score_on_one_split_gets_the_exact_binomial_bound():
    labels = np.arange(30) % 2
    bootstrap, scores = bootstrap_of(labels, a=labels)
    assert bootstrap.estimate(scores).interval.low == pytest.approx(
        stats.binomtest(30, 30).proportion_ci().low
    )
    assert not bootstrap.estimate(scores - scores).is_equivalent(0.1)


def test_the_paired_bootstrap_equals_scipy():
    rng = np.random.default_rng(0)
    labels = (np.arange(90) < 30).astype(int)
    calls = {name: labels ^ (rng.random(90) < errors) for name, errors in (("a", 0.1), ("b", 0.3))}
    bootstrap, first, second = bootstrap_of(labels, **calls)
    ours = bootstrap.estimate(first - second)

    def difference(*members):
        rows = np.concatenate(members).astype(int)
        a, b = (MacroF1().score(labels[rows], np.eye(2)[c[rows]]) for c in calls.values())
        return a - b

    by_class = [np.flatnonzero(labels == label) for label in (0, 1)]
    peer = stats.bootstrap(by_class, difference, n_resamples=1500, method="percentile", rng=rng)
    assert ours.value == pytest.approx(difference(*by_class))
    assert ours.interval[1:] == pytest.approx(tuple(peer.confidence_interval), abs=0.015)
    assert ours.p == pytest.approx(2 * (peer.bootstrap_distribution <= 0).mean(), abs=0.01)
