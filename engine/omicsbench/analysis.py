"""Derives all of a folder's results from its plan and records, without Ray or torch."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from omicsbench.report.html import render_report
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import LARGE, ResultFolder
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables, Results
from omicsbench.results.staging import staging
from omicsbench.results.tables import derive_tables
from omicsbench.results.vocabulary import ANALYSES, ARM
from omicsbench.stats import calibration, comparisons, factors, rankings, recommendation
from omicsbench.stats.arms import choose, collect_arms, rank_configurations
from omicsbench.stats.bootstrap import Bootstrap
from omicsbench.stats.design import Repeated
from omicsbench.stats.graph_facts import graph_facts
from omicsbench.stats.held_out import HeldOut
from omicsbench.stats.leaderboard import leaderboard_rows
from omicsbench.stats.learning import learning_rows
from omicsbench.stats.verdicts import verdict_columns, verdict_rows
from omicsgraph.errors import InputError, counted
from omicsgraph.store import GraphStore


def redo_report(out: str | os.PathLike[str]) -> Results:
    folder = ResultFolder(out)
    folder.read_plan()  # refuses any other folder before it is touched
    with folder.writing():
        return analyse(folder, keep_reported=True)


def analyse(folder: ResultFolder, *, keep_reported: bool = False) -> Results:
    """With `keep_reported`, results are not replaced by ones that rest on fewer trials."""
    manifest, planned = folder.read_plan()
    records = Records(folder.records)
    if keep_reported and (lost := folder.reported_ids() - records.finished_ids()):
        raise InputError(
            f"{folder.records} lacks {counted(len(lost), 'trial')} that the results rest on; "
            "restore it, or run the study again"
        )
    with staging(folder.path) as stage:
        trials = derive_tables(planned.plan, records, manifest["cohorts"], *map(stage.path, LARGE))
        rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for name in manifest["cohorts"]:
            own = PlanTables(
                **{key: one[one["cohort"] == name] for key, one in vars(planned).items()}
            )
            found = _answer(name, manifest, own, trials, records)
            found |= _graph_facts(name, manifest, own, folder)
            for table, content in found.items():
                rows[table] += [{"cohort": name} | row for row in content]
        columns = {
            "leaderboard": None,
            "verdicts": ["cohort", *verdict_columns(manifest["study"]["controls"])],
            "recommendations": ["cohort", *recommendation.COLUMNS],
        }
        answers = {table: pd.DataFrame(rows[table], columns=one) for table, one in columns.items()}
        analyses = {table: pd.DataFrame(rows[table]) for table in ANALYSES if rows[table]}
        results = folder.results(manifest, planned, answers | {"trials": trials}, analyses)
        folder.write_results(
            stage, results, render_report(results, read_explanations(folder, results))
        )
    return replace(results, _read=folder.large_tables())


def _answer(
    name: str, manifest: dict[str, Any], planned: PlanTables, trials: pd.DataFrame, records: Records
) -> dict[str, Iterable[dict[str, Any]]]:
    study, facts, plan = manifest["study"], manifest["cohorts"][name], planned.plan
    classes, apart = facts["classes"], facts["unscored_splits"]
    # A trial that cohorts share is listed under the first, so only the plan says whose it is.
    outcomes = trials.drop(columns=plan.columns.drop("trial_id"))
    rows = factors.with_factors(
        plan.merge(outcomes, "left", "trial_id"), _patients_per_gene(planned)
    )
    held_out = HeldOut.read(
        records, rows.drop_duplicates("trial_id"), planned.splits, manifest["cohorts"]
    )

    is_apart = rows["split"].isin([int(split) for split in apart])
    splits, ratio = sorted(rows["split"][~is_apart].unique()), facts["test_to_train"]
    tested = planned.splits[
        (planned.splits["part"] == "test") & planned.splits["split"].isin(splits)
    ]
    design = (
        Repeated(splits, ratio, held_out, tested["group"].nunique())
        if ratio
        else Bootstrap(held_out)
    )
    arms = collect_arms(rows[~is_apart], design, classes=len(classes))
    graphs = planned.graphs.drop_duplicates("stored_as").set_index("stored_as")
    unscored = choose(rank_configurations(rows[is_apart]), ARM)
    own_nodes = {model for model, spec in study["models"].items() if "nodes" in spec}
    return {
        "leaderboard": leaderboard_rows(arms, held_out),
        "verdicts": verdict_rows(arms, graphs, margin=study["margin"]),
        "recommendations": [recommendation.recommend(arms, manifest["families"], held_out)],
        "comparisons": comparisons.comparison_rows(arms, margin=study["margin"]),
        "drops": comparisons.drop_rows(arms),
        "breakdown": factors.breakdown_rows(arms),
        "trends": factors.trend_rows(arms),
        "effects": factors.effect_rows(arms, own_nodes),
        "ensembles": rankings.ensemble_rows(arms, held_out),
        "ranks": rankings.rank_rows(arms),
        "calibration": calibration.calibration_rows(arms, held_out),
        "confusion": calibration.confusion_rows(arms, held_out, classes),
        "unscored": calibration.recall_rows(unscored, held_out, classes, apart),
        "learning": learning_rows(arms, records),
    }


def _patients_per_gene(planned: PlanTables) -> dict[str, float]:
    training = (planned.splits["part"] == "train").sum() / planned.splits["split"].nunique()
    genes = planned.genes.groupby(["nodes", "split"])["gene"].nunique().groupby("nodes").mean()
    return (training / genes).to_dict()


def _graph_facts(
    name: str, manifest: dict[str, Any], planned: PlanTables, folder: ResultFolder
) -> dict[str, Any]:
    (spec,) = (one for one in manifest["study"]["cohorts"] if one["name"] == name)
    kinds = {graph["name"]: graph["kind"] for graph in spec["graphs"]}
    try:
        store = GraphStore(folder.graph_store(manifest))
    except InputError:  # the report says which graphs it lacks
        return {}
    return graph_facts(planned.graphs, planned.gene_sets, kinds, store) if kinds else {}
