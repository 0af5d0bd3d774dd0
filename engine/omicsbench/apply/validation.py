"""Validates a final model on new patients whose outcomes are known, and writes its page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, counted, some
from omicsbench.apply.choice import Choice, choose_model
from omicsbench.apply.external import paired_differences
from omicsbench.apply.final_model import FinalModel
from omicsbench.apply.kept import final_model
from omicsbench.apply.new_patients import NewPatients, clinical_terms
from omicsbench.core.arms import arm_name
from omicsbench.core.features import CLINICAL
from omicsbench.core.task import Predictor, Task
from omicsbench.io.keys import Layout
from omicsbench.report.sentences import amount, listed
from omicsbench.report.validation import ValidationView
from omicsbench.report.validation_page import render_validation
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults
from omicsbench.results.tables import ANALYSES, Row
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.held_out import HeldOutPart
from omicsbench.stats.validation.endpoints import Endpoint, endpoints_of
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.stats.validation.regression import adjusted_rows
from omicsbench.stats.validation.tables import Forecast, risk_groups, validation_tables
from omicsbench.study.load import StudySource

_LEAST_PATIENTS = 20  # as for an interval
_LEAST_FOLLOWED = 0.25  # the share of the patients, at a time that is chosen by default


@dataclass(frozen=True, eq=False)
class Applied:
    """A final model, and its predictions for the scored samples before calibration."""

    choice: Choice
    final: FinalModel
    raw: np.ndarray


@dataclass(frozen=True, eq=False)
class Validation:
    """A new cohort's scored samples, and what the user has stated of them."""

    results: StoredResults
    task: Task
    new: NewPatients
    rows: Sequence[int]  # of `new`
    test: HeldOutPart
    prevalence: Mapping[str, float]
    positive: str | None
    times: Sequence[float]

    def clinical_rival(
        self, cohort: str, layout: Layout, study: StudySource | None, *, shifted: bool
    ) -> tuple[Applied, ClinicalValues]:
        """The model `clinical`, and the values that it read."""
        choice = choose_model(self.results, cohort, CLINICAL, None)
        final, predictor, _ = final_model(
            ResultFolder(self.results.path), self.results, choice, study
        )
        assert final.clinical is not None
        layer, z = clinical_terms(self.new.joined, layout, final.clinical, [], shifted=shifted)
        values = ClinicalValues.of(layer.covariates, self.new.joined.runs)
        return Applied(choice, final, predictor(z[self.rows].astype(np.float32))), values

    def page(
        self,
        model: Applied,
        predictor: Predictor,
        rival: tuple[Applied, ClinicalValues] | None,
        scores: pd.DataFrame,
        warnings: Sequence[str],
    ) -> tuple[str, dict[str, pd.DataFrame]]:
        """And its tables, by name."""
        task = self.task
        of_clinical, clinical = rival or (None, ClinicalValues(pd.DataFrame()))
        patients = PatientRows.of(self.test, clinical)
        at_horizons = task.at(self._horizons)
        self._require_enough(patients, at_horizons)
        endpoints = endpoints_of(at_horizons, self.positive)

        models = [model]
        if of_clinical and model.choice.model != CLINICAL:
            models.append(of_clinical)
            differences = paired_differences(task, self.test, *map(self._calibrated, models))
            scores = scores.merge(differences, "left", "metric")
        rows: dict[str, list[Row]] = {}
        for applied in models:
            of_model = validation_tables(self._forecast(applied, patients, endpoints), endpoints)
            if applied is model and len(models) > 1:
                of_model["adjusted"] = self._adjusted(model, predictor, patients, endpoints)
            named = {"model": applied.choice.model, "graph": applied.choice.graph}
            for name, of_table in of_model.items():
                rows[name] = rows.get(name, []) + [named | row for row in of_table]
        tables = {
            table.name: table.frame(rows[table.name]).drop(columns="cohort")
            for table in ANALYSES
            if rows.get(table.name)
        }

        choice = model.choice
        title = f"{arm_name(choice.model, choice.graph)} of {choice.cohort}"
        title += f", on {counted(len(set(patients.groups)), 'new patient')}"
        view = ValidationView(
            {name: _by_arm(table) for name, table in tables.items()},
            task,
            model.final.keys.time or "time",
            "The calibration is the study's, and nothing was fitted to these outcomes.",
            self._cut_point_source(choice),
        )
        page = render_validation(title, view, scores, warnings, self._methods(model))
        return page, {"scores": scores} | tables

    @property
    def _horizons(self) -> Sequence[float]:
        """By default the study's own, or an earlier one if few were followed so long."""
        task = self.task
        if self.times or not task.has_time:
            return self.times
        latest = min(*task.at(()).times, np.quantile(self.test.labels[:, 0], 1 - _LEAST_FOLLOWED))
        return [max((time for time in task.times if time <= latest), default=task.times[0])]

    def _require_enough(self, patients: PatientRows, task: Task) -> None:
        count = len(set(patients.groups))
        if count < _LEAST_PATIENTS:
            raise InputError(
                f"a report needs {_LEAST_PATIENTS} patients with an outcome, and there are {count}"
            )
        if task.times and max(task.times) > (last := patients.labels[:, 0].max()):
            raise InputError(
                f"no patient was followed to the time {max(task.times):g}, but only to {last:g}; "
                "give an earlier one with --times or, for another unit, --time-factor"
            )

    def _calibrated(self, applied: Applied) -> np.ndarray:
        task = applied.final.fit.task
        return task.calibrated(
            applied.raw, applied.final.calibration, self.prevalence, ()
        ).predictions

    def _forecast(
        self, applied: Applied, patients: PatientRows, endpoints: list[Endpoint]
    ) -> Forecast:
        task = applied.final.fit.task.at(self._horizons)
        calibration = applied.final.calibration
        stated = task.calibrated(applied.raw, calibration, self.prevalence, ()).predictions
        # The cut-points are for the study's prevalence.
        as_in_study = task.calibrated(applied.raw, calibration, {}, ()).predictions
        frozen = frozen_cut_points(self.results, applied.choice)
        cuts = np.full((2, stated.shape[1]), np.nan)
        for endpoint in endpoints:
            cuts[:, endpoint.column] = frozen[endpoint.label]
        groups = risk_groups(patients.mean(as_in_study), cuts)
        return Forecast(patients, patients.mean(stated), groups)

    def _adjusted(
        self, model: Applied, predictor: Predictor, patients: PatientRows, endpoints: list[Endpoint]
    ) -> list[Row]:
        """Of a model that also takes clinical terms, the score is that with all at their mean."""
        z = self.new.z[self.rows]
        z[:, model.final.fit.features.omics :] = 0
        with model.final.model.ready():
            scores = patients.mean(model.choice.task.scores(predictor(z)))
        rows: list[Row] = []
        for endpoint in {endpoint.label: endpoint for endpoint in endpoints}.values():
            rows += adjusted_rows(endpoint, patients, scores[:, endpoint.column])
        return rows

    def _cut_point_source(self, choice: Choice) -> str:
        text = "The cut-points were frozen in the study, between the thirds of its test patients"
        frozen = frozen_cut_points(self.results, choice)
        if len(choice.task.classes) > 2:
            return f"{text}."
        return f"{text}: {listed(map(amount, frozen[self.positive or '']))}."

    def _methods(self, model: Applied) -> list[str]:
        choice = model.choice
        facts = self.results.typed_manifest.cohorts[choice.cohort]
        sizes = choice.task.sizes(self.test.labels)
        kinds = f" ({listed(f'{size:,} {kind}' for kind, size in sizes.items())})" if sizes else ""
        text = (
            f"The model was fitted on all {facts.patients:,} samples of {choice.cohort}, and "
            f"applied to {counted(len(self.rows), 'sample')}{kinds} with omicsbench "
            f"{version('omicsbench')}. The calibration slope is the coefficient of the prediction, "
            "as log odds, a log hazard ratio or a value, in a regression of the outcome on it."
        )
        if choice.task.has_time:
            text += (
                " What is observed by a time is Kaplan and Meier's estimate, with Greenwood's "
                "interval on the log scale. The Brier score is weighted for censoring."
            )
        if self.prevalence:
            text += f" The prevalence of {some(self.prevalence)} was stated, and not the study's."
        return [text]


def frozen_cut_points(results: StoredResults, choice: Choice) -> dict[str, np.ndarray]:
    """The low and the high one by class or, without classes, under a blank name."""
    table = results.analyses.get("cut_points", pd.DataFrame(columns=["cohort", "model", "graph"]))
    is_chosen = table[["cohort", "model", "graph"]] == [choice.cohort, choice.model, choice.graph]
    rows = table[is_chosen.all(axis=1)]
    if rows.empty:
        raise InputError(
            f"the study has no cut-points for {choice.model}; if it is of an earlier release, "
            "omicsbench report adds them"
        )
    frozen = dict(zip(rows["label"].fillna(""), rows[["low", "high"]].to_numpy(), strict=True))
    if len(choice.task.classes) == 2:  # the other class's probability is the rest
        ((name, cuts),) = frozen.items()
        frozen |= {other: 1 - cuts[::-1] for other in choice.task.classes if other != name}
    return frozen


def _by_arm(table: pd.DataFrame) -> pd.DataFrame:
    names = [*map(arm_name, table["model"], table["graph"])]
    return table.drop(columns=["model", "graph"]).assign(arm=names)
