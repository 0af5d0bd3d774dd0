"""From a study's trials to its answers, and to the rows of its analyses."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.core.arms import ARM
from omicsbench.core.metrics import METRICS
from omicsbench.results.answers import CohortAnswers, PooledVerdict, PositiveControl
from omicsbench.results.labels import arm_trials
from omicsbench.results.manifest import CohortFacts, Manifest, StoredCohortKeys
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables
from omicsbench.results.tables import Row
from omicsbench.stats import behaviour, comparisons, factors, pooling, rankings
from omicsbench.stats.answers import answer_cohort, candidates, of_omics
from omicsbench.stats.arms import choose, collect_arms, rank_configurations
from omicsbench.stats.clinical_values import ClinicalValues
from omicsbench.stats.design import Design
from omicsbench.stats.graph_facts import RowsByTable, graph_facts
from omicsbench.stats.held_out import HeldOut
from omicsbench.stats.leaderboard import leaderboard_rows, site_rows
from omicsbench.stats.learning import learning_rows
from omicsbench.stats.positive_controls import judge_plantings
from omicsbench.stats.subsets import subset_rows
from omicsbench.stats.validation.in_study import validate_arms
from omicsgraph.store.graph_store import GraphStore


@dataclass(frozen=True, eq=False)
class Analysis:
    cohorts: dict[str, CohortAnswers] = field(default_factory=dict)
    pooled: list[PooledVerdict] = field(default_factory=list)
    # Of the leaderboard, and of those further analyses that the study allows.
    rows: RowsByTable = field(default_factory=lambda: defaultdict(list))


def analyse(
    manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records, store: PathName
) -> Analysis:
    """`trials` are those of the plan and those of the positive controls."""
    analysis = Analysis()
    for name in manifest.cohorts:
        of_cohort = planned.of_cohort(name)
        analysis.cohorts[name], tables = _of_models(name, manifest, of_cohort, trials, records)
        tables |= _of_graphs(manifest.study.cohort(name), of_cohort, store)
        for table, rows in tables.items():
            analysis.rows[table] += [{"cohort": name} | row for row in rows]
    if len(manifest.cohorts) > 1:
        _pool(analysis, manifest)
    return analysis


def _of_models(
    name: str, manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records
) -> tuple[CohortAnswers, dict[str, Iterable[Row]]]:
    study = manifest.study
    facts = manifest.cohorts[name]
    task = facts.task
    rows = factors.with_factors(arm_trials(planned.plan, trials), _patients_per_gene(planned))
    design = _design(rows, manifest, facts, planned, records)
    held_out = design.held_out
    is_unscored = ~rows["split"].isin(design.splits)
    arms = collect_arms(rows[~is_unscored], design, task)
    on_omics = of_omics(arms, facts)
    usable = candidates(arms, facts)

    select_differently = {model for model, axes in study.models.items() if "nodes" in axes}
    tables: dict[str, Iterable[Row]] = {
        "leaderboard": leaderboard_rows(arms),
        "sites": site_rows(arms, facts.split_names) if design.by_size else [],
        "comparisons": comparisons.comparison_rows(usable, margin=study.margin),
        "drops": comparisons.drop_rows(arms),
        "breakdown": factors.breakdown_rows(on_omics),
        "trends": factors.trend_rows(on_omics),
        "effects": factors.effect_rows(on_omics, select_differently),
        "ensembles": rankings.ensemble_rows(on_omics, held_out),
        "ranks": rankings.rank_rows(on_omics),
        "subsets": subset_rows(arms, facts, planned),
        "learning": learning_rows(arms, records),
        **behaviour.behaviour_tables(usable),
        **validate_arms(arms, facts, ClinicalValues.read(planned.clinical)),
    }
    if task.classes:
        unscored = choose(rank_configurations(rows[is_unscored], task), ARM)
        tables["unscored"] = behaviour.recall_rows(
            unscored, held_out, task.classes, facts.unscored_splits
        )
    controls = _positive_controls(manifest, facts, planned, trials, records)
    return answer_cohort(arms, facts, manifest, planned, controls), tables


def _positive_controls(
    manifest: Manifest,
    facts: CohortFacts,
    planned: PlanTables,
    trials: pd.DataFrame,
    records: Records,
) -> list[PositiveControl]:
    if planned.planted.empty:
        return []
    rows = arm_trials(planned.planted, trials)
    design = _design(rows, manifest, facts, planned, records)
    scored = rows[rows["split"].isin(design.splits)]
    return [*judge_plantings(scored, design, facts.task, manifest.study.margin)]


def _design(
    rows: pd.DataFrame,
    manifest: Manifest,
    facts: CohortFacts,
    planned: PlanTables,
    records: Records,
) -> Design:
    """Over the splits of these trials that can be scored."""
    distinct = rows.drop_duplicates(["trial_id", "split"])  # two repeats may draw the same split
    held_out = HeldOut.read(records, distinct, planned.splits, manifest.cohorts)
    scored = sorted(set(rows["split"]) - {int(split) for split in facts.unscored_splits})
    by_site = bool(manifest.study.splits.leave_out)
    return Design(facts.task.metric, held_out, scored, by_size=by_site)


def _pool(analysis: Analysis, manifest: Manifest) -> None:
    independent = manifest.independent_cohorts()
    for metric, leaderboard in pd.DataFrame(analysis.rows["leaderboard"]).groupby("metric"):
        counted = [name for name in leaderboard["cohort"].unique() if name in independent]
        standings = pooling.standings(leaderboard, counted)
        analysis.rows["standings"] += standings.to_dict("records")
        cohorts = [analysis.cohorts[name] for name in counted]
        margin = manifest.study.margin
        verdicts = pooling.pooled_verdicts(cohorts, standings, METRICS[metric], margin=margin)
        analysis.pooled.extend(verdicts)


def _patients_per_gene(planned: PlanTables) -> dict[str, float]:
    """By the label in `nodes`."""
    training = (planned.splits["part"] == "train").sum() / planned.splits["split"].nunique()
    genes = planned.genes.groupby(["nodes", "split", "graph", "control"])["gene"].nunique()
    return (training / genes.groupby("nodes").mean()).to_dict()


def _of_graphs(keys: StoredCohortKeys, planned: PlanTables, store: PathName) -> RowsByTable:
    kinds = {graph["name"]: graph["kind"] for graph in keys.graphs}
    if not kinds:
        return {}
    try:
        opened = GraphStore(store)
    except InputError:  # the report says which graphs it lacks
        return {}
    tables = graph_facts(planned.graphs, planned.gene_sets, kinds, opened)
    symbols = dict(planned.genes[["gene", "symbol"]].drop_duplicates("gene").to_numpy())
    for hub in tables.get("hubs", ()):
        hub["symbol"] = symbols.get(hub["gene"], hub["gene"])
    return tables
