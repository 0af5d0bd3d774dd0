"""From a study's trials to all its tables of answers and analyses."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.core.arms import ARM
from omicsbench.results.manifest import CohortFacts, Manifest, StoredCohortKeys
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables, with_outcomes
from omicsbench.results.tables import ANALYSES, ANSWERS, Row
from omicsbench.stats import calibration, comparisons, factors, rankings
from omicsbench.stats.arms import choose, collect_arms, rank_configurations
from omicsbench.stats.bootstrap import Bootstrap
from omicsbench.stats.design import Design, Repeated
from omicsbench.stats.graph_facts import RowsByTable, graph_facts
from omicsbench.stats.held_out import HeldOut
from omicsbench.stats.leaderboard import leaderboard_rows
from omicsbench.stats.learning import learning_rows
from omicsbench.stats.recommendation import recommend
from omicsbench.stats.verdicts import verdict_rows
from omicsgraph.store.graph_store import GraphStore


def analyse(
    manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records, store: PathName
) -> tuple[dict[str, pd.DataFrame], dict[str, pd.DataFrame]]:
    """The answers, and those analyses that the study allows, each by its table's name."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for name in manifest.cohorts:
        own = planned.of_cohort(name)
        found = _of_models(name, manifest, own, trials, records)
        found |= _of_graphs(manifest.study.cohort(name), own, store)
        for table, content in found.items():
            rows[table] += [{"cohort": name} | row for row in content]
    tasks, controls = [one.task for one in manifest.cohorts.values()], manifest.study.controls
    answers = {table.name: table.frame(rows[table.name], tasks, controls) for table in ANSWERS}
    return answers, {t.name: t.frame(rows[t.name], tasks) for t in ANALYSES if rows[t.name]}


def _of_models(
    name: str, manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records
) -> dict[str, Iterable[Row]]:
    study, facts = manifest.study, manifest.cohorts[name]
    rows = factors.with_factors(with_outcomes(planned.plan, trials), _patients_per_gene(planned))
    distinct = rows.drop_duplicates("trial_id")
    held_out = HeldOut.read(records, distinct, planned.splits, manifest.cohorts)

    is_apart = rows["split"].isin([int(split) for split in facts.unscored_splits])
    design = _design(facts, planned.splits, sorted(rows["split"][~is_apart].unique()), held_out)
    arms = collect_arms(rows[~is_apart], design, facts.task)
    graphs = planned.graphs.drop_duplicates("stored_as").set_index("stored_as")
    unscored = choose(rank_configurations(rows[is_apart], facts.task), ARM)
    own_nodes = {model for model, axes in study.models.items() if "nodes" in axes}
    return {
        "leaderboard": leaderboard_rows(arms, held_out),
        "verdicts": verdict_rows(arms, graphs, margin=study.margin),
        "recommendations": [recommend(arms, manifest.families, held_out)],
        "comparisons": comparisons.comparison_rows(arms, margin=study.margin),
        "drops": comparisons.drop_rows(arms),
        "breakdown": factors.breakdown_rows(arms),
        "trends": factors.trend_rows(arms),
        "effects": factors.effect_rows(arms, own_nodes),
        "ensembles": rankings.ensemble_rows(arms, held_out),
        "ranks": rankings.rank_rows(arms),
        "calibration": calibration.calibration_rows(arms, held_out),
        "confusion": calibration.confusion_rows(arms, held_out, facts.classes),
        "unscored": calibration.recall_rows(
            unscored, held_out, facts.classes, facts.unscored_splits
        ),
        "learning": learning_rows(arms, records),
    }


def _design(
    facts: CohortFacts, parts: pd.DataFrame, scored: list[int], held_out: HeldOut
) -> Design:
    if not facts.test_to_train:
        return Bootstrap(facts.task.metric, held_out)
    tested = parts["group"][(parts["part"] == "test") & parts["split"].isin(scored)]
    return Repeated(facts.task.metric, scored, facts.test_to_train, held_out, tested.nunique())


def _patients_per_gene(planned: PlanTables) -> dict[str, float]:
    training = (planned.splits["part"] == "train").sum() / planned.splits["split"].nunique()
    genes = planned.genes.groupby(["nodes", "split"])["gene"].nunique().groupby("nodes").mean()
    return (training / genes).to_dict()


def _of_graphs(keys: StoredCohortKeys, planned: PlanTables, store: PathName) -> RowsByTable:
    kinds = {graph["name"]: graph["kind"] for graph in keys.graphs}
    try:
        opened = GraphStore(store)
    except InputError:  # the report says which graphs it lacks
        return {}
    return graph_facts(planned.graphs, planned.gene_sets, kinds, opened) if kinds else {}
