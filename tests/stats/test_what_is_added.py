"""The clinical baseline and the test of the remainders, on real expression."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clinical_answers as simulated
from in_process import run_study
from made_up import plates
from omicsbench.core.arms import ArmKey, Variant
from omicsbench.core.contrasts import Contrast
from omicsbench.core.estimate import Estimate
from omicsbench.core.features import CLINICAL, DATA
from omicsbench.core.reasons import Reason
from omicsbench.core.tasks import TASKS
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.judge import Evidence, judge
from omicsbench.stats.remainders import Remainder, corrected, measure_remainder
from support import shared_data

JOINT = ArmKey(Variant("ridge", with_clinical=True).name)


@pytest.fixture(scope="module")
def data():
    return shared_data("priors/brca_pam50").parents[1]


def study(data, task, clinical, risk, rng, patients=300):
    layers = {DATA: simulated.tumours(data)[0][:, :150]}
    everyone, _ = simulated.cohorts(layers, clinical, *simulated.outcome(task, risk, rng), rng)
    rows = np.arange(patients)
    cohort = replace(
        everyone,
        samples=tuple(f"s{row}" for row in rows),
        layers={name: layer.rows(rows) for name, layer in everyone.layers.items()},
        labels=everyone.labels[rows],
        file_order=everyone.file_order[rows],
    )
    keys = simulated.study_of(["ridge"], layers, clinical, 0)
    return cohort, run_study(keys, cohort, keys.splits.make(cohort)[:5])


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["skewed", "coded", "missing"])
def test_omics_that_restate_a_clinical_variable_do_not_add(data, kind, task):
    rng = np.random.default_rng(0)
    _, (arms, answers, _) = study(data, task, *simulated.scenario(data, kind, rng, 0), rng)
    assert answers["signal"].reason == Reason.AHEAD
    assert answers[CLINICAL].reason != Reason.AHEAD
    if kind == "missing":
        assert 180 < answers[CLINICAL].remainder.patients < 240
    else:
        assert arms.difference(JOINT, ArmKey(CLINICAL)).value < 0.01


@pytest.mark.parametrize("task", TASKS)
def test_a_gain_that_the_difference_misses_is_found_and_recommended(data, task):
    rng = np.random.default_rng(0)
    _, (_, answers, advice) = study(data, task, *simulated.scenario(data, "gain", rng, 0.9), rng)
    assert (answers[CLINICAL].reason, advice.arm) == (Reason.AHEAD, JOINT)
    assert answers[CLINICAL].p_holm < answers[CLINICAL].gain.p / 10


def test_a_model_that_ignores_the_clinical_terms_gets_no_credit_for_their_noise(data):
    statistics = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        cohort, (arms, _, _) = study(
            data, "regression", *simulated.scenario(data, "levels", rng, 0), rng
        )
        values = ClinicalValues.of(cohort.layers[CLINICAL].covariates, cohort.samples)
        contrast = Contrast(CLINICAL, ArmKey("ridge"), (ArmKey(CLINICAL),))
        for builds_on_rival in (False, True):
            found, _ = measure_remainder(
                arms, replace(contrast, builds_on_rival=builds_on_rival), values
            )
            statistics.append(found.value / found.standard_error)
    estimated, taken_whole = np.reshape(statistics, (-1, 2)).mean(axis=0)
    assert estimated < 1 < 2 < taken_whole


def test_a_useless_variable_of_25_levels_costs_next_to_nothing(data):
    losses = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        risk = 1.5 * simulated.tumours(data)[1][:, 1] - 0.8
        clinical = {"histology": np.char.add("h", rng.integers(25, size=len(risk)).astype(str))}
        _, (arms, _, _) = study(data, "classification", clinical, risk, rng, patients=120)
        losses.append(arms.difference(ArmKey("ridge"), JOINT).value)
    assert np.mean(losses) < 0.015


def test_omics_that_add_only_a_batch_do_not_pass(data):
    rng = np.random.default_rng(0)
    factors = simulated.tumours(data)[1]
    plate = np.digitize(factors[:, 1], [-0.7, 0, 0.7])
    clinical, risk = simulated.scenario(data, "gain", rng, 0)
    cohort, (arms, answers, _) = study(
        data, "classification", clinical, risk + 0.6 * plate - 0.9, rng
    )
    assert answers[CLINICAL].reason == Reason.AHEAD

    values = ClinicalValues.of(cohort.layers[CLINICAL].covariates, cohort.samples)
    contrast = Contrast(
        CLINICAL, JOINT, (ArmKey(CLINICAL),), by_remainders=True, builds_on_rival=True
    )
    evidence = Evidence(arms, 0.02, plates(plate[cohort.file_order]), clinical=values)
    (answer,) = judge([contrast], evidence)
    assert answer.reason in (Reason.BATCH, Reason.MAY_BE_BATCH)

    rarely_known = pd.Series(np.arange(12.0), cohort.samples[:12])
    evidence = Evidence(arms, 0.02, clinical=ClinicalValues(values.table.assign(ldh=rarely_known)))
    assert judge([contrast], evidence)[0].reason == Reason.TOO_FEW_COMPLETE


def test_the_correction_is_none_for_copies_and_sidak_s_for_independent_tests():
    terms = np.random.default_rng(0).normal(size=(4, 5000))
    covariance = Estimate(2.24, 1, 1e6)
    copies = corrected([Remainder(covariance, terms[0])] * 4)
    assert copies == pytest.approx([covariance.p] * 4, rel=0.15)
    independent = corrected([Remainder(covariance, of_one) for of_one in terms])
    assert independent[0] == pytest.approx(2 * (1 - (1 - covariance.p / 2) ** 4), rel=0.1)
