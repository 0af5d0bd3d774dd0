"""Derives all of a folder's results from its plan and records, without Ray or torch."""

import os
from typing import Any

import pandas as pd

from omicsbench.report.html import render_report
from omicsbench.results.folder import PlanTables, ResultFolder, Results
from omicsbench.results.records import finished_ids, read_records
from omicsbench.results.tables import derive_tables
from omicsbench.stats import recommendation
from omicsbench.stats.arms import collect_arms
from omicsbench.stats.leaderboard import leaderboard_rows
from omicsbench.stats.verdicts import verdict_columns, verdict_rows
from omicsgraph.errors import InputError, counted


def redo_report(out: str | os.PathLike[str]) -> Results:
    folder = ResultFolder(out)
    folder.read_plan()  # refuses any other folder before it is touched
    with folder.writing():
        if lost := folder.reported_ids() - finished_ids(folder.records):
            raise InputError(
                f"{folder.records} lacks {counted(len(lost), 'trial')} that the results rest on; "
                "restore it, or run the study again"
            )
        return analyse(folder)


def analyse(folder: ResultFolder) -> Results:
    manifest, planned = folder.read_plan()
    classes = {name: cohort["classes"] for name, cohort in manifest["cohorts"].items()}
    derived = derive_tables(planned.plan, read_records(folder.records), classes)
    answers = _answer(manifest, planned, derived["trials"], derived["predictions"])
    results = Results(path=folder.path, manifest=manifest, **vars(planned), **derived, **answers)
    folder.write_results(results, render_report(results))
    return results


def _answer(
    manifest: dict[str, Any], planned: PlanTables, trials: pd.DataFrame, predictions: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    study, plan = manifest["study"], planned.plan
    outcomes = trials.drop(columns=plan.columns.drop("trial_id"))
    graphs = planned.graphs.drop_duplicates("stored_as").set_index("stored_as")
    folds = None if study["splits"]["column"] else study["splits"]["folds"]
    scores, verdicts, advice = [], [], []
    for name, rows in plan.merge(outcomes, "left", "trial_id").groupby("cohort", sort=False):
        classes = manifest["cohorts"][name]["classes"]
        own = predictions[predictions["trial_id"].isin(rows["trial_id"])]
        arms = collect_arms(rows, own, classes=classes, folds=folds)
        cohort = {"cohort": name}
        scores += [cohort | row for row in leaderboard_rows(arms)]
        verdicts += [cohort | row for row in verdict_rows(arms, graphs, margin=study["margin"])]
        advice.append(cohort | recommendation.recommend(arms, manifest["families"]))
    return {
        "leaderboard": pd.DataFrame(scores),
        "verdicts": pd.DataFrame(verdicts, columns=["cohort", *verdict_columns(study["controls"])]),
        "recommendations": pd.DataFrame(advice, columns=["cohort", *recommendation.COLUMNS]),
    }
