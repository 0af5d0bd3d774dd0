"""The report's first figure, and its sections on which model is best."""

from collections.abc import Iterator

import pandas as pd

from omicsbench.paper.cohorts import COHORTS
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, Figure, Section, Table
from omicsbench.report.sentences import arm_names
from omicsbench.results.vocabulary import NO_GRAPH, REAL

SCORE = "Test macro-F1, with its 95% interval"
SCORE_COLUMNS = {"f1_macro": "Macro-F1", "f1_macro_low": "95% from", "f1_macro_high": "to"}


def graphs_against_controls(cohort: CohortView) -> Figure | None:
    verdicts, margin = cohort["verdicts"], cohort.study["margin"]
    ends = ("", "_low", "_high")
    parts = [
        pd.DataFrame({f"gain{end}": verdicts[f"vs_{control}{end}"] for end in ends}).assign(
            row=arm_names(verdicts), control=f"against {control}"
        )
        for control in cohort.study["controls"]
    ]
    if not parts or (gains := pd.concat(parts).dropna().sort_index(kind="stable")).empty:
        return None
    band = vega.guide("rect", {"color": vega.GREY, "opacity": 0.15}, x=-margin, x2=margin)
    title = "Macro-F1 with the real graph, minus with the control"
    spec = vega.forest(
        gains, "gain", title, by="control", dodge=True, guides=[band, vega.guide(x=0)]
    )
    caption = (
        "Right of the line, the real graph is ahead. Bars are 95% intervals; the band is "
        f"±{margin:g}."
    )
    return Figure("graphs-against-controls", caption, spec)


def answer_sections(cohort: CohortView) -> Iterator[Section]:
    yield _leaderboard(cohort)
    if not (verdicts := cohort["verdicts"]).empty:
        columns = {"model": "Model", "graph": "Graph", "verdict": "Verdict", "p_holm": "p, Holm"}
        columns |= {f"vs_{name}": f"Against {name}" for name in cohort.study["controls"]}
        columns |= {"smallest_detectable": "Detectable", "baseline": "Best graph-free"}
        text = (
            "Differences are in test macro-F1. Detectable is the smallest one against no edges "
            "that this study would find four times in five."
        )
        table = Table("verdicts", verdicts, columns | {"vs_baseline": "Against it"}, ("verdict",))
        yield Section("Verdicts", text, tables=[table])
    if not (pairs := cohort["comparisons"]).empty:
        pairs = pairs.assign(one=arm_names(pairs), other=arm_names(pairs, "other_"))
        columns = {"one": "Model", "other": "Against", "difference": "Ahead by"}
        columns |= {"difference_low": "95% from", "difference_high": "to", "p_holm": "p, Holm"}
        columns |= {"verdict": "Verdict", "smallest_detectable": "Detectable"}
        table = Table("comparisons", pairs, columns, ("one", "verdict"), folded=len(pairs) > 10)
        text = (
            f"Every pair, with Holm's correction over all {len(pairs):,}. Equivalent means within "
            f"±{cohort.study['margin']:g}; not significant is not equivalent."
        )
        yield Section("Model against model", text, tables=[table])
    if cohort.facts["published_as"] and COHORTS[cohort.facts["published_as"]].published:
        yield _published(cohort)
    if not (unscored := cohort["unscored"]).empty:
        columns = {"part": "Test part", "model": "Model", "graph": "Graph", "control": "Control"}
        columns |= {"label": "Class", "samples": "Samples", "recall": "Recall"}
        text = "These have no macro-F1, and are left out of all means and tests."
        yield Section(
            "Test parts that lack a class",
            text,
            tables=[Table("unscored", unscored, columns, ("model",))],
        )


def _leaderboard(cohort: CohortView) -> Section:
    board = cohort["leaderboard"]
    columns = {"model": "Model", "graph": "Graph", "control": "Control", **SCORE_COLUMNS}
    columns |= {"seed_sd": "SD of seeds"} if board["seed_sd"].notna().any() else {}
    columns |= {
        "f1_weighted": "Weighted F1",
        "accuracy": "Accuracy",
        "precision_macro": "Precision",
        "recall_macro": "Recall",
        "auroc": "AUROC",
        "splits": "Splits",
        "flagged_trials": "Flagged",
    }
    real = board[(board["control"] == REAL) & board["f1_macro"].notna()]
    kind = real["graph"].eq(NO_GRAPH).map({True: "graph-free", False: "with a graph"})
    chance = vega.guide(x=1 / len(cohort.facts["classes"]))
    spec = vega.forest(
        real.assign(row=arm_names(real), kind=kind), "f1_macro", SCORE, by="kind", guides=[chance]
    )
    return Section(
        "Leaderboard",
        "Click a heading to sort. Flagged counts the chosen trials that diverged, did not "
        "converge or predicted a single class.",
        [Figure("leaderboard", "The dashed line is chance.", spec)] if len(real) else [],
        [Table("leaderboard", board, columns, ("model", "graph", "control"))],
    )


def _published(cohort: CohortView) -> Section:
    paper = COHORTS[cohort.facts["published_as"]].published
    assert paper is not None
    views = cohort["breakdown"]
    best = (
        views[views["view"] == "model"].set_index("model")["f1_macro"]
        if len(views)
        else pd.Series()
    )
    gnns = best.filter(["gcn", "gin", "sage", "cheb", "gatv2", "mlagnn", "sagn", "gps"])
    rows = [(name, best.get(name), getattr(paper, name)) for name in ("mlp", "elastic_net", "svm")]
    rows += [
        ("worst GNN", gnns.min(), paper.gnn_range[0]),
        ("best GNN", gnns.max(), paper.gnn_range[1]),
    ]
    data = pd.DataFrame(rows, columns=["model", "ours", "paper"]).astype({"ours": float})
    same = "as here" if cohort.study["splits"]["ogbench"] else "unlike this study"
    return Section(
        "Beside the published figures",
        "Test macro-F1 of each model's validation-best configuration. OgBench's are over eight "
        f"GNNs and on its one split, {same}; a test set of that size leaves about ±0.09.",
        tables=[
            Table("published", data, {"model": "Model", "ours": "This study", "paper": "OgBench"})
        ],
    )
