"""The page on a new cohort. Like the study's report, it holds no id and no measurement."""

from collections.abc import Sequence

import pandas as pd

from omicsbench.core.metrics import METRICS
from omicsbench.report.blocks import HtmlTable, Section, with_interval
from omicsbench.report.page import render_page
from omicsbench.report.sentences import interval, number
from omicsbench.report.validation import ValidationView


def render_validation(
    title: str,
    view: ValidationView,
    scores: pd.DataFrame,
    warnings: Sequence[str],
    methods: Sequence[str],
) -> str:
    """`scores` are those of `predict`, perhaps beside a `rival`'s and their `difference`."""
    sections = [_discrimination(scores), *view.sections()]
    return render_page(
        "validation.html", title=title, sections=sections, warnings=warnings, methods=methods
    )


def _discrimination(scores: pd.DataFrame) -> Section:
    names = [
        METRICS[name].heading if name in METRICS else name.capitalize() for name in scores["metric"]
    ]
    first = scores.iloc[0]
    ends = interval(first["low"], first["high"], ".2f")
    text = f"The {METRICS[first['metric']].label} is {first['score']:.2f} (95% interval {ends})."
    shown = "metric score low high"
    how = "The intervals take the patient as the unit."
    if "rival" in scores:
        ends = interval(first["difference_low"], first["difference_high"], "+.2f")
        text += (
            f" The clinical model scores {first['rival']:.2f} on the same patients, so the "
            f"difference is {number(first['difference'], '+.2f')} ({ends})."
        )
        shown += f" rival {with_interval('difference')}"
        how += " The difference is paired."
    headings = {"low": "95% from", "high": "to", "rival": "Clinical model"}
    table = HtmlTable("scores", scores.assign(metric=names), shown, headings=headings)
    return Section("Discrimination", text, table, how=how)
