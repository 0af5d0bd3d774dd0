"""The `graph` answer: a yes needs a shuffled graph, and a no needs a positive control."""

import numpy as np
import pytest

from made_up import MadeUp, declared
from omicsbench.core.arms import ArmKey
from omicsbench.core.reasons import Reason
from omicsbench.stats.graph_answer import judge_graph
from omicsbench.stats.judge import Evidence

GCN, OTHER = ArmKey("gcn", "ppi"), ArmKey("other", "ppi")
FOUND, MISSED = {"whole": True, "part": False}, {"whole": False, "part": False}


def study_with(**separations):
    """By control, of gcn. The ridge's classes are one SD apart."""
    study = MadeUp(600)
    study.add(study.logits(1, 0.05), "ridge", "none")
    for control, separation in separations.items():
        study.add(study.logits(separation, 0.05), control=control)
    return study


def answer(study, **evidence):
    arms = study.arms()
    return judge_graph(declared("graph", arms), Evidence(arms, 0.02, **evidence))


@pytest.mark.parametrize(
    ("separations", "reason"),
    [
        ({"real": 2, "rewired": 1}, Reason.AHEAD),
        ({"real": 2, "rewired": 1, "empty": 2}, Reason.AHEAD),
        ({"real": 2, "rewired": 2}, Reason.SHUFFLE_NOT_BEATEN),
        ({"real": 2, "rewired": 1, "random": 2}, Reason.SHUFFLE_NOT_BEATEN),
        ({"real": 2, "empty": 1}, Reason.NO_SHUFFLE),
    ],
)
def test_a_yes_needs_every_shuffled_graph_beaten_and_no_positive_control(separations, reason):
    found = answer(study_with(**separations), found={GCN: MISSED})
    assert (found.reason, found.reason.answer == "yes") == (reason, reason == Reason.AHEAD)


@pytest.mark.parametrize(
    ("found", "unused", "reason", "said"),
    [
        ({GCN: FOUND}, [], Reason.UNDER_MARGIN, "no"),
        ({GCN: FOUND}, [GCN], Reason.NOTHING_TO_TAKE, "no"),
        ({GCN: MISSED}, [], Reason.MISSED_PLANTED, "inconclusive"),
        ({GCN: {"whole": False, "part": True}}, [], Reason.MISSED_PLANTED, "inconclusive"),
        ({}, [], Reason.NO_POSITIVE_CONTROL, "inconclusive"),
        ({}, [GCN], Reason.NOT_USED, "inconclusive"),
    ],
)
def test_a_no_needs_a_model_that_found_the_planted_effect(found, unused, reason, said):
    found = answer(study_with(real=1, rewired=1), found=found, unused=unused)
    assert (found.reason, found.reason.answer) == (reason, said)


@pytest.mark.parametrize(("finder", "said"), [(GCN, "no"), (OTHER, "inconclusive")])
def test_a_blind_model_neither_gives_a_no_nor_stands_in_its_way(finder, said):
    study = study_with(real=1, rewired=1)
    noisy = study.logits(1.4, 1)
    for control in ("real", "rewired"):
        study.add(noisy, "other", control=control)
    found = {GCN: MISSED, OTHER: MISSED} | {finder: FOUND}
    assert answer(study, found=found).reason.answer == said


def test_each_graph_needs_a_model_that_found_its_effect():
    study = study_with(real=1, rewired=1)
    for control in ("real", "rewired"):
        study.add(study.logits(1, 0.05), graph="wgcna", control=control)
    found = answer(study, found={GCN: FOUND, ArmKey("gcn", "wgcna"): MISSED})
    assert (found.reason, found.unvouched) == (Reason.MISSED_PLANTED, ["wgcna"])
    assert np.isfinite(found.gain.value)
