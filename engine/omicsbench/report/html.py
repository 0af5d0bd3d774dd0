"""The report: one HTML file with no outside resource and no patient-level data."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from omicsbench.report import sentences, vega
from omicsbench.report.answers import answer_sections, graphs_against_controls
from omicsbench.report.behaviour import behaviour_sections, explanation_section
from omicsbench.report.blocks import CohortView, Figure, HtmlTable, Section
from omicsbench.report.explorer import graph_notes, graph_sections
from omicsbench.report.methods import methods
from omicsbench.report.over_cohorts import pooled_sections
from omicsbench.report.page import render_page
from omicsbench.report.settings import setting_sections
from omicsbench.results.explanations import Explanation
from omicsbench.results.results import Results


def render_report(results: Results, explanations: Sequence[Explanation]) -> str:
    views = [CohortView(results, name) for name in results.typed_manifest.cohorts]
    return render_page(
        "report.html",
        cohorts=[_cohort(view, explanations) for view in views],
        pooled=sentences.pooled(results),
        pooled_sections=[*pooled_sections(results)],
        sizes=_sizes(views),
        problems=sentences.problems(results),
        methods=methods(results),
        zip=zip,
    )


def _cohort(view: CohortView, explanations: Sequence[Explanation]) -> dict[str, Any]:
    return {
        "facts": view.facts,
        "name": view.name,
        "answers": sentences.answers(view.results, view.name),
        "verdicts": sentences.verdicts(view.results, view.name),
        "forest": graphs_against_controls(view),
        "sections": [
            *answer_sections(view),
            *(explanation_section(one) for one in explanations if one.cohort == view.name),
            *setting_sections(view),
            *behaviour_sections(view),
            *graph_sections(view),
        ],
        "notes": view.facts.notes + graph_notes(view),
    }


def _sizes(views: list[CohortView]) -> Section:
    sizes = [(one.name, one.facts.patients, one.facts.genes) for one in views]
    data = pd.DataFrame(sizes, columns=["cohort", "patients", "genes"])
    data["ratio"] = data["patients"] / data["genes"]
    headings = {"patients": "Samples", "ratio": "Samples per gene"}
    table = HtmlTable("cohorts", data, "cohort patients genes ratio", headings=headings)
    if len(views) == 1:
        return Section("Cohort sizes", "", table)
    x, y = vega.number("ratio", "Samples per measured gene", type="log"), vega.name("cohort")
    spec = vega.chart(data, **vega.points(y=y, x=x), width=420, height={"step": 24})
    figure = Figure("cohort-sizes", "Below 1, there are more genes than samples.", spec)
    return Section("Cohort sizes", "", figure, table)
