"""A cohort's answers, and the recommendation that follows from them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from made_up import TASK, MadeUp, declared, plates
from omicsbench.core.arms import ArmKey, Variant
from omicsbench.core.contrasts import Asked
from omicsbench.core.estimate import Estimate
from omicsbench.core.metrics import METRICS
from omicsbench.core.reasons import Reason
from omicsbench.core.tasks import Regression
from omicsbench.results.answers import Answer, WithinBatches
from omicsbench.stats.confounding import within_batches
from omicsbench.stats.judge import Evidence, judge
from omicsbench.stats.recommendation import recommend
from omicsbench.stats.signal import judge_signal

FAMILIES = {"gcn": "graph", "mlp": "neural", "elastic_net": "classical"}


def models(study, own=0.05, **separations):
    for model, separation in separations.items():
        study.add(study.logits(separation, own), model, "ppi" if model == "gcn" else "none")
    return study.arms()


def signal(arms, levels=(), batches=None):
    batches = plates(levels) if batches is None else batches
    return judge_signal(declared("signal", arms), Evidence(arms, 0.02, batches))


def ask(question, arms, variants=None, **evidence):
    (answer,) = judge(declared(question, arms, variants), Evidence(arms, 0.02, **evidence))
    return answer


def advised(arms, families=FAMILIES, found=None):
    """The model that is recommended, or None."""
    arm = recommend(arms, families, [found or signal(arms)]).arm
    return arm and arm.model


@pytest.mark.parametrize(
    ("patients", "separation", "reason", "answer"),
    [
        (200, 1, "ahead", "yes"),
        (200, 0, "within_noise", "inconclusive"),
        (200, -1, "under_margin", "no"),
        (30_000, 0, "under_margin", "no"),
    ],
)
def test_is_there_a_signal(patients, separation, reason, answer):
    found = signal(models(MadeUp(patients), mlp=separation))
    assert (found.reason, found.reason.answer) == (reason, answer)


@pytest.mark.parametrize(
    ("slope", "reason", "why_none"),
    [(1, "ranks_well", "ranks_well"), (0, "under_margin", "at_chance")],
)
def test_a_model_that_ranks_the_patients_well_rules_out_that_there_is_no_signal(
    slope, reason, why_none
):
    study = MadeUp(labels=np.random.default_rng(1).normal(size=200)).add(np.zeros(200))
    too_high = 5 + slope * study.labels + study.noise()
    study.predictions = {f"t{n}": too_high[test, None] for n, test in enumerate(study.tests)}
    study.rows[0] = study.rows[0].assign(validation_r2=0, validation_mse=0)
    found = signal(arms := study.arms(Regression()))
    assert (found.reason, found.gain.interval.high < 0) == (reason, True)
    assert recommend(arms, FAMILIES, [found]).reason == why_none
    if slope:  # at a correlation of 1 / √2, three pairs in four are in order
        assert found.ranking.concordance.value == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize(("separation", "reason"), [(0.3, "metric_may_hide"), (-1, "under_margin")])
def test_a_low_f1_on_a_rare_class_does_not_rule_out_a_signal(separation, reason):
    study = MadeUp(labels=np.repeat([0, 1], [570, 30]))
    study.add(study.logits(separation), validation_f1_macro=0.5)
    found = signal(study.arms(replace(TASK, metric=METRICS["f1_macro"])))
    assert (found.reason, found.gain.interval.high < 0) == (reason, True)


def test_a_low_r2_at_sites_with_other_means_does_not_rule_out_a_signal():
    study = MadeUp(labels=np.random.default_rng(1).normal(size=200), repeats=1)
    study.add(np.zeros(200), validation_r2=0, validation_mse=0)
    too_high = 5 + 0.1 * study.labels + study.noise()
    study.predictions = {f"t{n}": too_high[test, None] for n, test in enumerate(study.tests)}
    assert signal(study.arms(Regression(), by_size=True)).reason == Reason.METRIC_MAY_HIDE


def test_the_best_of_many_models_on_noise_is_no_signal_and_is_not_recommended():
    found = []
    for seed in range(40):
        study = MadeUp(60, repeats=1, seed=seed)
        for model in range(10):
            study.add(study.noise(), f"model {model}", "none")
        arms, families = study.arms(), {f"model {model}": "classical" for model in range(10)}
        found.append(advised(arms, families))
    assert not any(found)


@pytest.mark.parametrize(
    ("gcn", "own", "answer"), [(2, 0.05, "yes"), (0.5, 0.05, "no"), (1.1, 1, "inconclusive")]
)
def test_does_a_graph_model_beat_the_best_graph_free_one(gcn, own, answer):
    found = ask("graph", models(MadeUp(), own, gcn=gcn, mlp=0, elastic_net=1))
    assert (found.reason.answer, found.arm.model, found.rival.model) == (
        answer,
        "gcn",
        "elastic_net",
    )
    assert (found.advice is not None) == (answer == "inconclusive")


def test_a_no_must_hold_for_every_model_and_not_only_for_the_best():
    study = MadeUp(600)
    study.add(study.logits(1), "mlp", "none").add(study.logits(1, 0.01), "steady")
    assert ask("graph", study.arms()).reason == Reason.UNDER_MARGIN
    found = ask("graph", study.add(study.logits(1.4, 1), "unsteady").arms())
    assert (found.reason, found.arm.model) == (Reason.WITHIN_NOISE, "steady")
    assert found.gain.upper_bound < 0.02 < found.advice.upper_bound


def test_a_graph_model_that_ignored_its_graph_does_not_answer_for_it():
    arms = models(MadeUp(), gcn=2, elastic_net=1)
    unused = [ArmKey("gcn", "ppi")]
    assert ask("graph", arms, unused=unused).reason == Reason.NOT_USED
    assert ask("signal", arms, unused=unused).arm == unused[0]
    few = models(MadeUp(4, folds=2), gcn=2, elastic_net=1)
    assert ask("graph", few, unused=unused).reason == Reason.TOO_FEW_PATIENTS


@pytest.mark.parametrize(
    ("linear", "mlp", "model"), [(1.5, 1.6, "elastic_net"), (1, 3, "mlp"), (0, 0.1, None)]
)
def test_the_classical_model_is_recommended_unless_beaten(linear, mlp, model):
    arms = models(MadeUp(), 1, elastic_net=linear, mlp=mlp)
    assert advised(arms) == model


@pytest.mark.parametrize("clinical", [0, 0.6])
@pytest.mark.parametrize(("gcn", "model"), [(2.6, "elastic_net"), (5, "gcn")])
def test_where_omics_beat_the_clinical_variables_a_network_must_still_earn_its_place(
    clinical, gcn, model
):
    arms = models(MadeUp(), 1, clinical=clinical, elastic_net=2, gcn=gcn)
    assert arms.best(arms.real()).model == "gcn"
    assert advised(arms, FAMILIES | {"clinical": "clinical"}) == model


def test_a_model_above_chance_is_recommended_over_a_classical_one_that_is_not():
    arms = models(MadeUp(40), 1, elastic_net=0.5, mlp=1.5)
    mlp, linear = (ArmKey(model, "none", "real") for model in ("mlp", "elastic_net"))
    assert not arms.above_chance(linear)
    assert arms.difference(mlp, linear).p > 0.05
    assert advised(arms) == "mlp"


def test_the_best_of_equal_models_loses_its_luck():
    promised, shown, true = [], [], 0.76  # classes one SD apart
    for seed in range(30):
        study = MadeUp(150, repeats=1, seed=seed)
        for model in range(8):
            study.add(study.labels + study.noise(), f"model {model}", "none")
        arms, families = study.arms(), {f"model {model}": "classical" for model in range(8)}
        found = recommend(arms, families, [signal(arms)])
        promised.append(found.scores["auroc"].value)
        shown.append(promised[-1] + found.optimism)
    assert np.mean(shown) > true + 0.04
    assert np.mean(promised) == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(
    ("exceptions", "of_batch", "of_class", "reason", "answer"),
    [
        (0, 4, 0, "batch", "confounded"),
        (30, 4, 0, "batch", "confounded"),
        (30, 1, 2, "ahead", "yes"),
        (3, 0, 1, "may_be_batch", "inconclusive"),
    ],
)
def test_a_signal_must_hold_within_batches(exceptions, of_batch, of_class, reason, answer):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < exceptions)
    arms = study.add(study.logits(of_class) + of_batch * batch, "mlp", "none").arms()
    found = signal(arms, batch)
    assert (found.reason, found.reason.answer) == (reason, answer)
    assert (found.batch.column, found.batch.exceptions) == ("plate", exceptions)
    assert advised(arms, found=found) == (None if answer == "confounded" else "mlp")


@pytest.mark.parametrize(("of_class", "answer"), [(0, "confounded"), (2, "yes")])
def test_a_signal_must_hold_within_two_columns_of_batches_at_once(of_class, answer):
    study = MadeUp(400)
    plate, site = (study.labels ^ (study.rng.random(400) < 0.2) for _ in range(2))
    arms = study.add(study.logits(of_class) + 4 * (plate + site)).arms()
    batches = pd.concat([plates(plate), plates(site).assign(column="site")])
    assert signal(arms, batches=batches).reason.answer == answer


def test_the_score_within_batches_counts_the_pairs_that_share_a_split_and_a_batch():
    study = MadeUp(60)
    batch, logits = np.arange(60) // 20, study.logits(1)
    levels = pd.Series(batch, [f"s{row}" for row in range(60)])
    found = within_batches(study.add(logits).arms(), ArmKey("gcn", "ppi", "real"), "plate", levels)
    in_order = [
        logits[a] > logits[b]
        for test in study.tests
        for a in test
        for b in test
        if batch[a] == batch[b] and study.labels[a] > study.labels[b]
    ]
    assert found.within.value == pytest.approx(np.mean(in_order))


def test_a_batch_that_decides_a_measured_outcome_confounds_it():
    batch = np.arange(200) % 4
    study = MadeUp(labels=batch / 3)
    study.add(-8 * (study.labels - 0.5), "mlp", "none", validation_r2=0, validation_mse=1)
    assert signal(study.arms(Regression()), batch).reason == Reason.BATCH


@pytest.mark.parametrize(("of_batch", "reason"), [(0, "ahead"), (4, "signal_confounded")])
def test_omics_that_only_know_the_batch_add_nothing_to_the_clinical_variables(of_batch, reason):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < 30)
    logits = study.logits(4 - of_batch) + of_batch * batch
    study.add(study.noise(), "clinical", "none").add(logits, "mlp", "none")
    arms = study.add(logits, "mlp + clinical", "none").arms()
    is_confounded = signal(arms.only({"mlp"}), batch).reason == Reason.BATCH
    variants = {"mlp + clinical": Variant("mlp", True)}
    assert ask("clinical", arms, variants, is_confounded=is_confounded).reason == reason


def gains(study, ahead, behind, **evidence):
    """The answers on the clinical variables, a layer and the graph, all from these two logits."""
    study.add(behind, "clinical", "none").add(behind, "less", "none")
    arms = study.add(ahead, "mlp", "none").add(ahead, "gcn").arms()
    return [
        ask("clinical", arms, {"mlp": Variant("mlp", True)}, **evidence),
        ask("layer", arms, {"less": Variant("mlp", without="rna")}, **evidence),
        ask("graph", arms.only({"gcn", "less"}), **evidence),
    ]


@pytest.mark.parametrize(("separation", "reason"), [(0, "at_chance"), (1, "ahead")])
def test_noise_adds_nothing_to_a_model_that_is_below_chance(separation, reason):
    study = MadeUp()
    for found in gains(study, study.logits(separation), study.logits(-1)):
        assert (found.reason, found.p_holm < 0.05) == (reason, True)


@pytest.mark.parametrize(
    ("exceptions", "of_batch", "of_class", "reason"),
    [(40, 4, 0, "batch"), (40, 0, 2, "ahead"), (3, 0, 1, "may_be_batch")],
)
def test_a_gain_must_hold_within_batches(exceptions, of_batch, of_class, reason):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < exceptions)
    ahead = study.logits(1 + of_class) + of_batch * batch
    for found in gains(study, ahead, study.logits(1), batches=plates(batch)):
        assert (found.reason, found.batch.column) == (reason, "plate")


def test_the_layers_are_corrected_together_and_answered_apart():
    study = MadeUp()
    study.add(study.logits(1.1, 0.05), "ridge", "none")
    study.add(study.logits(1, 0.05), "less rna", "none").add(study.logits(2), "less cnv", "none")
    arms = study.arms()
    variants = {f"less {layer}": Variant("ridge", without=layer) for layer in ("rna", "cnv")}
    rna, cnv = judge(declared("layer", arms, variants), Evidence(arms, 0.02))
    assert (rna.asked.id, cnv.asked.id) == ("layer:rna", "layer:cnv")
    (alone,) = judge(declared("layer", arms, variants)[:1], Evidence(arms, 0.02))
    assert (rna.p_holm, cnv.p_holm) == (pytest.approx(2 * alone.p_holm), 1)
    assert cnv.reason == Reason.UNDER_MARGIN


@pytest.mark.parametrize(("left", "is_gain", "vanishes"), [(6, 1, 0), (4, 1, 1), (6, 0, 1)])
def test_a_gain_is_put_down_to_a_batch_only_if_most_of_it_goes(left, is_gain, vanishes):
    chance = 0 if is_gain else 0.5
    within, drop = Estimate(chance + left / 100, 0.04, 99), Estimate(0.1 - left / 100, 0.01, 99)
    check = WithinBatches("site", chance + 0.1, within, drop, 100, is_gain)
    assert (check.survives, check.vanishes) == (False, vanishes)


@pytest.mark.parametrize(("last", "reason"), [("ok", "under_margin"), ("failed", "unfinished")])
def test_no_answer_is_no_while_a_model_that_could_say_yes_is_unfinished(last, reason):
    study = MadeUp()
    study.add(study.logits(-1), "clinical", "none").add(study.logits(-2), "gcn")
    arms = study.add(study.logits(-2), "gin", status=["ok"] * 14 + [last]).arms()
    variants = {model: Variant(model, with_clinical=True) for model in ("gcn", "gin")}
    free = study.add(study.logits(-1), "mlp", "none").arms()
    answers = [signal(arms), ask("graph", free), ask("clinical", arms, variants)]
    assert [found.reason for found in answers] == [reason] * 3


@pytest.mark.parametrize(("together", "model"), [(0, None), (1.5, "mlp")])
def test_omics_and_clinical_variables_may_be_recommended_only_together(together, model):
    arms = models(MadeUp(), clinical=0, elastic_net=0, mlp=together)
    of_omics = signal(arms.only({"elastic_net"}))
    added = ask("clinical", arms, {"mlp": Variant("mlp", with_clinical=True)}, clinical=None)
    found = recommend(arms, FAMILIES | {"clinical": "clinical"}, [of_omics, added])
    assert (found.arm and found.arm.model) == model


@pytest.mark.parametrize(
    ("of_signal", "of_clinical", "lead", "model"),
    [
        ("ahead", "within_noise", 0.05, "elastic_net"),
        ("ahead", "within_noise", -0.05, "clinical"),
        ("ahead", "ahead", -0.05, "elastic_net"),
        ("ahead", "under_margin", 0.05, "clinical"),
        ("ahead", "batch", 1, "clinical"),
        ("under_margin", "within_noise", 0.05, "clinical"),
    ],
)
def test_the_recommendation_follows_the_answers_and_else_the_score(
    of_signal, of_clinical, lead, model
):
    arms = models(MadeUp(), own=0, clinical=1, elastic_net=1 + lead)
    reasons = {"signal": of_signal, "clinical": of_clinical}
    answers = [Answer(Asked(question), Reason(reason)) for question, reason in reasons.items()]
    assert recommend(arms, FAMILIES | {"clinical": "clinical"}, answers).arm.model == model


def test_a_graph_model_that_made_its_answer_yes_is_recommended():
    arms = models(MadeUp(), 1, elastic_net=2, gcn=2.6)
    best = Answer(Asked("graph"), Reason.AHEAD, ArmKey("gcn", "ppi"))
    assert advised(arms) == "elastic_net"
    assert recommend(arms, FAMILIES, [signal(arms), best]).arm == best.arm


def test_a_network_that_is_passed_over_does_not_hide_the_luck_of_the_model_that_is_chosen():
    study, families = MadeUp(200, repeats=1), {"clinical": "clinical", "mlp": "neural"}
    for model in range(6):
        study.add(study.labels + study.noise(), f"model {model}", "none")
        families[f"model {model}"] = "classical"
    alone = recommend(arms := study.arms(), families, [signal(arms)])
    study.add(study.noise(), "clinical", "none")
    study.add(1.4 * study.labels + study.noise(), "mlp", "none")
    found = recommend(arms := study.arms(), families, [signal(arms)])
    assert (arms.best(arms.real()).model, found.arm) == ("mlp", alone.arm)
    assert found.optimism == pytest.approx(alone.optimism, abs=0.01)
    assert alone.optimism > 0.02


def test_in_a_tie_the_signal_is_put_down_to_the_graph_free_model():
    assert signal(models(MadeUp(), own=0, gcn=1, mlp=1)).arm == ArmKey("mlp")
