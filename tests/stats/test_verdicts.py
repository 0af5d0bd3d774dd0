from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from made_up import TASK, MadeUp, plates
from omicsbench.core.estimate import Estimate
from omicsbench.report import sentences
from omicsbench.results.tables import ANSWERS, GRAPHS
from omicsbench.stats.advice import what_would_settle
from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.verdicts import unused_graphs, verdict_rows

REAL, EMPTY = ArmKey("gcn", "ppi", "real"), ArmKey("gcn", "ppi", "empty")


def verdicts(study, edges=100, optional=(), **keys):
    graphs = pd.DataFrame({"genes": 100, "edges": edges, "edges_left": 0.1}, index=["g"])
    arms = study.arms()
    return verdict_rows(arms, graphs, unused_graphs(arms, optional), margin=0.02, **keys)[0]


def gcn(study, graph="ppi", own=0.05, **separations):
    for control, separation in separations.items():
        study.add(study.logits(separation, own), "gcn", graph, control)
    return study


@pytest.mark.parametrize(
    ("patients", "arms", "verdict", "reason"),
    [
        (200, {"real": 2, "empty": 1, "rewired": 1}, "helps", "every control"),
        (200, {"real": 2, "empty": 1}, "helps", "(empty)"),
        (200, {"real": 2, "empty": 1, "rewired": 2}, "inconclusive", "shuffled"),
        (200, {"real": 2, "empty": 1, "rewired": 3}, "inconclusive", "shuffled"),
        (200, {"real": 1, "empty": 2, "rewired": 1}, "hurts", "no edges"),
        (600, {"real": 1, "empty": 1}, "no_difference", "equivalent"),
        (200, {"real": 1, "empty": 1.05}, "no_gain", "less than 0.02"),
        (200, {"real": 1.5, "empty": 1.5, "own": 1}, "inconclusive", "within the noise"),
        (200, {"real": 2, "rewired": 1}, "inconclusive", "no empty control"),
        (200, {"real": 0, "empty": -1}, "inconclusive", "chance"),
    ],
)
def test_each_rule(patients, arms, verdict, reason):
    (row,) = verdicts(gcn(MadeUp(patients), **arms))
    assert row["verdict"] == verdict
    assert reason in row["reason"]


def test_no_graph_helps_where_the_signal_is_a_batchs():
    (row,) = verdicts(gcn(MadeUp(200), real=2, empty=1), is_confounded=True)
    assert (row["verdict"], "confounded" in row["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("of_batch", "of_class", "verdict"), [(4, 1, "inconclusive"), (0, 3, "helps")]
)
def test_a_graph_must_help_within_batches(of_batch, of_class, verdict):
    study = gcn(MadeUp(), empty=1)
    batch = study.labels ^ (np.arange(200) < 40)
    study.add(study.logits(of_class) + of_batch * batch)
    (row,) = verdicts(study, batches=plates(batch))
    assert (row["verdict"], row["vs_empty_low"] > 0) == (verdict, True)


def test_ten_patients_on_whom_two_arms_tie_prove_no_equivalence():
    (row,) = verdicts(gcn(MadeUp(10), real=9, empty=8))
    assert (row["verdict"], row["vs_empty"]) == ("inconclusive", 0)
    assert row["vs_empty_high"] > 0.25


def test_a_model_that_ignored_the_graph_says_nothing_about_it():
    (row,) = verdicts(gcn(MadeUp(600), real=1, empty=1, own=0))
    assert row["verdict"] == "not_used"


@pytest.mark.parametrize(("splits_using", "verdict"), [(0, "not_used"), (1, "no_difference")])
def test_a_model_that_may_leave_the_graph_out_is_taken_at_its_flags(splits_using, verdict):
    study = gcn(MadeUp(600), empty=1)
    study.add(
        study.logits(1, 0.05), flags=["uses_pooled"] * splits_using + [""] * (15 - splits_using)
    )
    (row,) = verdicts(study, optional=["gcn"])
    assert row["verdict"] == verdict


def test_a_graph_with_almost_no_edges_gets_no_verdict():
    (row,) = verdicts(gcn(MadeUp(), real=1, empty=1), edges=4)
    assert row["verdict"] == "inconclusive"
    assert "almost no edges" in row["reason"]


def test_holm_corrects_over_the_cohorts_rows():
    study = gcn(MadeUp(), real=1.09, empty=1)
    (alone,) = verdicts(study)
    beside, _ = verdicts(gcn(study, "other", real=1, empty=1))
    assert (alone["verdict"], beside["verdict"]) == ("helps", "inconclusive")
    assert beside["p_holm"] == pytest.approx(2 * alone["p_holm"])


@pytest.mark.parametrize(("own", "unsteady", "repeats_help"), [(1, 0, False), (0, 1.5, True)])
def test_an_inconclusive_verdict_says_what_would_settle_it(own, unsteady, repeats_help):
    study = MadeUp()
    for control in ("real", "empty"):
        study.add(study.logits(1.5, own), control=control, unsteady=unsteady)
    (row,) = verdicts(study)
    assert (row["verdict"], row["more_repeats_help"]) == ("inconclusive", repeats_help)
    assert 0.02 < row["upper_bound"] < row["vs_empty_high"]
    assert row["patients_needed"] > 200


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
    (row,) = verdicts(study)
    assert row["verdict"] == "inconclusive"
    assert "failed" in row["reason"]


@pytest.mark.parametrize("controls", [["empty"], []])
def test_an_unfinished_graph_gets_no_figures_from_other_splits(controls):
    study = gcn(MadeUp(), **dict.fromkeys(controls, 1))
    study.add(study.logits(2), status=["ok"] * 2 + [None] * 13).add(study.logits(1), "mlp", "none")
    table = ANSWERS[1].frame(verdicts(study), [TASK], controls).assign(cohort="toy")
    study, facts = SimpleNamespace(controls=controls), SimpleNamespace(task=TASK)
    manifest = SimpleNamespace(study=study, cohorts={"toy": facts})
    results = SimpleNamespace(verdicts=table, typed_manifest=manifest, graphs=GRAPHS.frame([]))
    (said,) = sentences.verdicts(results, "toy")
    assert said.detail == (
        "Trials failed or are missing, so the graph and its controls cannot be compared."
    )


def test_the_best_graph_free_model_stands_beside_the_verdict():
    study = gcn(MadeUp(), real=2, empty=1)
    study.add(study.logits(1.5), "mlp", "none").add(study.logits(3), "elastic_net", "none")
    (row,) = verdicts(study)
    assert (row["verdict"], row["baseline"]) == ("helps", "elastic_net")
    assert row["vs_baseline"] == pytest.approx(row["auroc"] - row["baseline_auroc"])
    assert row["vs_baseline_high"] < 0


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
    row = what_would_settle(gcn(MadeUp(200), real=1, empty=1).arms(), REAL, EMPTY, margin=0.02)
    assert row["patients_needed"] == pytest.approx(200 * (1.5 * 1.645 + 0.842) ** (1 / 0.6), 0.04)
