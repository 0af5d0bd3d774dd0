"""The report's sections on what each choice in the study did to the score."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from omicsbench.core.estimate import ALPHA
from omicsbench.core.metrics import Metric
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import arm_names, listed
from omicsbench.report.vega import layer, name, number

_FEWEST_RANKS = 3  # fewer configurations get no section on their ranks
_TOP_RANKS = 100  # of more configurations, so many get a figure of their own
_MOST_POINTS = 1000  # in the figure of all ranks, which skips ranks evenly to stay within it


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
        data = cohort[table]
        if data.empty:
            continue
        section = make(data, cohort.metric, cohort.results.analyses[table])
        if section:
            yield section


def _breakdown(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    views = dict(list(data.assign(row=data["model"]).groupby("view")))
    spec = vega.score_forest(views["model"].sort_values(metric.name, ascending=False), metric)
    caption = "Each model, with its graph chosen on validation patients too."
    figures = [Figure("best-configurations", caption, spec)]
    cells = views["selection"].assign(selection=lambda rows: rows["level"] + ", " + rows["size"])
    if cells.groupby("model")["selection"].nunique().max() > 1:
        figures.append(_selection_heatmap(cells[["selection", "model", metric.name]], metric))
    for view in ("readout", "graph"):
        if view in views and views[view]["level"].nunique() > 1:
            by = vega.Series("level", whole["level"][whole["view"] == view].unique())
            spec = vega.score_forest(views[view], metric, by=by, dodge=True)
            figures.append(Figure(f"by-{view}", f"Each model by {view}.", spec))
    if len(figures) == 1:  # and then it only repeats the leaderboard
        return None
    shown = f"view model level size {with_interval(metric.name)} seed_sd"
    table = HtmlTable("breakdown", data, shown, ("view", "model"), folded=True)
    by_score = views["model"].sort_values(metric.name)
    worst = by_score.iloc[0]
    best = by_score.iloc[-1]
    text = (
        f"At their best, the models score from {worst[metric.name]:.2f} ({worst['model']}) to "
        f"{best[metric.name]:.2f} ({best['model']})."
    )
    how = "In every split, the configuration with the best validation score is tested."
    return Section("Each model's best configuration", text, *figures, table, how=how)


def _selection_heatmap(cells: pd.DataFrame, metric: Metric) -> Figure:
    x = name("selection", axis={"labelAngle": -40})
    y = name("model")
    scale = {"range": ["#f4f9fd", "#56B4E9"]}
    spec = vega.heatmap(cells, x, y, metric.name, ".2f", (40, 24), title=None, scale=scale)
    caption = f"Test {metric.label} by selector, and by genes or training patients per gene."
    return Figure("selection", caption, spec)


def _effects(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section | None:
    # Where no test can be made, an interval is absent, or spans all that is possible.
    widths = data["effect_high"] - data["effect_low"]
    is_tested = widths < np.ptp(metric.difference_bounds)
    if not is_tested.any():
        return None
    rows = data.assign(row=data["factor"] + ": " + data["level"])
    title = f"{metric.heading} above the factor's average, with its 95% interval"
    by = vega.Series("factor", whole["factor"].unique())
    spec = vega.forest(rows, "effect", title, by=by, guides=[vega.guide(x=0)])
    text = "No choice was shown to differ from the average of its kind."
    clear = rows["row"][rows["p_holm"] < ALPHA].tolist()
    if clear:
        text = f"These differ from the average of their kind: {'; '.join(clear)}."
    how = "One regression of the test score on all factors at once, with Holm's correction."
    figure = Figure("effects", "Each level, with the other factors held.", spec)
    shown = f"factor level {with_interval('effect')} p_holm"
    table = HtmlTable("effects", data, shown, folded=True)
    return Section("What each choice contributes", text, figure, table, how=how)


def _trends(data: pd.DataFrame, metric: Metric, whole: pd.DataFrame) -> Section:
    lines = pd.concat(data.assign(x=data[end]) for end in ("from", "to"))
    lines["y"] = lines["intercept"] + lines["slope"] * lines["x"]
    lines["test"] = np.where(lines["p_holm"] < ALPHA, "significant", "not significant")
    solid_or_dashed = {"domain": ["significant", "not significant"], "range": [[1, 0], [4, 4]]}
    dashes = name("test", scale=solid_or_dashed)
    x = number("x", "Training patients per gene")
    y = number("y", f"Test {metric.label}")
    graphs = vega.Series("graph", whole["graph"].unique()).encoding(data)
    mark = layer("line", x=x, y=y, color=graphs, strokeDash=dashes)
    lines = lines[["model", "graph", "x", "y", "test"]]
    spec = vega.panels(lines, "model", mark, 150, 110, columns=4)
    caption = "Fitted lines, solid where the slope is significant after Holm's correction."
    table = HtmlTable("trends", data, f"model graph {with_interval('slope')} p p_holm", folded=True)
    text = "No model's score was shown to depend on how many genes it gets for each patient."
    clear = arm_names(data[data["p_holm"] < ALPHA])
    if clear:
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
    if len(data) < _FEWEST_RANKS:
        return None
    step = ceil(len(data) / _MOST_POINTS)
    caption = "All configurations." if step == 1 else f"One configuration in {step}."
    figures = [Figure("ranks", caption, _rank_chart(data[::step], metric))]
    if len(data) > _TOP_RANKS:
        spec = _rank_chart(data[:_TOP_RANKS], metric)
        figures.append(Figure("top-ranks", f"The top {_TOP_RANKS}.", spec))
    text = (
        f"The configuration that validation ranks first scores {data[metric.name].iloc[0]:.2f} on "
        f"test patients, and the average one {data[metric.name].mean():.2f}."
    )
    how = (
        "Configurations are ranked within each split, and each rank's scores averaged over "
        "splits. Where the test scores are flat, validation does not tell the better ones."
    )
    return Section("Validation rank against test score", text, *figures, how=how)


def _rank_chart(rows: pd.DataFrame, metric: Metric) -> vega.Spec:
    parts = {metric.column("validation"): "validation", metric.name: "test"}
    long = rows.rename(columns=parts).melt("rank", list(parts.values()), "part", "score")
    x = number("rank", "Rank by validation score", nice=False, padding=8)
    y = number("score", metric.heading)
    style = {"filled": True, "size": 24, "opacity": 0.7}
    part = name("part")
    mark = layer("point", style, x=x, y=y, color=part, shape=part)
    return vega.chart(long, **mark, width=520, height=220)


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
