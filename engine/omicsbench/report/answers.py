"""The report's sections with the evidence for a cohort's answers."""

from collections.abc import Iterator

import pandas as pd

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.features import CLINICAL
from omicsbench.report import sentences, vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names

_KINDS = ["graph-free", "with a graph"]


def answer_sections(cohort: CohortView) -> Iterator[Section]:
    yield _models(cohort)
    if not (added := cohort["answers"].query("question not in ['signal', 'graph']")).empty:
        yield _additions(cohort, added)
    if not cohort["verdicts"].empty:
        yield _graphs(cohort)
    if not (sites := cohort["sites"]).empty:
        yield _sites(cohort, sites)
    if not (unscored := cohort["unscored"]).empty:
        shown = "part model graph control label samples recall"
        table = HtmlTable("unscored", unscored, shown, ("model",))
        text = f"These have no {cohort.metric.label}, and are left out of all means and tests."
        yield Section("Test parts that lack a class", text, table)


def graphs_against_controls(cohort: CohortView) -> Figure | None:
    verdicts, margin = cohort["verdicts"], cohort.study.margin
    ends, controls = ("", "_low", "_high"), cohort.study.controls
    parts = []
    for control in controls:
        gains = pd.DataFrame({f"gain{end}": verdicts[f"vs_{control}{end}"] for end in ends})
        parts.append(gains.assign(row=arm_names(verdicts), control=f"against {control}"))
    if not parts or (gains := pd.concat(parts).dropna().sort_index(kind="stable")).empty:
        return None
    title = f"{cohort.metric.heading} with the real graph, minus with the control"
    by = vega.Series("control", [f"against {control}" for control in controls])
    spec = vega.forest(gains, "gain", title, by=by, dodge=True, guides=vega.margin_guides(margin))
    caption = "Right of the line, the real graph is ahead. Bars are 95% intervals; the band is"
    return Figure("graphs-against-controls", f"{caption} ±{margin:g}.", spec)


def leaderboard_figure(cohort: CohortView) -> Figure | None:
    board, task = cohort["leaderboard"], cohort.facts.task
    real = board[(board["control"] == REAL) & board[task.metric.name].notna()]
    kind = [_KINDS[graph != NO_GRAPH] for graph in real["graph"]]
    rows, chance = real.assign(row=arm_names(real), kind=kind), vega.guide(x=task.chance)
    spec = vega.score_forest(rows, task.metric, by=vega.Series("kind", _KINDS), guides=[chance])
    return Figure("leaderboard", "The dashed line is chance.", spec) if len(real) else None


def _models(cohort: CohortView) -> Section:
    board = cohort["leaderboard"]
    real = board[board["control"] == REAL]
    stated = sentences.questions(cohort.results, cohort.name)
    how = "Every score is of patients whom the model had not seen."
    if cohort.facts.task.logits > 1:
        how += f" {sentences.STUDY_CALLS}"
    if board["flagged_trials"].any():
        one_class = ["predicted a single class"] * (cohort.facts.task.logits > 1)
        faults = sentences.listed(["diverged", "did not converge", *one_class], "or")
        how += f" Flagged counts the chosen trials that {faults}."
    return Section(
        "Signal and models",
        "",
        leaderboard_figure(cohort),
        HtmlTable("leaderboard", real, _score_columns(cohort, real), ("model", "graph")),
        statements=[
            *filter(None, [stated.get("signal")]),
            sentences.recommendation(cohort.results, cohort.name),
        ],
        how=how,
        key="model",
    )


def _score_columns(cohort: CohortView, board: pd.DataFrame, arm: str = "model graph") -> str:
    """Those that would be the same in every row are left out."""
    score, metrics = cohort.metric.name, cohort.facts.task.reported_metrics
    others = [metric.name for metric in metrics if metric.name != score]
    others += ["seed_sd"] if board["seed_sd"].notna().any() else []
    others += ["splits"] if board["splits"].nunique() > 1 else []
    others += ["flagged_trials"] if board["flagged_trials"].any() else []
    return f"{arm} {with_interval(score)} {' '.join(others)}"


def _additions(cohort: CohortView, added: pd.DataFrame) -> Section:
    stated = sentences.questions(cohort.results, cohort.name)
    names = [
        "the omics, to the clinical variables" if one == CLINICAL else one.removeprefix("layer:")
        for one in added["question"]
    ]
    rows = added.assign(row=names).dropna(subset="difference")
    title, guides = f"{cohort.metric.heading} added", vega.margin_guides(cohort.study.margin)
    spec = vega.forest(rows, "difference", title, guides=guides)
    return Section(
        "What each kind of data adds",
        "",
        Figure("additions", "Bars are 95% intervals.", spec) if len(rows) > 1 else None,
        statements=[stated[question] for question in added["question"]],
        key="additions",
    )


def _graphs(cohort: CohortView) -> Section:
    results, board = cohort.results, cohort["leaderboard"]
    versus = " ".join(f"vs_{name}" for name in cohort.study.controls)
    shown = f"model graph verdict p_holm {versus} upper_bound patients_needed"
    controls = board[board["control"] != REAL]
    scores = _score_columns(cohort, controls, "model graph control")
    main = sentences.main_verdicts(results, cohort.name)
    against_others = sentences.questions(results, cohort.name).get("graph")
    return Section(
        "Does the graph help?",
        "",
        graphs_against_controls(cohort),
        HtmlTable("verdicts", cohort["verdicts"], shown, ("verdict",)),
        HtmlTable("controls", controls, scores, ("model",), folded=True) if len(controls) else None,
        statements=[*main, *filter(None, [against_others])],
        folded=[one for one in sentences.verdicts(results, cohort.name) if one not in main],
        how="Each model is trained again on controls: empty has no edges, and the others are "
        f"shuffled graphs. Differences are in test {cohort.metric.label}. At most is the one-sided "
        "95% bound of the gain over no edges, and patients is about how many would settle it.",
        key="graph",
    )


def _sites(cohort: CohortView, sites: pd.DataFrame) -> Section:
    score, arm = cohort.metric.name, cohort.arms[0]
    own = sites[pd.Series(arm_names(sites), sites.index) == arm].dropna(subset=score)
    text = "No model finished on every site."
    if len(own):
        worst, best = own.loc[own[score].idxmin()], own.loc[own[score].idxmax()]
        text = (
            f"{arm} scores from {worst[score]:.2f} on {worst['part']} to {best[score]:.2f} on "
            f"{best['part']}."
        )
    shown = f"part samples model graph {with_interval(score)}"
    how = "Overall, each site weighs as much as it has patients. Few patients show little."
    return Section("Each site", text, HtmlTable("sites", sites, shown, ("part", "model")), how=how)
