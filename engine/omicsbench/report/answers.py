"""The report's first figure, and its sections on which model is best."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsbench.core.arms import ARM, NO_GRAPH, REAL
from omicsbench.datasets.ogbench.cohorts import GNNS, GRAPH_FREE_MODELS, OGBENCH_COHORTS, Published
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, Figure, HtmlTable, Section, with_interval
from omicsbench.report.sentences import arm_names


def graphs_against_controls(cohort: CohortView) -> Figure | None:
    verdicts, margin = cohort["verdicts"], cohort.study.margin
    ends = ("", "_low", "_high")
    parts = []
    for control in cohort.study.controls:
        gains = pd.DataFrame({f"gain{end}": verdicts[f"vs_{control}{end}"] for end in ends})
        parts.append(gains.assign(row=arm_names(verdicts), control=f"against {control}"))
    if not parts or (gains := pd.concat(parts).dropna().sort_index(kind="stable")).empty:
        return None
    band = vega.guide("rect", {"color": vega.GREY, "opacity": 0.15}, x=-margin, x2=margin)
    title = f"{cohort.metric.heading} with the real graph, minus with the control"
    guides = [band, vega.guide(x=0)]
    spec = vega.forest(gains, "gain", title, by="control", dodge=True, guides=guides)
    caption = "Right of the line, the real graph is ahead. Bars are 95% intervals; the band is"
    return Figure("graphs-against-controls", f"{caption} ±{margin:g}.", spec)


def answer_sections(cohort: CohortView) -> Iterator[Section]:
    yield _leaderboard(cohort)
    if not (verdicts := cohort["verdicts"]).empty:
        versus = " ".join(f"vs_{name}" for name in cohort.study.controls)
        shown = (
            f"model graph verdict p_holm {versus} upper_bound patients_needed baseline vs_baseline"
        )
        text = (
            f"Differences are in test {cohort.metric.label}. At most is the one-sided 95% bound "
            "of the gain over no edges, and patients is about how many would settle it."
        )
        yield Section("Verdicts", text, HtmlTable("verdicts", verdicts, shown, ("verdict",)))
    if not (pairs := cohort["comparisons"]).empty:
        pairs = pairs.assign(model=arm_names(pairs), against=arm_names(pairs, "other_"))
        shown = f"model against {with_interval('difference')} p_holm verdict smallest_detectable"
        table = HtmlTable("comparisons", pairs, shown, ("model", "verdict"), folded=len(pairs) > 10)
        text = (
            f"Every pair, with Holm's correction over all {len(pairs):,}. Equivalent means within "
            f"±{cohort.study.margin:g}; not significant is not equivalent."
        )
        yield Section("Model against model", text, table)
    name = cohort.facts.published_as if cohort.metric.name == "f1_macro" else None
    if name and (paper := OGBENCH_COHORTS[name].published):
        yield _published(cohort, paper)
    if not (sites := cohort["sites"]).empty:
        shown = f"part samples model graph {with_interval(cohort.metric.name)}"
        text = "Overall, each site weighs as much as it has patients. Few patients show little."
        yield Section("Each site", text, HtmlTable("sites", sites, shown, ("part", "model")))
    if not (unscored := cohort["unscored"]).empty:
        shown = "part model graph control label samples recall"
        table = HtmlTable("unscored", unscored, shown, ("model",))
        text = f"These have no {cohort.metric.label}, and are left out of all means and tests."
        yield Section("Test parts that lack a class", text, table)


def _leaderboard(cohort: CohortView) -> Section:
    board, task, score = cohort["leaderboard"], cohort.facts.task, cohort.metric.name
    seeds = "seed_sd" if board["seed_sd"].notna().any() else ""
    others = " ".join(metric.name for metric in task.reported_metrics if metric.name != score)
    shown = f"model graph control {with_interval(score)} {seeds} {others} splits flagged_trials"
    real = board[(board["control"] == REAL) & board[score].notna()]
    kind = real["graph"].eq(NO_GRAPH).map({True: "graph-free", False: "with a graph"})
    rows, chance = real.assign(row=arm_names(real), kind=kind), vega.guide(x=task.chance)
    spec = vega.score_forest(rows, task.metric, by="kind", guides=[chance])
    return Section(
        "Leaderboard",
        "Click a heading to sort. Flagged counts the chosen trials that diverged, did not "
        "converge or predicted a single class.",
        *([Figure("leaderboard", "The dashed line is chance.", spec)] if len(real) else []),
        HtmlTable("leaderboard", board, shown, tuple(ARM)),
    )


def _published(cohort: CohortView, paper: Published) -> Section:
    views, best = cohort["breakdown"], pd.Series()
    if len(views):
        best = views[views["view"] == "model"].set_index("model")[cohort.metric.name]
    gnns = best.filter(GNNS)
    ours = np.array([*map(best.get, GRAPH_FREE_MODELS), gnns.min(), gnns.max()], float)
    data = pd.DataFrame({"model": [*GRAPH_FREE_MODELS, "worst GNN", "best GNN"]})
    data = data.assign(this_study=ours, paper=[*paper.graph_free, *paper.gnn_range])
    same = "as here" if cohort.study.splits.ogbench else "unlike this study"
    return Section(
        "Beside the published figures",
        f"Test {cohort.metric.label} of each model's validation-best configuration. OgBench's are "
        f"over eight GNNs and on its one split, {same}; a test set of that size leaves about "
        "±0.09.",
        HtmlTable("published", data, "model this_study paper", headings={"paper": "OgBench"}),
    )
