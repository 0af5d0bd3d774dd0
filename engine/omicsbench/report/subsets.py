"""The report's section on how few genes would do, and whether more patients would help."""

import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.arms import GENES, PATIENTS
from omicsbench.core.metrics import Metric
from omicsbench.report import vega
from omicsbench.report.blocks import CohortView, HtmlTable, Section, with_interval
from omicsbench.report.figure import Figure
from omicsbench.report.sentences import Statement, interval, number

_AXIS_TITLES = {GENES: "Genes", PATIENTS: "Patients to learn from"}


def subset_statements(cohort: CohortView) -> list[Statement]:
    """On the recommended model or, if that has no subsets, on the best one that has."""
    if cohort["subsets"].empty:
        return []
    statements = []
    for axis, rows in cohort.by_arm("subsets").groupby("axis"):
        of_first = rows[rows["arm"] == rows["arm"].iloc[0]]
        state = _smallest_panel if axis == GENES else _more_patients
        statements.append(state(of_first, cohort.metric, cohort.study.margin))
    return statements


def subsets_section(cohort: CohortView) -> Section | None:
    if cohort["subsets"].empty:
        return None
    rows = cohort.by_arm("subsets")
    shown = f"arm axis count {with_interval('score')} {with_interval('loss')} upper_bound"
    headings = {"arm": "Model", "axis": "Fewer", "score": cohort.metric.heading}
    return Section(
        "Fewer genes, fewer patients",
        "",
        *(_figure(axis, of_axis, cohort.metric) for axis, of_axis in rows.groupby("axis")),
        HtmlTable("subsets", rows, shown, ("arm", "axis"), headings=headings),
        statements=subset_statements(cohort),
        how="Each split selects its own genes, and all subsets are scored on the same test "
        "patients. A loss is paired, against the model as the study has it, and at most is its "
        "one-sided 95% bound. Neither is corrected for the choice among the subsets.",
    )


def _smallest_panel(rows: pd.DataFrame, metric: Metric, margin: float) -> Statement:
    """A panel counts only if every larger one holds too, or a lucky one would be named."""
    whole = rows.iloc[-1]
    largest_first = rows.iloc[-2::-1]
    against = f"Against {counted(whole['count'], 'gene')}, {whole['arm']}"
    holding = largest_first[largest_first["loss"].cummax() < margin]
    if holding.empty:
        largest = largest_first.iloc[0]
        detail = f"{against} loses {_loss(largest, metric)} with {largest['count']:,}."
        return Statement("no", f"No panel that was tried loses under {margin:g}.", detail)

    panel = holding.iloc[-1]
    headline = (
        f"The smallest panel that loses under {margin:g} has {counted(panel['count'], 'gene')}."
    )
    detail = f"{against} loses {_loss(panel, metric)} with it."
    is_shown = panel["upper_bound"] < margin
    if not is_shown:
        detail += f" The true loss may be up to {number(panel['upper_bound'], '.2f')}"
        shown = largest_first[largest_first["upper_bound"].cummax() < margin]
        detail += (
            f"; with {shown['count'].iloc[-1]:,} it is shown to be under." if len(shown) else "."
        )
    detail += f" predict and formula take it as --model {panel['subset']!r}."
    return Statement("yes" if is_shown else "inconclusive", headline, detail)


def _more_patients(rows: pd.DataFrame, metric: Metric, margin: float) -> Statement:
    """By the subset that is nearest to half, so that the step is about a doubling."""
    whole = rows.iloc[-1]
    subsets = rows.iloc[:-1]
    half = subsets.iloc[(subsets["count"] - whole["count"] / 2).abs().argmin()]
    detail = (
        f"From {half['count']:,} to {whole['count']:,} patients, {whole['arm']} gains "
        f"{_loss(half, metric)}. A further step of that ratio usually gains less."
    )
    if half["upper_bound"] < margin and half["count"] <= 2 * whole["count"] / 3:
        return Statement("no", "More patients would hardly help.", detail)
    if half["loss_low"] > 0:
        return Statement("yes", "More patients would likely help: the score still rises.", detail)
    return Statement("inconclusive", "More patients may help, but that was not shown.", detail)


def _loss(row: pd.Series, metric: Metric) -> str:
    ends = interval(row["loss_low"], row["loss_high"], ".2f")
    return f"{number(row['loss'])} {metric.label} (95% interval {ends})"


def _figure(axis: str, rows: pd.DataFrame, metric: Metric) -> Figure:
    x = vega.number("count", _AXIS_TITLES[axis], type="log", nice=False, padding=12)
    x["axis"] = {"values": sorted({*rows["count"].tolist()}), "format": "d", "labelOverlap": True}
    y = vega.number("score", f"Test {metric.label}")
    bars = vega.layer("rule", x=x, y=y | {"field": "score_low"}, y2={"field": "score_high"})
    marks = [bars, vega.layer("line", x=x, y=y), vega.points(x=x, y=y)]
    drawn = rows[["arm", "count", "score", "score_low", "score_high"]]
    spec = vega.with_choice(vega.chart(drawn, layer=marks, width=300, height=200), "arm", "Model")
    return Figure(f"subsets-of-{axis}", "Bars are 95% intervals of each score.", spec)
