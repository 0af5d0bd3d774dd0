import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from made_up import MadeUp, declared, plates
from omicsbench.core.arms import ArmKey
from omicsbench.core.estimate import Estimate
from omicsbench.core.reasons import Reason
from omicsbench.stats.advice import what_would_settle
from omicsbench.stats.arms import Arms
from omicsbench.stats.judge import Evidence
from omicsbench.stats.verdicts import judge_verdicts, sparse_graphs, unused_graphs

REAL, EMPTY = ArmKey("gcn", "ppi", "real"), ArmKey("gcn", "ppi", "empty")


def verdicts(study, edges=100, optional=(), **keys):
    facts = {"genes": 100, "edges": edges, "edges_left": 0.1, "edge_share": 0.25}
    graphs = pd.DataFrame(facts, index=["g"])
    arms = study.arms()
    unused, sparse = unused_graphs(arms, optional), sparse_graphs(arms, graphs)
    evidence = Evidence(arms, 0.02, unused=unused, sparse=sparse, **keys)
    baseline = arms.best(key for key in arms.by_key if key.graph == "none")
    return judge_verdicts(declared("verdict", arms), evidence, graphs, baseline)


def answer(study, **keys):
    (verdict,) = verdicts(study, **keys)
    return verdict.answer


def gcn(study, graph="ppi", own=0.05, **separations):
    for control, separation in separations.items():
        study.add(study.logits(separation, own), "gcn", graph, control)
    return study


@pytest.mark.parametrize(
    ("patients", "arms", "verdict", "reason"),
    [
        (200, {"real": 2, "empty": 1, "rewired": 1}, "helps", "ahead"),
        (200, {"real": 2, "empty": 1}, "helps", "ahead"),
        (200, {"real": 2, "empty": 1, "rewired": 2}, "inconclusive", "shuffle_not_beaten"),
        (200, {"real": 2, "empty": 1, "rewired": 3}, "inconclusive", "shuffle_not_beaten"),
        (200, {"real": 1, "empty": 2, "rewired": 1}, "hurts", "behind"),
        (600, {"real": 1, "empty": 1}, "no_difference", "equivalent"),
        (200, {"real": 1, "empty": 1.05}, "no_gain", "under_margin"),
        (200, {"real": 1.5, "empty": 1.5, "own": 1}, "inconclusive", "within_noise"),
        (200, {"real": 2, "rewired": 1}, "inconclusive", "no_control"),
        (200, {"real": 0, "empty": -1}, "inconclusive", "at_chance"),
    ],
)
def test_each_rule(patients, arms, verdict, reason):
    found = answer(gcn(MadeUp(patients), **arms))
    assert (found.reason.verdict, found.reason) == (verdict, reason)
    assert set(found.over_controls) == arms.keys() - {"real", "own"}


def test_no_graph_helps_where_the_signal_is_a_batchs():
    reason = answer(gcn(MadeUp(200), real=2, empty=1), is_confounded=True).reason
    assert (reason.verdict, reason) == ("inconclusive", Reason.SIGNAL_CONFOUNDED)


@pytest.mark.parametrize(
    ("of_batch", "of_class", "expected"), [(4, 1, "inconclusive"), (0, 3, "helps")]
)
def test_a_graph_must_help_within_batches(of_batch, of_class, expected):
    study = gcn(MadeUp(), empty=1)
    batch = study.labels ^ (np.arange(200) < 40)
    study.add(study.logits(of_class) + of_batch * batch)
    (verdict,) = verdicts(study, batches=plates(batch))
    assert (verdict.answer.reason.verdict, verdict.answer.gain.is_positive) == (expected, True)
    assert verdict.speaks_of_its_graph == (expected == "helps")


def test_ten_patients_on_whom_two_arms_tie_prove_no_equivalence():
    found = answer(gcn(MadeUp(10), real=9, empty=8))
    assert (found.reason, found.gain.value) == (Reason.WITHIN_NOISE, 0)
    assert found.gain.interval.high > 0.25


def test_a_model_that_ignored_the_graph_says_nothing_about_it():
    assert answer(gcn(MadeUp(600), real=1, empty=1, own=0)).reason.verdict == "not_used"


@pytest.mark.parametrize(("splits_using", "verdict"), [(0, "not_used"), (1, "no_difference")])
def test_a_model_that_may_leave_the_graph_out_is_taken_at_its_word(splits_using, verdict):
    study = gcn(MadeUp(600), empty=1)
    blocks = [("pooled",)] * splits_using + [()] * (15 - splits_using)
    study.add(study.logits(1, 0.05), blocks=blocks)
    assert answer(study, optional=["gcn"]).reason.verdict == verdict


def test_a_graph_with_almost_no_edges_gets_no_verdict():
    assert answer(gcn(MadeUp(), real=1, empty=1), edges=4).reason == Reason.TOO_FEW_EDGES


