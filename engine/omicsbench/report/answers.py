"""The report's sections with the evidence for a cohort's answers."""

from collections.abc import Iterator

import pandas as pd

from omicsbench.core.arms import NO_GRAPH, REAL
from omicsbench.core.contrasts import GRAPH, SIGNAL
from omicsbench.core.plantings import LEAST_CARRIER_AUROC
from omicsbench.report import sentences, vega, words
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names

_GRAPH_FREE = "graph-free"
_WITH_A_GRAPH = "with a graph"


def answer_sections(cohort: CohortView) -> Iterator[Section]:
    yield _models(cohort)
    yield from _gains(cohort)
    if not cohort["verdicts"].empty:
        yield _graphs(cohort)
    if not cohort["sites"].empty:
        yield _sites(cohort)
    if not cohort["unscored"].empty:
        shown = "part model graph control label samples recall"
        table = HtmlTable("unscored", cohort["unscored"], shown, ("model",))
        text = f"These have no {cohort.metric.label}, and are left out of all means and tests."
        yield Section("Test parts that lack a class", text, table)


def graphs_against_controls(cohort: CohortView) -> Figure | None:
    verdicts = cohort["verdicts"]
    rivals = {control: f"against {control}" for control in cohort.study.controls}
    if not rivals:
        return None
    by_control = []
    for control, rival in rivals.items():
        columns = {f"gain{end}": verdicts[f"vs_{control}{end}"] for end in ("", "_low", "_high")}
        by_control.append(pd.DataFrame(columns).assign(row=arm_names(verdicts), control=rival))
    gains = pd.concat(by_control).dropna().sort_index(kind="stable")
    if gains.empty:
        return None
    margin = cohort.study.margin
    title = f"{cohort.metric.heading} with the real graph, minus with the control"
    by = vega.Series("control", [*rivals.values()])
    spec = vega.forest(gains, "gain", title, by=by, dodge=True, guides=vega.margin_guides(margin))
    caption = "Right of the line, the real graph is ahead. Bars are 95% intervals; the band is"
    return Figure("graphs-against-controls", f"{caption} ±{margin:g}.", spec)


def leaderboard_figure(cohort: CohortView) -> Figure | None:
    task = cohort.facts.task
    real = _real_arms(cohort).dropna(subset=task.metric.name)
    if real.empty:
        return None
    kinds = [_GRAPH_FREE if graph == NO_GRAPH else _WITH_A_GRAPH for graph in real["graph"]]
    rows = real.assign(row=arm_names(real), kind=kinds)
    by = vega.Series("kind", [_GRAPH_FREE, _WITH_A_GRAPH])
    spec = vega.score_forest(rows, task.metric, by=by, guides=[vega.guide(x=task.chance)])
    return Figure("leaderboard", "The dashed line is chance.", spec)


def _real_arms(cohort: CohortView) -> pd.DataFrame:
    board = cohort["leaderboard"]
    return board[(board["control"] == REAL) & ~board["model"].isin(cohort.facts.subsets)]


def _models(cohort: CohortView) -> Section:
    board = cohort["leaderboard"]
    real = _real_arms(cohort)
    how = "Every score is of patients whom the model had not seen."
    faults = ["diverged", "did not converge"]
    if cohort.facts.task.classes:
        how += f" {sentences.STUDY_CALLS}"
        faults.append("predicted a single class")
    if board["flagged_trials"].any():
        how += f" Flagged counts the chosen trials that {sentences.listed(faults, 'or')}."
    return Section(
        "Signal and models",
        "",
        leaderboard_figure(cohort),
        HtmlTable("leaderboard", real, _score_columns(cohort, real), ("model", "graph")),
        statements=[
            sentences.questions(cohort.results, cohort.name)[SIGNAL],
            sentences.recommendation(cohort.results, cohort.name),
        ],
        how=how,
        key="model",
    )


def _score_columns(cohort: CohortView, board: pd.DataFrame, arm: str = "model graph") -> str:
    """Those that would be the same in every row are left out."""
    score = cohort.metric.name
    others = [metric.name for metric in cohort.facts.task.reported_metrics if metric.name != score]
    if board["seed_sd"].notna().any():
        others.append("seed_sd")
    if board["splits"].nunique() > 1:
        others.append("splits")
    if board["flagged_trials"].any():
        others.append("flagged_trials")
    return f"{arm} {with_interval(score)} {' '.join(others)}"


