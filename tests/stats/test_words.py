"""The table of words: every reason has its words, and these say what the reason means."""

from dataclasses import replace

import pandas as pd
import pytest

from made_up import TASK
from omicsbench.core.arms import ArmKey
from omicsbench.core.contrasts import Asked
from omicsbench.core.estimate import Estimate, Interval
from omicsbench.core.reasons import UNTESTED, Reason
from omicsbench.report import words
from omicsbench.report.phrasing import Phrasing
from omicsbench.results.answers import (
    Advice,
    Answer,
    Minimum,
    Ranking,
    Recommendation,
    RemainderScope,
    WithinBatches,
)
from omicsbench.results.old_reasons import add_reason_codes

PHRASING = Phrasing(TASK, 0.02, Minimum(6, 3))
GCN, RIDGE = ArmKey("gcn", "ppi"), ArmKey("ridge")
GAIN = Estimate(0.1, 0.02, 1000)
CLINICAL = Answer(Asked("clinical"), Reason.AHEAD, GCN, Estimate(0.8, 0.02, 1000), RIDGE, 0.7, GAIN)
SIGNAL = replace(CLINICAL, asked=Asked("signal"), rival=None, rival_score=0.5, arms_tried=3)
GRAPH = replace(CLINICAL, asked=Asked("graph"))
ONLY_THE_WHOLE = {"whole": True, "part": False}
RANKING = Ranking(RIDGE, Interval(0.7, 0.6, 0.8), 0.78)
GONE = WithinBatches("Batch: day", 0.8, Estimate(0.5, 0.05, 99), Estimate(0.3, 0.05, 99), 40)
UNCLEAR = GONE._replace(drop=Estimate(0.3, 1, 99), exceptions=3)
GAIN_GONE = GONE._replace(within=Estimate(0, 0.05, 99), is_gain=True)
GAIN_UNCLEAR = UNCLEAR._replace(within=Estimate(0, 0.05, 99), is_gain=True)
SMALL = {"gain": Estimate(0.01, 0.02, 99), "p_holm": 0.004, "remainder": RemainderScope(1200, 1300)}

ANSWERS = [
    (SIGNAL, "ahead", {}, "There is a signal: gcn on ppi scores 0.80 AUROC (95% interval 0.76 to"),
    (SIGNAL, "under_margin", {}, "There is no signal to speak of:"),
    (SIGNAL, "within_noise", {}, "No signal was shown, allowing for the 3 models that were tried:"),
    (SIGNAL, "ranks_well", {"ranking": RANKING}, "ridge ranks the patients better than chance"),
    (SIGNAL, "metric_may_hide", {"ranking": RANKING}, "and the AUROC may be up to 0.78."),
    (SIGNAL, "batch", {"batch": GONE}, "The signal is that of 'Batch: day':"),
    (SIGNAL, "batch", {"batch": GONE._replace(exceptions=0)}, "decides the label outright"),
    (SIGNAL, "may_be_batch", {"batch": UNCLEAR}, "signal and batch cannot be told apart"),
    (SIGNAL, "ahead", {"other_columns": [GONE]}, "which may be a batch or biology"),
    (
        SIGNAL,
        "too_few_patients",
        {},
        "not known: a test needs 6 test patients and 3 of each class.",
    ),
    (CLINICAL, "ahead", {}, "alone those score 0.70, and gcn on ppi differs by +0.10 AUROC"),
    (CLINICAL, "under_margin", {}, "The omics add less than 0.02 to the clinical variables:"),
    (CLINICAL, "lost_to_correction", {"advice": Advice(0.13, True, 1200)}, "1,200 patients would"),
    (CLINICAL, "ahead", SMALL, "still goes with the outcome (p = 0.004). The gain is small"),
    (CLINICAL, "ahead", SMALL, "of the 1,200 patients who have every clinical value."),
    (CLINICAL, "no_remainder", {}, "it may only restate what is known"),
    (CLINICAL, "too_few_complete", {}, "too few patients have every value"),
    (CLINICAL, "at_chance", {}, "But gcn on ppi is not clearly above chance itself."),
    (CLINICAL, "batch", {"batch": GAIN_GONE}, "But the gain may be that of 'Batch: day'"),
    (CLINICAL, "may_be_batch", {"batch": GAIN_UNCLEAR}, "were not shown to add"),
    (CLINICAL, "signal_confounded", {}, "this gain may be the batch's. The omics add"),
    (CLINICAL, "unfinished", {}, "is not known: models did not finish."),
    (GRAPH, "not_used", {}, "is not known: no model used its graph."),
    (GRAPH, "no_shuffle", {}, "no shuffled graph was run"),
    (GRAPH, "missed_planted", {"unvouched": ["ppi"]}, "planted along the whole of ppi, so a real"),
    (GRAPH, "no_positive_control", {}, "no positive control shows"),
    (GRAPH, "nothing_to_take", {}, "none of them took anything from its graph"),
    (
        GRAPH,
        "under_margin",
        {"found": ONLY_THE_WHOLE},
        "graph, but not one within a single pathway.",
    ),
    (CLINICAL, "ahead", {"asked": Asked("layer", "{rna}")}, "The layer {rna} adds to the others:"),
]


