"""The report: one HTML file with no outside resource and no patient-level data."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from omicsbase.errors import counted
from omicsbench.report import sentences
from omicsbench.report.answers import answer_sections, graphs_against_controls, leaderboard_figure
from omicsbench.report.behaviour import behaviour_section, validation_sections
from omicsbench.report.blocks import CohortView, HtmlTable, Section
from omicsbench.report.comparisons import comparison_sections
from omicsbench.report.explorer import graph_notes, graph_sections
from omicsbench.report.figure import Figure
from omicsbench.report.genes import gene_sections
from omicsbench.report.headlines import Headline, headlines
from omicsbench.report.methods import methods
from omicsbench.report.over_cohorts import pooled_figures, pooled_sections
from omicsbench.report.page import render_page
from omicsbench.report.references import references_in
from omicsbench.report.settings import setting_sections
from omicsbench.report.subsets import subsets_section
from omicsbench.results.explanations import Explanation
from omicsbench.results.results import StoredResults


@dataclass(frozen=True, eq=False)
class CohortPart:
    view: CohortView
    headlines: list[Headline]
    sections: list[Section]
    further: list[Section]  # which are folded away
    notes: list[str]


def render_report(results: StoredResults, explanations: Sequence[Explanation]) -> str:
    parts = cohort_parts(results, explanations)
    paragraphs = methods(results)
    return render_page(
        "report.html",
        cohorts=parts,
        main_figures=main_figures(results),
        pooled=sentences.pooled_in_short(results),
        pooled_sections=list(pooled_sections(results)),
        sizes=_sizes([part.view for part in parts]),
        problems=sentences.problems(results),
        methods=paragraphs,
        references=references_in(paragraphs),
    )


def cohort_parts(results: StoredResults, explanations: Sequence[Explanation]) -> list[CohortPart]:
    parts = []
    for name in results.typed_manifest.cohorts:
        view = CohortView(results, name)
        sections = list(answer_sections(view))
        behaviour = behaviour_section(view)
        if behaviour:
            sections.append(behaviour)
        sections += validation_sections(view)
        if subsets := subsets_section(view):
            sections.append(subsets)
        for explanation in explanations:
            if explanation.cohort == name:
                sections += gene_sections(view, explanation)
        further = [*comparison_sections(view), *setting_sections(view), *graph_sections(view)]
        notes = [*view.facts.notes, *_dropped(view), *graph_notes(view)]
        parts.append(CohortPart(view, headlines(results, view.name), sections, further, notes))
    return parts


def main_figures(results: StoredResults) -> list[Figure]:
    """The pooled gains of several cohorts, or the figure that says most of a single one."""
    first, *others = results.typed_manifest.cohorts
    if others:
        return pooled_figures(results)
    view = CohortView(results, first)
    figure = graphs_against_controls(view) or leaderboard_figure(view)
    return [figure] if figure else []


def _dropped(view: CohortView) -> list[str]:
    counts = view["dropped"].drop_duplicates(["what", "name", "layer"])["what"].value_counts()
    if counts.empty:
        return []
    named = sentences.listed(counted(count, what) for what, count in counts.items())
    return [f"dropped.csv, beside this report, names the {named} left out."]


def _sizes(views: list[CohortView]) -> Section:
    sizes = [(view.name, view.facts.patients, view.facts.genes) for view in views]
    data = pd.DataFrame(sizes, columns=["cohort", "patients", "genes"])
    data["ratio"] = data["patients"] / data["genes"]
    headings = {"patients": "Samples", "ratio": "Samples per gene"}
    return Section(
        "Cohort sizes",
        f"There are more genes than samples in {(data['ratio'] < 1).sum()} of "
        f"{counted(len(data), 'cohort')}.",
        HtmlTable("cohorts", data, "cohort patients genes ratio", headings=headings),
    )
