"""Ratios, calibration and curves, against R's survival, glm and lm."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from omicsbench.core.tasks import TASKS, Classification, Regression, Survival
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.held_out import HeldOutPart
from omicsbench.stats.validation.endpoints import endpoints_of
from omicsbench.stats.validation.in_study import cross_fitted
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.stats.validation.regression import adjusted_rows
from omicsbench.stats.validation.tables import Forecast, risk_groups, validation_tables
from support import TESTS

R = json.loads((TESTS / "oracles/validation.json").read_text())
TABLE = pd.DataFrame(R["patients"]).astype({"ecog": float}).rename(index=str)
CLINICAL = ClinicalValues(TABLE[["age", "psa", "stage", "ecog"]])
EFFECT = ["effect", "effect_low", "effect_high"]


def cohort(name, rows=TABLE):
    """The task, its one endpoint, the patients and their predictions."""
    task, labels, predictions = {
        "classification": (
            Classification(("well", "case")),
            rows["case"].to_numpy(),
            np.c_[1 - rows["p_case"], rows["p_case"]],
        ),
        "regression": (Regression(), rows["level"].to_numpy(), np.c_[10 + rows["score"]]),
        "survival": (
            Survival((R["horizon"],)),
            rows[["time", "event"]].to_numpy(float),
            np.c_[0.9 * rows["score"], 1 - rows["p_event"]],
        ),
    }[name]
    part = HeldOutPart(labels, rows.index.astype(int).to_numpy(), [*rows.index])
    (endpoint,) = endpoints_of(task, "case" if task.classes else None)
    return task, endpoint, PatientRows.of(part, CLINICAL), predictions


def tables_of(name):
    _, endpoint, patients, predictions = cohort(name)
    groups = risk_groups(predictions, np.array([[-0.4], [0.3]]))
    rows = validation_tables(Forecast(patients, predictions, groups), [endpoint])
    return {table: pd.DataFrame(rows[table]) for table in rows}


def adjusted(name, rows=TABLE, **changes):
    _, endpoint, patients, _ = cohort(name, rows)
    score = patients.mean(rows[["score"]].to_numpy())[:, 0]
    return pd.DataFrame(adjusted_rows(endpoint, replace(patients, **changes), score))


@pytest.mark.parametrize("name", TASKS)
def test_adjusted_effects_equal_those_of_r(name):
    found = adjusted(name)
    levels = ["per SD", "per 1", "per doubling", "II", "III", "IV", "1", "2"]
    assert found["level"].tolist() == levels
    assert found["reference"].dropna().tolist() == ["I", "I", "I", "0", "0"]
    assert found["patients"][0] == 117
    np.testing.assert_allclose(found[EFFECT], R[name]["adjusted"], rtol=1e-4)
    np.testing.assert_allclose(found["p"], R[name]["p"], atol=1e-5)


@pytest.mark.parametrize("name", TASKS)
def test_calibration_and_net_benefit_equal_those_of_r(name):
    tables = tables_of(name)
    (accuracy,) = tables["accuracy"].to_dict("records")
    for measure in ("slope", "observed_over_expected"):
        found = [accuracy[measure + end] for end in ("", "_low", "_high")]
        assert found == pytest.approx(R[name][measure], rel=1e-4)
    for measure in ("brier", "null_brier"):
        assert accuracy[measure] == pytest.approx(R[name][measure], rel=1e-6)
    if name != "regression":
        benefit = tables["decision_curve"].set_index("threshold")["net_benefit"]
        assert benefit[0.4] == pytest.approx(R[name]["net_benefit"])


def test_kaplan_meier_curves_equal_those_of_r_at_every_time():
    curves = tables_of("survival")["risk_groups"]
    is_start = curves["events"] + curves["censored"] == 0
    assert curves["survival"][is_start].tolist() == [1, 1, 1]
    expected = pd.DataFrame(R["curves"], dtype=float)
    np.testing.assert_allclose(curves[~is_start][expected.columns], expected, atol=1e-8)


def test_nothing_is_observed_in_a_group_whose_follow_up_ended():
    _, endpoint, _, _ = cohort("survival")
    assert np.isnan(endpoint.observed(np.array([[2, 1], [4, 0], [6, 0.0]]), 3).value)
    assert endpoint.observed(np.array([[2, 1], [4, 0], [6, 1.0]]), 3).value == 1


@pytest.mark.parametrize("name", TASKS)
def test_a_patient_counts_once_however_many_samples_there_are(name):
    twice = adjusted(name, pd.concat([TABLE, TABLE]))
    pd.testing.assert_frame_equal(twice, adjusted(name))


def test_a_level_without_events_and_a_restated_variable_are_blank():
    _, _, patients, _ = cohort("survival")
    clinical = patients.clinical.copy()
    clinical.loc[TABLE.index[TABLE["event"] == 0][:4], "stage"] = "0"
    clinical["months"] = 12 * clinical["age"]
    found = adjusted("survival", clinical=clinical)
    blank = found[found["effect"].isna()]
    assert blank[["variable", "level"]].to_numpy().tolist() == [["stage", "0"], ["months", "per 1"]]
    assert set(found["reference"][found["variable"] == "stage"]) == {"I"}


def test_no_row_is_that_of_one_or_two_patients():
    _, _, patients, _ = cohort("regression")
    clinical = patients.clinical.copy()
    clinical.loc[["5", "6"], "stage"] = "rare"
    assert "rare" not in set(adjusted("regression", clinical=clinical)["level"])
    clinical.loc[clinical.index[6:], "psa"] = np.nan
    assert adjusted("regression", clinical=clinical).empty


@pytest.mark.parametrize("name", TASKS)
def test_a_split_s_own_outcomes_reach_neither_its_calibration_nor_its_cut_points(name):
    task, _, patients, predictions = cohort(name)
    scores = task.scores(predictions)
    folds = np.arange(len(scores)) % 4
    is_shown = folds == 0
    before = cross_fitted(task, patients, scores, folds)

    labels = patients.labels.copy()
    labels[is_shown] = labels[is_shown][::-1]
    scores = scores.copy()
    scores[4::4] *= 9  # those of all but the first patient of the fold
    after = cross_fitted(task, replace(patients, labels=labels), scores, folds)
    np.testing.assert_array_equal(after.predictions[0], before.predictions[0])
    np.testing.assert_array_equal(after.risk_groups[0], before.risk_groups[0])
    assert (after.risk_groups[~is_shown] != before.risk_groups[~is_shown]).any()
