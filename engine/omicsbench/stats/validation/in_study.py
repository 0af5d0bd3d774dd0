"""A study's test patients as a validation cohort. Those of the other splits calibrate each one."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from omicsbench.core.calibration import ScoreScale, Tested
from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Predictor, Task
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.design import Design
from omicsbench.stats.validation.endpoints import endpoints_of
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.stats.validation.regression import adjusted_rows
from omicsbench.stats.validation.tables import Forecast, cut_points, risk_groups, validation_tables

_FOLDS_OF_ONE_SPLIT = 5  # which has no other test patients


def validate_arms(
    arms: Arms, facts: CohortFacts, clinical: ClinicalValues
) -> Mapping[str, list[Row]]:
    """The tables by name. An arm that is only a rival gets no more than its cut-points."""
    tables: dict[str, list[Row]] = defaultdict(list)
    if not arms.real() or arms.design.untestable:
        return tables
    task = arms.task.at(())
    endpoints = endpoints_of(task, facts.positive_class())
    patients = PatientRows.of(arms.design.tested, clinical)
    folds = _folds(arms.design, patients)
    if any(task.lacking(patients.labels[folds != fold]) for fold in np.unique(folds)):
        return tables

    for key in arms.real():
        scores = patients.mean(arms.held_out_scores(key))
        variant = facts.variant(key.model)
        of_arm: defaultdict[str, list[Row]] = defaultdict(list)
        if not variant.is_only_a_rival:
            of_arm = validation_tables(cross_fitted(task, patients, scores, folds), endpoints)
        frozen = cut_points(_calibrated_by(task, patients.labels, scores)(scores))
        for endpoint in endpoints:
            low, high = frozen[:, endpoint.column]
            of_arm["cut_points"].append({"label": endpoint.label or None, "low": low, "high": high})
            if variant.is_plain and key.model != CLINICAL and len(patients.clinical.columns):
                score = scores[:, endpoint.column]
                is_crossed = not arms.design.is_single
                of_arm["adjusted"] += adjusted_rows(
                    endpoint, patients, score, is_cross_validated=is_crossed
                )
        for name, rows in of_arm.items():
            tables[name] += [key.named() | row for row in rows]
    return tables


def cross_fitted(
    task: Task, patients: PatientRows, scores: np.ndarray, folds: np.ndarray
) -> Forecast:
    """Each fold gets the calibration and the cut-points of the others."""
    predictions = np.empty((len(scores), len(task.outputs)))
    groups = np.empty(predictions.shape, int)
    for fold in np.unique(folds):
        is_shown = folds == fold
        calibrated = _calibrated_by(task, patients.labels[~is_shown], scores[~is_shown])(scores)
        predictions[is_shown] = calibrated[is_shown]
        groups[is_shown] = risk_groups(calibrated[is_shown], cut_points(calibrated[~is_shown]))
    return Forecast(patients, predictions, groups)


def _calibrated_by(task: Task, labels: np.ndarray, scores: np.ndarray) -> Predictor:
    """From any standardised scores to predictions, as these patients have it."""
    calibrator = task.calibrator
    if calibrator is None:
        return lambda given: given
    as_they_are = ScoreScale(np.zeros(scores.shape[1]), 1)
    state = calibrator.fit([Tested(labels, scores)], as_they_are, [*task.sizes(labels).values()])
    return lambda given: task.calibrated(calibrator.raw(given), state, {}, ()).predictions


def _folds(design: Design, patients: PatientRows) -> np.ndarray:
    """The split that first tested each row."""
    if len(design.splits) == 1:
        return pd.factorize(patients.groups, sort=True)[0] % _FOLDS_OF_ONE_SPLIT
    first_split: dict[int, int] = {}
    for split in reversed(design.splits):
        first_split |= dict.fromkeys(design.held_out.parts[split].groups.tolist(), split)
    return np.array([first_split[group] for group in patients.groups.tolist()])