def _gains(cohort: CohortView) -> Iterator[Section]:
    """The answers that have no section to themselves."""
    stated = sentences.questions(cohort.results, cohort.name)
    sections = []
    names = []
    for asked in map(cohort.facts.asked, cohort["answers"]["question"]):
        question = words.words_of(asked.question)
        sections.append(question.section)
        names.append(question.row.format(title=cohort.manifest.title(asked), subject=asked.subject))
    answers = cohort["answers"].assign(section=sections, row=names)
    for key, title in words.SECTIONS.items():
        rows = answers[answers["section"] == key]
        if len(rows):
            statements = [stated[question] for question in rows["question"]]
            yield Section(
                title, "", _gains_figure(cohort, rows, key), statements=statements, key=key
            )


def _gains_figure(cohort: CohortView, answers: pd.DataFrame, name: str) -> Figure | None:
    tested = answers.dropna(subset="difference")
    if len(tested) < 2:
        return None
    guides = vega.margin_guides(cohort.study.margin)
    spec = vega.forest(tested, "difference", f"{cohort.metric.heading} added", guides=guides)
    return Figure(name, "Bars are 95% intervals.", spec)


def _graphs(cohort: CohortView) -> Section:
    versus = " ".join(f"vs_{control}" for control in cohort.study.controls)
    shown = f"model graph verdict p_holm {versus} upper_bound patients_needed edge_share"
    board = cohort["leaderboard"]
    controls = board[board["control"] != REAL]
    scores = _score_columns(cohort, controls, "model graph control")
    statements = sentences.main_verdicts(cohort.results, cohort.name)
    every_verdict = sentences.verdicts(cohort.results, cohort.name)
    folded = [verdict for verdict in every_verdict if verdict not in statements]
    if against_others := sentences.questions(cohort.results, cohort.name).get(GRAPH):
        statements.append(against_others)
    return Section(
        "Does the graph help?",
        "",
        graphs_against_controls(cohort),
        HtmlTable("verdicts", cohort["verdicts"], shown, ("verdict",)),
        _positive_controls(cohort),
        HtmlTable("controls", controls, scores, ("model",), folded=True) if len(controls) else None,
        statements=statements,
        folded=folded,
        how="Each model is trained again on controls: empty has no edges, and the others are "
        f"shuffled graphs. Differences are in test {cohort.metric.label}. At most is the one-sided "
        "95% bound of the gain over no edges, and patients is about how many would settle it. "
        "For the positive controls, the outcome is shuffled, and neighbours are made to vary "
        "together in half of the patients: along the whole graph, or in a part as large as a "
        "pathway. A model has found that if it then beats itself with no edges, and tells those "
        f"carriers from the others with an AUROC of {LEAST_CARRIER_AUROC:g} or more.",
        key="graph",
    )


def _positive_controls(cohort: CohortView) -> HtmlTable | None:
    controls = cohort["positive_controls"]
    if controls.empty:
        return None
    shown = f"model graph effect found carrier_auroc {with_interval('difference')}"
    headings = {
        "effect": "Planted in",
        "carrier_auroc": "AUROC for carriers",
        "difference": f"{cohort.metric.heading} over no edges",
    }
    return HtmlTable("positive-controls", controls, shown, ("model",), headings=headings)


def _sites(cohort: CohortView) -> Section:
    sites = cohort["sites"]
    score = cohort.metric.name
    arm = cohort.arms[0]
    of_arm = sites[pd.Series(arm_names(sites), sites.index) == arm].dropna(subset=score)
    text = "No model finished on every site."
    if len(of_arm):
        worst = of_arm.loc[of_arm[score].idxmin()]
        best = of_arm.loc[of_arm[score].idxmax()]
        text = (
            f"{arm} scores from {worst[score]:.2f} on {worst['part']} to {best[score]:.2f} on "
            f"{best['part']}."
        )
    shown = f"part samples model graph {with_interval(score)}"
    how = "Overall, each site weighs as much as it has patients. Few patients show little."
    return Section("Each site", text, HtmlTable("sites", sites, shown, ("part", "model")), how=how)