def test_holm_corrects_over_the_cohorts_rows():
    study = gcn(MadeUp(), real=1.09, empty=1)
    alone = answer(study)
    beside = verdicts(gcn(study, "other", real=1, empty=1))[0].answer
    assert (alone.reason, beside.reason) == (Reason.AHEAD, Reason.LOST_TO_CORRECTION)
    assert beside.p_holm == pytest.approx(2 * alone.p_holm)


@pytest.mark.parametrize(("own", "unsteady", "repeats_help"), [(1, 0, False), (0, 1.5, True)])
def test_an_inconclusive_verdict_says_what_would_settle_it(own, unsteady, repeats_help):
    study = MadeUp()
    for control in ("real", "empty"):
        study.add(study.logits(1.5, own), control=control, unsteady=unsteady)
    found = answer(study)
    assert (found.reason.verdict, found.advice.more_repeats_help) == ("inconclusive", repeats_help)
    assert 0.02 < found.advice.upper_bound < found.gain.interval.high
    assert found.advice.patients_needed > 200


def test_arms_with_genes_of_their_own_get_half_as_much_variance_again():
    def error(nodes):
        study = gcn(MadeUp(), real=1, own=1)
        study.add(study.logits(1, 1), control="empty", nodes=nodes)
        return study.arms().difference(REAL, EMPTY).standard_error

    assert (error("other genes") / error("")) ** 2 == pytest.approx(1.5)


def test_a_control_that_lost_part_of_its_grid_gives_no_verdict():
    study = gcn(MadeUp(), real=2, empty=1)
    study.add(study.logits(2), settings="wide")
    study.add(study.logits(1), control="empty", settings="wide", status="failed")
    assert answer(study).reason == Reason.UNFINISHED


@pytest.mark.parametrize("controls", [["empty"], []])
def test_an_unfinished_graph_gets_no_figures_from_other_splits(controls):
    study = gcn(MadeUp(), **dict.fromkeys(controls, 1))
    study.add(study.logits(2), status=["ok"] * 2 + [None] * 13).add(study.logits(1), "mlp", "none")
    (verdict,) = verdicts(study)
    assert (verdict.answer.reason, verdict.baseline) == (Reason.UNFINISHED, None)
    assert np.isnan([verdict.answer.score.value, verdict.answer.gain.value]).all()


def test_the_best_graph_free_model_stands_beside_the_verdict():
    study = gcn(MadeUp(), real=2, empty=1)
    study.add(study.logits(1.5), "mlp", "none").add(study.logits(3), "elastic_net", "none")
    (verdict,) = verdicts(study)
    model, score, gain = verdict.baseline
    assert (verdict.answer.reason, model) == (Reason.AHEAD, "elastic_net")
    assert gain.value == pytest.approx(verdict.answer.score.value - score)
    assert gain.interval.high < 0


def test_configurations_are_chosen_on_validation_over_seeds_and_never_on_test():
    study = MadeUp()
    for settings, validations, loss, separations in (
        ("lucky seed", (1.0, 0.4), 0.1, (5, 5)),
        ("tied, higher loss", (0.8, 0.8), 0.5, (3, 3)),
        ("tied, lower loss", (0.9, 0.7), 0.4, (0, 1)),
    ):
        for seed, (validation, apart) in enumerate(zip(validations, separations, strict=True)):
            scores = {"validation_auroc": validation, "validation_log_loss": loss}
            study.add(study.logits(apart), settings=settings, seed=seed, **scores)
    expected = [
        roc_auc_score(study.labels[test], study.logits(apart)[test])
        for test in study.tests
        for apart in (0, 1)
    ]
    assert study.arms().score(REAL).value == pytest.approx(np.mean(expected))


def test_the_patients_needed_allow_for_a_cautious_upper_bound(monkeypatch):
    monkeypatch.setattr(Arms, "difference", lambda *_: Estimate(0, 0.02, 1000, caution=1.5))
    advice = what_would_settle(gcn(MadeUp(200), real=1, empty=1).arms(), REAL, EMPTY, margin=0.02)
    assert advice.patients_needed == pytest.approx(200 * (1.5 * 1.645 + 0.842) ** (1 / 0.6), 0.04)


def test_a_verdict_says_what_its_model_saw_and_how_far_the_graph_moved_it():
    study = gcn(MadeUp(repeats=1), real=1, empty=1, own=0.5)
    (verdict,) = verdicts(study)
    real, empty = (
        np.concatenate([one[:, 0] - one[:, 0].mean() for one in predictions])
        for predictions in np.split(np.array([*study.predictions.values()]), 2)
    )
    assert verdict.scope[:4] == (100, "anova", 100, 0.25)
    assert verdict.scope.prediction_correlation == pytest.approx(np.corrcoef(real, empty)[0, 1])
