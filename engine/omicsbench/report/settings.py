"""The report's sections on what each choice in the study did to the score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsbench.core.estimate import ALPHA
from omicsbench.core.metrics import Metric
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names, listed
from omicsbench.report.vega import layer, name, number

_TOP_RANKS, _MOST_POINTS = 100, 1000


def setting_sections(cohort: CohortView) -> Iterator[Section]:
    """Each maker gets its cohort's rows, and those of all cohorts, which fix the colours."""
    makers = {
        "breakdown": _breakdown,
        "effects": _effects,
        "trends": _trends,
        "ensembles": _ensembles,
        "ranks": _ranks,
        "drops": _drops,
    }
    for table, make in makers.items():
        if not (data := cohort[table]).empty and (
            section := make(data, cohort.metric, cohort.results.analyses[table])
        ):
            yield section


def _breakdown(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    views = dict(list(data.assign(row=data["model"]).groupby("view")))
    spec = vega.score_forest(views["model"].sort_values(metric.name, ascending=False), metric)
    caption = "Each model, with its graph chosen on validation patients too."
    figures = [Figure("best-configurations", caption, spec)]
    cells = views["selection"].assign(selection=lambda rows: rows["level"] + ", " + rows["size"])
    if cells.groupby("model")["selection"].nunique().max() > 1:
        cells = cells[["selection", "model", metric.name]]
        x = name("selection", axis={"labelAngle": -40})
        shade = {"title": None, "scale": {"range": ["#f4f9fd", "#56B4E9"]}}
        spec = vega.heatmap(cells, x, name("model"), metric.name, ".2f", (40, 24), **shade)
        caption = f"Test {metric.label} by selector, and by genes or training patients per gene."
        figures.append(Figure("selection", caption, spec))
    for view in ("readout", "graph"):
        if view in views and views[view]["level"].nunique() > 1:
            by = vega.Series("level", whole["level"][whole["view"] == view].unique())
            spec = vega.score_forest(views[view], metric, by=by, dodge=True)
            figures.append(Figure(f"by-{view}", f"Each model by {view}.", spec))
    shown = f"view model level size {with_interval(metric.name)} seed_sd"
    table = HtmlTable("breakdown", data, shown, ("view", "model"), folded=True)
    if len(figures) == 1:  # and then it only repeats the leaderboard
        return None
    worst, best = (views["model"].sort_values(metric.name).iloc[end] for end in (0, -1))
    text = (
        f"At their best, the models score from {worst[metric.name]:.2f} ({worst['model']}) to "
        f"{best[metric.name]:.2f} ({best['model']})."
    )
    how = "In every split, the configuration with the best validation score is tested."
    return Section("Each model's best configuration", text, *figures, table, how=how)


def _effects(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    # Where no test can be made, an interval is absent, or spans all that is possible.
    if not (data["effect_high"] - data["effect_low"] < np.ptp(metric.difference_bounds)).any():
        return None
    rows = data.assign(row=data["factor"] + ": " + data["level"])
    title = f"{metric.heading} above the factor's average, with its 95% interval"
    by = vega.Series("factor", whole["factor"].unique())
    spec = vega.forest(rows, "effect", title, by=by, guides=[vega.guide(x=0)])
    text = "No choice was shown to differ from the average of its kind."
    if clear := rows["row"][rows["p_holm"] < ALPHA].tolist():
        text = f"These differ from the average of their kind: {'; '.join(clear)}."
    how = "One regression of the test score on all factors at once, with Holm's correction."
    figure = Figure("effects", "Each level, with the other factors held.", spec)
    shown = f"factor level {with_interval('effect')} p_holm"
    table = HtmlTable("effects", data, shown, folded=True)
    return Section("What each choice contributes", text, figure, table, how=how)


def _trends(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section:
    lines = pd.concat(data.assign(x=data[end]) for end in ("from", "to"))
    outcomes = ["significant", "not significant"]
    lines["y"] = lines["intercept"] + lines["slope"] * lines["x"]
    lines["test"] = np.where(lines["p_holm"] < ALPHA, *outcomes)
    dashes = name("test", scale={"domain": outcomes, "range": [[1, 0], [4, 4]]})
    x, y = number("x", "Training patients per gene"), number("y", f"Test {metric.label}")
    graphs = vega.Series("graph", whole["graph"].unique()).encoding(data)
    mark = layer("line", x=x, y=y, color=graphs, strokeDash=dashes)
    lines = lines[["model", "graph", "x", "y", "test"]]
    spec = vega.panels(lines, "model", mark, 150, 110, columns=4)
    caption = "Fitted lines, solid where the slope is significant after Holm's correction."
    table = HtmlTable("trends", data, f"model graph {with_interval('slope')} p p_holm", folded=True)
    text = "No model's score was shown to depend on how many genes it gets for each patient."
    if clear := arm_names(data[data["p_holm"] < ALPHA]):
        text = f"The score depends on the number of genes for each patient in {listed(clear)}."
    return Section("Patients per gene", text, Figure("patients-per-gene", caption, spec), table)


def _ensembles(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    if data["top"].max() == 1:
        return None
    data = data[data.groupby("model")["top"].transform("max") > 1]
    rows = data.assign(row=data["model"], members="top " + data["top"].astype(str))
    by = vega.Series("members", [f"top {top}" for top in sorted(set(whole["top"]))])
    spec = vega.score_forest(rows, metric, by=by, dodge=True)
    by_size = data.sort_values("top").groupby("model")[metric.name]
    gain = (by_size.last() - by_size.first()).mean()
    shown = f"model top {with_interval(metric.name)} seed_sd"
    return Section(
        "Ensembles",
        f"Averaging a model's best configurations changes its score by {gain:+z.3f} on average.",
        Figure("ensembles", "By the number of configurations.", spec),
        HtmlTable("ensembles", data, shown, folded=True),
        how="The predictions of the configurations with the best validation scores are averaged, "
        "within each split and seed.",
    )


def _ranks(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    if len(data) < 3:
        return None

    def figure(title: str, caption: str, rows: pd.DataFrame) -> Figure:
        parts = {metric.column("validation"): "validation", metric.name: "test"}
        long = rows.rename(columns=parts).melt("rank", [*parts.values()], "part", "score")
        x = number("rank", "Rank by validation score", nice=False, padding=8)
        style, part = {"filled": True, "size": 24, "opacity": 0.7}, name("part")
        mark = layer("point", style, x=x, y=number("score", metric.heading), color=part, shape=part)
        return Figure(title, caption, vega.chart(long, **mark, width=520, height=220))

    step = -(-len(data) // _MOST_POINTS)
    caption = "All configurations." if step == 1 else f"One configuration in {step}."
    figures = [figure("ranks", caption, data[::step])]
    if len(data) > _TOP_RANKS:
        figures.append(figure("top-ranks", f"The top {_TOP_RANKS}.", data[:_TOP_RANKS]))
    text = (
        f"The configuration that validation ranks first scores {data[metric.name].iloc[0]:.2f} on "
        f"test patients, and the average one {data[metric.name].mean():.2f}."
    )
    how = (
        "Configurations are ranked within each split, and each rank's scores averaged over "
        "splits. Where the test scores are flat, validation does not tell the better ones."
    )
    return Section("Validation rank against test score", text, *figures, how=how)


def _drops(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section:
    title = f"Validation minus test {metric.label}, with its 95% interval"
    validation = metric.column("validation")
    parts = {validation: "Validation", metric.name: "Test"}
    spec = vega.forest(data.assign(row=arm_names(data)), "drop", title, guides=[vega.guide(x=0)])
    shown = f"model graph {validation} {metric.name} {with_interval('drop')}"
    return Section(
        "The drop from validation to test",
        f"Validation scores differ from test scores by {data['drop'].mean():+z.2f} on average.",
        Figure("drops", "Of each split's chosen configuration.", spec),
        HtmlTable("drops", data, shown, folded=True, headings=parts),
        how="A validation score is the best of many epochs and settings, and so tends to be too "
        "high. That is why it cannot compare models.",
    )
