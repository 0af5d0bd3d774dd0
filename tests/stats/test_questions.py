"""A cohort's answers, and the recommendation that follows from them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from made_up import TASK, MadeUp, plates
from omicsbench.core.arms import Variant
from omicsbench.core.estimate import Estimate
from omicsbench.core.metrics import METRICS
from omicsbench.core.tasks import Regression
from omicsbench.stats import questions
from omicsbench.stats.arms import ArmKey
from omicsbench.stats.confounding import WithinBatches, within_batches
from omicsbench.stats.recommendation import recommend

FAMILIES = {"gcn": "graph", "mlp": "neural", "elastic_net": "classical"}


def models(study, own=0.05, **separations):
    for model, separation in separations.items():
        study.add(study.logits(separation, own), model, "ppi" if model == "gcn" else "none")
    return study.arms()


def signal(arms, levels=()):
    return questions.signal(arms, plates(levels), margin=0.02)


@pytest.mark.parametrize(
    ("patients", "separation", "answer"),
    [(200, 1, "yes"), (200, 0, "inconclusive"), (200, -1, "no"), (30_000, 0, "no")],
)
def test_is_there_a_signal(patients, separation, answer):
    assert signal(models(MadeUp(patients), mlp=separation))["answer"] == answer


@pytest.mark.parametrize(("slope", "answer"), [(1, "inconclusive"), (0, "no")])
def test_a_model_that_ranks_the_patients_well_rules_out_that_there_is_no_signal(slope, answer):
    study = MadeUp(labels=np.random.default_rng(1).normal(size=200)).add(np.zeros(200))
    too_high = 5 + slope * study.labels + study.noise()
    study.predictions = {f"t{n}": too_high[test, None] for n, test in enumerate(study.tests)}
    study.rows[0] = study.rows[0].assign(validation_r2=0, validation_mse=0)
    row = signal(arms := study.arms(Regression()))
    assert ("in R², though" in recommend(arms, FAMILIES, row)["reason"]) == bool(slope)
    assert (row["answer"], row["difference_high"] < 0) == (answer, True)
    assert ("ranks the patients better than chance" in row["sentence"]) == bool(slope)


@pytest.mark.parametrize(("separation", "answer"), [(0.3, "inconclusive"), (-1, "no")])
def test_a_low_f1_on_a_rare_class_does_not_rule_out_a_signal(separation, answer):
    study = MadeUp(labels=np.repeat([0, 1], [570, 30]))
    study.add(study.logits(separation), validation_f1_macro=0.5)
    row = signal(study.arms(replace(TASK, metric=METRICS["f1_macro"])))
    assert (row["answer"], row["difference_high"] < 0) == (answer, True)
    assert questions.RANKS_WELL not in row["sentence"]


def test_a_low_r2_at_sites_with_other_means_does_not_rule_out_a_signal():
    study = MadeUp(labels=np.random.default_rng(1).normal(size=200), repeats=1)
    study.add(np.zeros(200), validation_r2=0, validation_mse=0)
    too_high = 5 + 0.1 * study.labels + study.noise()
    study.predictions = {f"t{n}": too_high[test, None] for n, test in enumerate(study.tests)}
    row = signal(study.arms(Regression(), by_size=True))
    assert (row["answer"], "can hide a weak signal" in row["sentence"]) == ("inconclusive", True)


def test_the_best_of_many_models_on_noise_is_no_signal_and_is_not_recommended():
    found = []
    for seed in range(40):
        study = MadeUp(60, repeats=1, seed=seed)
        for model in range(10):
            study.add(study.noise(), f"model {model}", "none")
        arms, families = study.arms(), {f"model {model}": "classical" for model in range(10)}
        found.append("model" in recommend(arms, families, signal(arms)))
    assert not any(found)


@pytest.mark.parametrize(
    ("gcn", "own", "answer"), [(2, 0.05, "yes"), (0.5, 0.05, "no"), (1.1, 1, "inconclusive")]
)
def test_does_a_graph_model_beat_the_best_graph_free_one(gcn, own, answer):
    row = questions.graph(models(MadeUp(), own, gcn=gcn, mlp=0, elastic_net=1), [], margin=0.02)
    assert (row["answer"], row["model"]) == (answer, "gcn")
    assert "elastic_net" in row["sentence"]
    assert ("patients would settle it" in row["sentence"]) == (answer == "inconclusive")


def test_a_graph_model_that_ignored_its_graph_does_not_answer_for_it():
    arms = models(MadeUp(), gcn=2, elastic_net=1)
    row = questions.graph(arms, [ArmKey("gcn", "ppi", "real")], margin=0.02)
    assert (row["answer"], "no model used its graph" in row["sentence"]) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("linear", "mlp", "model"), [(1.5, 1.6, "elastic_net"), (1, 3, "mlp"), (0, 0.1, None)]
)
def test_the_classical_model_is_recommended_unless_beaten(linear, mlp, model):
    arms = models(MadeUp(), 1, elastic_net=linear, mlp=mlp)
    assert recommend(arms, FAMILIES, signal(arms)).get("model") == model


@pytest.mark.parametrize("clinical", [0, 0.6])
@pytest.mark.parametrize(("gcn", "model"), [(2.6, "elastic_net"), (5, "gcn")])
def test_where_omics_beat_the_clinical_variables_a_network_must_still_earn_its_place(
    clinical, gcn, model
):
    arms = models(MadeUp(), 1, clinical=clinical, elastic_net=2, gcn=gcn)
    assert arms.best(arms.real()).model == "gcn"
    assert recommend(arms, FAMILIES | {"clinical": "clinical"}, signal(arms))["model"] == model


def test_a_model_above_chance_is_recommended_over_a_classical_one_that_is_not():
    arms = models(MadeUp(40), 1, elastic_net=0.5, mlp=1.5)
    mlp, linear = (ArmKey(model, "none", "real") for model in ("mlp", "elastic_net"))
    assert not arms.above_chance(linear)
    assert arms.difference(mlp, linear).p > 0.05
    assert recommend(arms, FAMILIES, signal(arms))["model"] == "mlp"


def test_the_best_of_equal_models_loses_its_luck():
    promised, shown, true = [], [], 0.76  # classes one SD apart
    for seed in range(30):
        study = MadeUp(150, repeats=1, seed=seed)
        for model in range(8):
            study.add(study.labels + study.noise(), f"model {model}", "none")
        arms, families = study.arms(), {f"model {model}": "classical" for model in range(8)}
        row = recommend(arms, families, signal(arms))
        promised.append(row["auroc"])
        shown.append(row["auroc"] + row["optimism"])
    assert np.mean(shown) > true + 0.04
    assert np.mean(promised) == pytest.approx(true, abs=0.03)


@pytest.mark.parametrize(
    ("exceptions", "of_batch", "of_class", "answer", "words"),
    [
        (0, 4, 0, "confounded", "decides the label outright"),
        (30, 4, 0, "confounded", "Within its levels"),
        (30, 1, 2, "yes", "Within its levels"),
        (3, 0, 1, "inconclusive", "cannot be told apart"),
    ],
)
def test_a_signal_must_hold_within_batches(exceptions, of_batch, of_class, answer, words):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < exceptions)
    arms = study.add(study.logits(of_class) + of_batch * batch, "mlp", "none").arms()
    row = signal(arms, batch)
    assert (row["answer"], words in row["sentence"]) == (answer, True)
    assert ("model" in recommend(arms, FAMILIES, row)) == (answer != "confounded")


@pytest.mark.parametrize(("of_class", "answer"), [(0, "confounded"), (2, "yes")])
def test_a_signal_must_hold_within_two_columns_of_batches_at_once(of_class, answer):
    study = MadeUp(400)
    plate, site = (study.labels ^ (study.rng.random(400) < 0.2) for _ in range(2))
    arms = study.add(study.logits(of_class) + 4 * (plate + site)).arms()
    batches = pd.concat([plates(plate), plates(site).assign(column="site")])
    assert questions.signal(arms, batches, margin=0.02)["answer"] == answer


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
    assert signal(study.arms(Regression()), batch)["answer"] == "confounded"


@pytest.mark.parametrize(("of_batch", "answer"), [(0, "yes"), (4, "confounded")])
def test_omics_that_only_know_the_batch_add_nothing_to_the_clinical_variables(of_batch, answer):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < 30)
    logits = study.logits(4 - of_batch) + of_batch * batch
    study.add(study.noise(), "clinical", "none").add(logits, "mlp", "none")
    arms = study.add(logits, "mlp + clinical", "none").arms()
    row = questions.clinical(arms, {"mlp + clinical": Variant("mlp", True)}, margin=0.02)
    assert questions.unless_confounded(row, signal(arms.only({"mlp"}), batch))["answer"] == answer


def gains(study, ahead, behind, **keys):
    """The answers on the clinical variables, a layer and the graph, all from these two logits."""
    study.add(behind, "clinical", "none").add(behind, "less", "none")
    arms = study.add(ahead, "mlp", "none").add(ahead, "gcn").arms()
    keys |= {"margin": 0.02}
    return [
        questions.clinical(arms, {"mlp": Variant("mlp", True)}, **keys),
        *questions.layers(arms, {"less": Variant("mlp", without="rna")}, **keys),
        questions.graph(arms.only({"gcn", "less"}), [], **keys),
    ]


@pytest.mark.parametrize(("separation", "answer"), [(0, "inconclusive"), (1, "yes")])
def test_noise_adds_nothing_to_a_model_that_is_below_chance(separation, answer):
    study = MadeUp()
    for row in gains(study, study.logits(separation), study.logits(-1)):
        assert (row["answer"], row["p"] < 0.05) == (answer, True)
        assert (questions.STILL_AT_CHANCE in row["sentence"]) == (answer != "yes")


@pytest.mark.parametrize(
    ("exceptions", "of_batch", "of_class", "answer"),
    [(40, 4, 0, "confounded"), (40, 0, 2, "yes"), (3, 0, 1, "inconclusive")],
)
def test_a_gain_must_hold_within_batches(exceptions, of_batch, of_class, answer):
    study = MadeUp()
    batch = study.labels ^ (np.arange(200) < exceptions)
    ahead = study.logits(1 + of_class) + of_batch * batch
    for row in gains(study, ahead, study.logits(1), batches=plates(batch)):
        assert (row["answer"], "'plate'" in row["sentence"]) == (answer, answer != "yes")


@pytest.mark.parametrize(("left", "is_gain", "vanishes"), [(6, 1, 0), (4, 1, 1), (6, 0, 1)])
def test_a_gain_is_put_down_to_a_batch_only_if_most_of_it_goes(left, is_gain, vanishes):
    chance = 0 if is_gain else 0.5
    within, drop = Estimate(chance + left / 100, 0.04, 99), Estimate(0.1 - left / 100, 0.01, 99)
    check = WithinBatches("site", chance + 0.1, within, drop, 100, is_gain)
    assert (check.survives, check.vanishes) == (False, vanishes)


@pytest.mark.parametrize(("last", "answer"), [("ok", "no"), ("failed", "inconclusive")])
def test_no_answer_is_no_while_a_model_that_could_say_yes_is_unfinished(last, answer):
    study = MadeUp()
    study.add(study.logits(-1), "clinical", "none").add(study.logits(-2), "gcn")
    arms = study.add(study.logits(-2), "gin", status=["ok"] * 14 + [last]).arms()
    variants = {model: Variant(model, with_clinical=True) for model in ("gcn", "gin")}
    rows = [
        signal(arms),
        questions.graph(arms, [], margin=0.02),
        questions.clinical(arms, variants, margin=0.02),
    ]
    assert [row["answer"] for row in rows] == [answer] * 3


@pytest.mark.parametrize(("together", "model"), [(0, None), (1.5, "mlp")])
def test_omics_and_clinical_variables_may_be_recommended_only_together(together, model):
    arms = models(MadeUp(), clinical=0, elastic_net=0, mlp=together)
    found = recommend(arms, FAMILIES | {"clinical": "clinical"}, signal(arms.only({"elastic_net"})))
    assert found.get("model") == model


def test_a_network_that_is_passed_over_does_not_hide_the_luck_of_the_model_that_is_chosen():
    study, families = MadeUp(200, repeats=1), {"clinical": "clinical", "mlp": "neural"}
    for model in range(6):
        study.add(study.labels + study.noise(), f"model {model}", "none")
        families[f"model {model}"] = "classical"
    alone = recommend(arms := study.arms(), families, signal(arms))
    study.add(study.noise(), "clinical", "none")
    study.add(1.4 * study.labels + study.noise(), "mlp", "none")
    found = recommend(arms := study.arms(), families, signal(arms))
    assert (arms.best(arms.real()).model, found["model"]) == ("mlp", alone["model"])
    assert found["optimism"] == pytest.approx(alone["optimism"], abs=0.01)
    assert alone["optimism"] > 0.02
