"""From a study's trials to all its tables of answers and analyses."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.core.arms import ARM
from omicsbench.core.features import CLINICAL
from omicsbench.core.metrics import METRICS
from omicsbench.core.tasks import Classification
from omicsbench.results.labels import arm_trials
from omicsbench.results.manifest import Manifest, StoredCohortKeys
from omicsbench.results.records import Records
from omicsbench.results.results import PlanTables
from omicsbench.results.tables import ANALYSES, ANSWERS, Row
from omicsbench.stats import behaviour, comparisons, factors, pooling, questions, rankings
from omicsbench.stats.arms import choose, collect_arms, rank_configurations
from omicsbench.stats.design import Design
from omicsbench.stats.graph_facts import RowsByTable, graph_facts
from omicsbench.stats.held_out import HeldOut
from omicsbench.stats.leaderboard import leaderboard_rows, site_rows
from omicsbench.stats.learning import learning_rows
from omicsbench.stats.recommendation import recommend
from omicsbench.stats.verdicts import Gains, unused_graphs, verdict_rows
from omicsgraph.store.graph_store import GraphStore


def analyse(
    manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records, store: PathName
) -> tuple[dict[str, pd.DataFrame], dict[str, pd.DataFrame]]:
    """The answers, and those analyses that the study allows, each by its table's name."""
    rows: dict[str, list[Row]] = defaultdict(list)
    gains: dict[str, Gains] = {}
    for name in manifest.cohorts:
        own = planned.of_cohort(name)
        found, gains[name] = _of_models(name, manifest, own, trials, records)
        found |= _of_graphs(manifest.study.cohort(name), own, store)
        for table, content in found.items():
            rows[table] += [{"cohort": name} | row for row in content]
    if len(manifest.cohorts) > 1:
        rows |= _over_cohorts(manifest, pd.DataFrame(rows["leaderboard"]), gains)
    tasks, controls = [one.task for one in manifest.cohorts.values()], manifest.study.controls
    answers = {table.name: table.frame(rows[table.name], tasks, controls) for table in ANSWERS}
    return answers, {t.name: t.frame(rows[t.name], tasks) for t in ANALYSES if rows[t.name]}


def _of_models(
    name: str, manifest: Manifest, planned: PlanTables, trials: pd.DataFrame, records: Records
) -> tuple[dict[str, Iterable[Row]], Gains]:
    study, facts = manifest.study, manifest.cohorts[name]
    rows = factors.with_factors(arm_trials(planned.plan, trials), _patients_per_gene(planned))
    distinct = rows.drop_duplicates(["trial_id", "split"])  # two repeats may draw the same split
    held_out = HeldOut.read(records, distinct, planned.splits, manifest.cohorts)

    is_apart = rows["split"].isin([int(split) for split in facts.unscored_splits])
    scored, by_site = sorted(rows["split"][~is_apart].unique()), bool(study.splits.leave_out)
    design = Design(facts.task.metric, held_out, scored, by_size=by_site)
    arms = collect_arms(rows[~is_apart], design, facts.task)
    graphs = planned.graphs.drop_duplicates("stored_as").set_index("stored_as")
    variants = {key.model: facts.variant(key.model) for key in arms.by_key}
    # Signal and graphs are asked of the omics alone, or an age could answer for them.
    of_omics = arms.only(
        {n for n in variants if n not in facts.variants and manifest.families[n] != CLINICAL}
    )
    candidates = arms.only({name for name, one in variants.items() if not one.without})
    own_nodes = {model for model, axes in study.models.items() if "nodes" in axes}
    unused, margin = unused_graphs(arms, manifest.graph_is_optional), study.margin
    signal = questions.signal(of_omics, planned.batches, margin=margin)
    is_confounded = signal["answer"] == questions.CONFOUNDED
    batches = None if is_confounded else planned.batches  # or every gain is in doubt already
    verdicts, gains = verdict_rows(
        of_omics, graphs, unused, margin=margin, is_confounded=is_confounded, batches=batches
    )
    if facts.leak:
        signal["sentence"] += (
            f" The scores may be too good: in these files, {facts.leak}. The cohort is left out of "
            "pooled results."
        )
    additions = []
    if facts.clinical:
        additions.append(questions.clinical(arms, variants, margin=margin, batches=batches))
    additions += questions.layers(arms, variants, margin=margin, batches=batches)
    additions += filter(None, [questions.graph(of_omics, unused, margin=margin, batches=batches)])
    answers = [signal, *(questions.unless_confounded(row, signal) for row in additions)]
    recommended = recommend(candidates, manifest.families, signal, unused)
    if "model" in recommended and any(map(questions.may_rest_on_a_batch, answers)):
        recommended["reason"] += f"; but {questions.BATCH_CAVEAT}"
    tables: dict[str, Iterable[Row]] = {
        "leaderboard": leaderboard_rows(arms),
        "answers": answers,
        "verdicts": verdicts,
        "recommendations": [recommended],
        "sites": site_rows(arms, facts.split_names) if by_site else [],
        "comparisons": comparisons.comparison_rows(candidates, margin=margin),
        "drops": comparisons.drop_rows(arms),
        "breakdown": factors.breakdown_rows(of_omics),
        "trends": factors.trend_rows(of_omics),
        "effects": factors.effect_rows(of_omics, own_nodes),
        "ensembles": rankings.ensemble_rows(of_omics, held_out),
        "ranks": rankings.rank_rows(of_omics),
        "learning": learning_rows(arms, records),
        **behaviour.behaviour_tables(candidates),
    }
    if isinstance(facts.task, Classification):
        unscored = choose(rank_configurations(rows[is_apart], facts.task), ARM)
        tables["unscored"] = behaviour.recall_rows(
            unscored, held_out, facts.classes, facts.unscored_splits
        )
    return tables, gains


def _over_cohorts(
    manifest: Manifest, leaderboard: pd.DataFrame, gains: dict[str, Gains]
) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {"pooled": [], "standings": []}
    for metric, board in leaderboard.groupby("metric"):
        cohorts = {name: manifest.cohorts[name] for name in board["cohort"].unique()}
        counted = pooling.independent_cohorts(cohorts)
        standings = pooling.standings(board, counted)
        own = {name: gains[name] for name in counted}
        pooled = pooling.pooled_rows(own, standings, METRICS[metric], margin=manifest.study.margin)
        rows["pooled"] += [{"metric": metric} | row for row in pooled]
        rows["standings"] += standings.to_dict("records")
    return rows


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
    found = graph_facts(planned.graphs, planned.gene_sets, kinds, opened) if kinds else {}
    symbols = dict(planned.genes[["gene", "symbol"]].drop_duplicates("gene").to_numpy())
    for hub in found.get("hubs", ()):
        hub["symbol"] = symbols.get(hub["gene"], hub["gene"])
    return found
