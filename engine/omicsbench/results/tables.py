"""Every table of a result folder, with its columns. docs/results.md says what they mean."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from omicsbench.core.priors import shuffles
from omicsbench.core.task import Task
from omicsbench.models.grid import expand
from omicsbench.results.records import EPOCH

Row = dict[str, Any]  # a value by column


class ResultTable:
    """Each of `lines` lists columns. One with a {placeholder} repeats for each of its values.

    {score} is the metric that decides, {other} each further one, and {any} each of both. {usual} is
    {score} and the task's usual ones, and {curve} those of a learning curve.
    {part} is validation and test, {control} each control, and {shuffled} each that shuffles.
    """

    def __init__(self, file: str, *lines: str) -> None:
        self.file = file
        self.name = Path(file).stem
        self._lines = lines

    def columns(self, tasks: Sequence[Task] = (), controls: Sequence[str] = ()) -> list[str]:
        deciding = [task.metric.name for task in tasks]
        metrics = [metric.name for task in tasks for metric in task.metrics]
        usual = [metric.name for task in tasks for metric in task.usual_metrics]
        in_curves = []
        for task in tasks:
            in_curves += [metric.name for metric in task.usual_metrics]
            in_curves.append(task.tie_breaker.name)
        values = {
            "score": deciding,
            "other": [name for name in metrics if name not in deciding],
            "any": metrics,
            "usual": deciding + usual,
            "curve": in_curves,
            "part": HELD_OUT,
            "control": controls,
            "shuffled": shuffles(controls),
        }
        columns: list[str] = []
        for line in self._lines:
            placeholders = dict.fromkeys(re.findall(r"{(\w+)}", line))
            for filled in expand({key: list(values[key]) for key in placeholders}):
                columns += line.format(**filled).split()
        return list(dict.fromkeys(columns))

    def frame(
        self, rows: Any, tasks: Sequence[Task] = (), controls: Sequence[str] = ()
    ) -> pd.DataFrame:
        """`rows` are a list of `Row` or a DataFrame. A column that they lack is blank."""
        return pd.DataFrame(rows, columns=self.columns(tasks, controls))


HELD_OUT = ("validation", "test")
RISK_GROUPS = ("low", "middle", "high")
SCORE = "(omics score)"  # among the variables of adjusted.csv

# The columns of CSV files that hold users' names or other text, whatever it looks like.
TEXT_COLUMNS = (
    "cohort",
    "model",
    "graph",
    "control",
    "verdict",
    "reason",
    "baseline",
    "level",
    "size",
    "other_model",
    "other_graph",
    "label",
    "predicted",
    "gene",
    "other_gene",
    "part",
    "sample",
    "collection",
    "metric",
    "question",
    "answer",
    "sentence",
    "layer",
    "risk_group",
    "name",
    "symbol",
    "other_symbol",
    "direction",
    "gene_set",
    "genes_found",
    "confounder",
    "conclusion",
    "selector",
    "community",
    "members",
    "endpoint",
    "subset",
    "variable",
    "reference",
)

_PLANNED = "trial_id cohort split model graph control seed nodes settings stored_as"
_OUTCOME = "status error flags best_epoch seconds host device finished_at epochs"
_BUILT = "genes edges density isolated power scale_free edges_left edge_share"
_SHAPE = "edges density degree_mean degree_sd isolated components largest_component_share"
_SCORE = "{score} {score}_low {score}_high"
_AGREEMENT = "patients expected observed observed_low observed_high"
_ADJUSTED = "label variable level reference patients measure effect effect_low effect_high p"
_IMPORTANCE = "importance null_importance p passes_null stability null_stability selected"

# What a run knows before it trains.
PLAN = ResultTable("plan.parquet", _PLANNED)
PLANTED = ResultTable("planted.parquet", _PLANNED, "effect strength")
SPLITS = ResultTable("splits.parquet", "cohort split sample part group")
GENES = ResultTable("genes.parquet", "cohort split nodes gene score layer symbol graph control")
GRAPHS = ResultTable("graphs.parquet", "cohort split nodes graph control stored_as", _BUILT)
STABILITY = ResultTable("stability.parquet", "cohort nodes graph splits recurrence null_recurrence")
THRESHOLD_STATISTICS = ResultTable("thresholds.parquet", "cohort graph threshold nodes", _SHAPE)
GENE_SETS = ResultTable("gene_sets.parquet", "collection gene_set gene cohort")
BATCHES = ResultTable("batches.parquet", "cohort column sample level kind")
CLINICAL_VALUES = ResultTable("clinical.parquet", "cohort sample variable number level")
DROPPED = ResultTable("dropped.csv", "cohort what name reason layer")
PLAN_TABLES = (
    PLAN,
    PLANTED,
    SPLITS,
    GENES,
    GRAPHS,
    STABILITY,
    THRESHOLD_STATISTICS,
    GENE_SETS,
    BATCHES,
    CLINICAL_VALUES,
    DROPPED,
)

# What is derived from the records.
TRIALS = ResultTable("trials.parquet", _PLANNED, _OUTCOME, "{part}_{any}")
_EVIDENCE = "difference difference_low difference_high p"
_VERSUS = "vs_{control} vs_{control}_low vs_{control}_high vs_{control}_p"
ANSWERS = (
    ResultTable(
        "leaderboard.csv",
        "cohort model graph control metric score score_low score_high",
        _SCORE,
        "{other} {other}_low {other}_high",
        "validation_{usual}",
        "splits flagged_trials brier brier_low brier_high",
        "calibration_error calibration_error_low calibration_error_high seed_sd",
    ),
    ResultTable(
        "verdicts.csv",
        "cohort model graph verdict reason metric {score} p_holm smallest_detectable",
        "upper_bound more_repeats_help patients_needed",
        _VERSUS,
        "edges_left_{shuffled}",
        "edges baseline baseline_{score}",
        "vs_baseline vs_baseline_low vs_baseline_high vs_baseline_p",
        "reason_code difference difference_low difference_high",
        "genes selector edge_share prediction_correlation found_whole found_part",
    ),
    ResultTable(
        "recommendations.csv",
        "cohort model graph reason",
        "{usual} {usual}_low {usual}_high",
        "optimism reason_code",
    ),
    ResultTable(
        "answers.csv",
        f"cohort question answer {_EVIDENCE} sentence model graph confounder",
        "reason_code conclusion",
    ),
    ResultTable(
        "pooled.csv",
        f"metric model graph cohorts verdict reason {_EVIDENCE} p_holm upper_bound",
        "tau i2 prediction_low prediction_high mean_rank",
        _VERSUS,
        "reason_code found_whole found_part",
    ),
    ResultTable(
        "positive_controls.csv",
        "cohort model graph effect strength found carrier_auroc",
        f"reason_code score {_EVIDENCE} error",
    ),
)
_ANALYSIS_COLUMNS = {
    "standings": "metric model graph score score_low score_high rank mean_rank",
    "sites": f"part samples model graph {_SCORE}",
    "comparisons": "model graph other_model other_graph difference difference_low "
    "difference_high p p_holm verdict smallest_detectable p_t_training_noise_only "
    "p_wilcoxon_training_noise_only",
    "breakdown": f"view model level size {_SCORE} seed_sd",
    "trends": "model graph slope slope_low slope_high intercept from to p p_holm",
    "effects": "factor level effect effect_low effect_high p p_holm",
    "ensembles": f"model top {_SCORE} seed_sd",
    "ranks": "rank validation_{score} {score}",
    "drops": "model graph validation_{score} {score} drop drop_low drop_high",
    "calibration": "model graph confidence accuracy share",
    "confusion": "model graph label predicted share",
    "unscored": "part model graph control label samples recall",
    "roc": "model graph label false_positive_rate sensitivity",
    "risk_groups": "model graph risk_group time survival at_risk survival_low survival_high "
    "events censored",
    "accuracy": "model graph endpoint patients slope slope_low slope_high observed expected "
    "observed_over_expected observed_over_expected_low observed_over_expected_high brier "
    "null_brier",
    "calibration_curve": f"model graph endpoint {_AGREEMENT}",
    "decision_curve": "model graph endpoint threshold net_benefit treating_all",
    "risk_thirds": f"model graph endpoint risk_group {_AGREEMENT}",
    "subsets": "model graph axis subset count score score_low score_high loss loss_low loss_high "
    "upper_bound",
    "cut_points": "model graph label low high",
    "adjusted": f"model graph {_ADJUSTED} widened_low widened_high",
    "agreement": "model graph observed prediction share",
    "learning": "model graph epoch training_loss validation_{curve}",
    "degrees": "graph from to share",
    "hubs": "graph gene degree selected symbol",
    "scale_free": "graph power r2 slope mean_k median_k max_k chosen",
    "pathways": "collection graph control gene_sets voting_auroc degree_auroc edges_inside "
    "null_edges_inside enrichment circular",
}
ANALYSES = tuple(
    ResultTable(f"analyses/{name}.csv", f"cohort {columns}")
    for name, columns in _ANALYSIS_COLUMNS.items()
)

# These two can outgrow the memory, and are written a batch at a time under their Arrow schemas.
LARGE = ("predictions.parquet", "curves.parquet")
PREDICTIONS = pa.schema(
    {
        "trial_id": pa.string(),
        "cohort": pa.string(),
        "split": pa.int64(),
        "sample": pa.string(),
        "part": pa.string(),
        "label": pa.string(),
        "predicted": pa.string(),
        "probabilities": pa.list_(pa.float32()),
        "observed": pa.float64(),
        "event": pa.bool_(),
        "prediction": pa.float64(),
    }
)
CURVES = pa.schema([("trial_id", pa.string()), ("epoch", pa.int64()), *EPOCH])

# In an explanation's folder.
EXPLAINED_GENES = ResultTable(
    "genes.csv", "gene", _IMPORTANCE, "needed symbol direction effect effect_measure"
)
EXPLAINED_EDGES = ResultTable(
    "edges.csv", "gene other_gene", _IMPORTANCE, "needed symbol other_symbol"
)
EXPLAINED_SETS = ResultTable(
    "gene_sets.csv", "collection gene_set measured listed expected p fdr passes_null genes_found"
)
EXPLAINED_CLINICAL = ResultTable("clinical.csv", _ADJUSTED, "importance importance_p passes_null")
EXPLAINED_COMMUNITIES = ResultTable(
    "communities.csv", "community term genes selected importance gene_set members"
)
