"""A study's trials and answers in one process, for benchmarks that need hundreds of studies."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.arms import ArmKey
from omicsbench.core.contrasts import SIGNAL
from omicsbench.core.features import CLINICAL
from omicsbench.core.splits import Split
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import CohortInputs
from omicsbench.results.labels import nodes_label, settings_label
from omicsbench.stats.arms import Arms, collect_arms
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.stats.judge import Evidence, judge
from omicsbench.stats.recommendation import recommend
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.questions import QUESTIONS, declared_contrasts
from omicsbench.study.trials import planned_arms, trial_grids


class Outcome(NamedTuple):
    arms: Arms
    answers: dict  # by the id in answers.csv
    recommendation: object


def run_study(study, cohort, splits, wanted=lambda variant: True):
    """Of graph-free models. `wanted` picks among the variants."""
    (spec,) = study.cohorts
    fitter = _fitter(study, cohort, splits)
    grids = [grid for grid in trial_grids(study, spec) if wanted(grid.variant)]
    rows = []
    parts = {}
    predictions = {}
    for split in splits:
        samples = [cohort.samples[row] for row in split.test]
        groups = cohort.group_numbers()[split.test]
        parts[split.number] = HeldOutPart(cohort.labels[split.test], groups, samples)
        for row, fitted, data in _fits(fitter, grids, split):
            trial_id = len(predictions)
            predictions[trial_id] = fitted.predict(data.parts["test"].values)
            rows.append(row | {"trial_id": trial_id})
    design = Design(cohort.task.metric, HeldOut(parts, predictions), sorted(parts))
    arms = collect_arms(pd.DataFrame(rows), design, cohort.task)

    planned = [arm for arm in planned_arms(study, spec) if arm.key in arms.by_key]
    families = defaultdict(list)
    for contrast in declared_contrasts(planned, QUESTIONS.values()):
        families[contrast.question].append(contrast)
    layer = cohort.layers.get(CLINICAL)
    clinical = layer and ClinicalValues.of(layer.covariates, cohort.samples)
    evidence = Evidence(arms, study.margin, clinical=clinical)
    answers = [answer for family in families.values() for answer in judge(family, evidence)]
    recommendation = None
    if SIGNAL in families:
        usable = arms.only({arm.key.model for arm in planned if not arm.variant.is_only_a_rival})
        recommendation = recommend(usable, {arm.key.model: arm.family for arm in planned}, answers)
    return Outcome(arms, {answer.asked.id: answer for answer in answers}, recommendation)


def fresh_scores(study, everyone, patients, arms):
    """Each arm's score on the rest of `everyone`, once it is fitted on the first `patients`."""
    rows = np.arange(len(everyone.samples))
    split = Split(0, rows[:patients], rows[:0], rows[patients:])
    fitter = _fitter(study, everyone, [split])
    prepared = fitter.prepare(split)
    scores = {}
    for grid in trial_grids(study, study.cohorts[0]):
        key = ArmKey(grid.variant.name)
        if key not in arms.by_key:
            continue
        trials = arms.ranked[arms.ranked["model"] == key.model]
        settings = trials.loc[trials["settings"] == _best_settings(trials), "parameters"].iloc[0]
        spec = FitSpec(split, grid.selections[0], settings, seed=0)
        selected, _, fitted = fitter.fit(grid.spec.model, spec, prepared)
        values, labels = selected.data.parts["test"]
        scores[key] = float(everyone.task.metric.score(labels, fitted.predict(values)))
    return scores


def _best_settings(trials):
    validation = trials.filter(like="validation_").iloc[:, 0].fillna(0)
    return validation.groupby(trials["settings"]).mean().idxmax()


def _fitter(study, cohort, splits):
    (spec,) = study.cohorts
    inputs = CohortInputs(spec, cohort, {}, splits, study.nodes, [], {}, [], [], None)
    return Fitter(inputs, study.splits.seed, SELECTORS)


def _fits(fitter, grids, split):
    task = fitter.inputs.cohort.task
    prepared = fitter.prepare(split)
    for grid in grids:
        (selection,) = grid.selections
        points = list(grid.points())
        spec = FitSpec.of_trial(grid, points[0], split, selection, "float32")
        selected, training = fitter.inputs_of(grid.spec.model, spec, prepared)
        fits = grid.spec.model.fit(training, [point.settings for point in points])
        for point, fitted in zip(points, fits, strict=True):
            row = ArmKey(grid.variant.name)._asdict() | dict.fromkeys(
                task.validation_columns, np.nan
            )
            if not grid.trains_on_validation:
                values, labels = training.validation
                row |= task.validation_scores(labels, fitted.predict(values))
            row |= {"split": split.number, "seed": 0, "status": "ok", "stored_as": ""}
            row |= {"nodes": nodes_label(selection), "selection": selection}
            row |= {"settings": settings_label(point.settings), "parameters": point.settings}
            yield row, fitted, selected.data