@pytest.mark.parametrize(("answer", "reason", "evidence", "expected"), ANSWERS)
def test_an_answer_in_words(answer, reason, evidence, expected):
    phrased = PHRASING.answer(replace(answer, reason=Reason(reason), **evidence))
    assert expected in " ".join(phrased)


def test_a_verdict_names_the_controls_that_were_not_beaten():
    over_controls = {"empty": GAIN, "rewired": Estimate(0, 0.02, 99), "random": GAIN}
    verdict = replace(CLINICAL, reason=Reason.SHUFFLE_NOT_BEATEN, over_controls=over_controls)
    assert PHRASING.verdict(verdict) == "it does not clearly beat a shuffled graph (rewired)"


@pytest.mark.parametrize(
    ("found", "ending"),
    [
        ({}, "it has no positive control, so this speaks of the model and not of the graph"),
        ({"whole": False}, "the whole graph, so this speaks of the model and not of the graph"),
        (ONLY_THE_WHOLE, "along the whole graph, but not one within a single pathway"),
        (
            {"whole": True, "part": True},
            "whole graph, or in a connected part as large as a pathway",
        ),
    ],
)
def test_a_verdict_of_no_gain_says_what_would_have_been_found(found, ending):
    verdict = replace(CLINICAL, reason=Reason.EQUIVALENT, found=found)
    assert PHRASING.verdict(verdict).endswith(ending)


def test_a_recommendation_names_the_model_to_beat():
    advice = Recommendation(Reason.AHEAD, GCN, RIDGE, "classical", 0.1)
    expected = "it beats ridge, the best classical model, by 0.10 AUROC"
    assert PHRASING.recommendation(advice, [SIGNAL]) == expected


def test_every_reason_has_words_wherever_it_can_occur():
    of_signal = {Reason.RANKS_WELL, Reason.METRIC_MAY_HIDE}
    of_advice = {Reason.SIMPLEST, Reason.ONLY_MODEL, Reason.SIMPLEST_AT_CHANCE}
    of_advice |= {Reason.NOTHING_TO_ADD}
    of_remainders = {Reason.NO_REMAINDER, Reason.TOO_FEW_COMPLETE}
    of_controls = {Reason.BEHIND, Reason.EQUIVALENT, Reason.SHUFFLE_NOT_BEATEN}
    of_graph = {Reason.NO_SHUFFLE, Reason.MISSED_PLANTED, Reason.NO_POSITIVE_CONTROL}
    of_graph |= {Reason.NOTHING_TO_TAKE}
    of_gains = set(Reason) - of_signal - of_advice - of_controls - of_graph - UNTESTED
    of_gains -= of_remainders
    assert of_graph < {*words.DOUBTS, *words.OTHER_EVIDENCE}
    assert set(words.VERDICT_REASONS) == of_gains | of_controls | UNTESTED
    assert set(words.VERDICT_HEADLINES) == {reason.verdict for reason in Reason}
    assert set(words.GAIN_HEADLINES) == of_gains | of_remainders | {Reason.SHUFFLE_NOT_BEATEN}
    needs_a_rival = {Reason.AT_CHANCE, Reason.SIGNAL_CONFOUNDED}
    assert set(words.SIGNAL_HEADLINES) == (of_gains | of_signal) - needs_a_rival
    assert of_advice < set(words.RECOMMENDATION_REASONS)


# Sentences as folders before version 6 hold them, which is why they do not come from the table.
@pytest.mark.parametrize(
    ("question", "answer", "p", "sentence", "reason"),
    [
        ("signal", "confounded", 0, "The signal is that of 'Batch: day': mlp scores", "batch"),
        ("signal", "inconclusive", 0, "The signal may be that of 'a: b': mlp", "may_be_batch"),
        (
            "signal",
            "inconclusive",
            1,
            "No: mlp ranks the patients better than chance",
            "ranks_well",
        ),
        ("signal", "inconclusive", 1, "No: R² can hide a weak signal here", "metric_may_hide"),
        ("signal", "inconclusive", None, "It is not known: a test needs 6", "too_few_patients"),
        ("graph", "inconclusive", None, "It is not known: no model used its graph.", "not_used"),
        ("graph", "inconclusive", None, "It is not known: models did not finish.", "unfinished"),
        ("graph", "inconclusive", 0, "No: mlp is not clearly above chance itself.", "at_chance"),
        ("graph", "inconclusive", 0, "No: But the gain may be that of 'site'", "may_be_batch"),
        ("graph", "confounded", 0, "The signal is confounded, so this: mlp", "signal_confounded"),
        ("graph", "inconclusive", 0.2, "No: mlp", "within_noise"),
    ],
)
def test_an_earlier_folders_answer_gets_its_code(question, answer, p, sentence, reason):
    row = {"question": question, "answer": answer, "p": p, "sentence": sentence}
    tables = {
        name: pd.DataFrame({"reason": []}) for name in ("verdicts", "pooled", "recommendations")
    }
    tables["answers"] = pd.DataFrame([row | {"difference_low": -0.1}])
    add_reason_codes(tables)
    assert tables["answers"]["reason_code"].item() == reason
    assert tables["answers"]["conclusion"].item() == sentence.rpartition(": ")[0] + ":"
