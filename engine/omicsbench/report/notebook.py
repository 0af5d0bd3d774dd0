"""What `Results` shows in a notebook, and its figures as objects."""

from collections.abc import Container
from dataclasses import replace

from omicsbench.report import sentences
from omicsbench.report.figure import Figure
from omicsbench.report.headlines import headlines
from omicsbench.report.html import cohort_parts, main_figures
from omicsbench.report.over_cohorts import pooled_figures
from omicsbench.report.page import render_fragment
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults


def summary(results: StoredResults) -> str:
    cohorts = results.typed_manifest.cohorts
    return render_fragment(
        "notebook.html",
        cohorts=[(name, facts.size(), headlines(results, name)) for name, facts in cohorts.items()],
        pooled=sentences.pooled_in_short(results),
        problems=sentences.problems(results),
        figures=main_figures(results),
        report=ResultFolder(results.path).report,
    )


def all_figures(results: StoredResults) -> dict[str, Figure]:
    """A cohort's are named COHORT-FIGURE. Those of further explanations are numbered."""
    figures = {figure.name: figure for figure in pooled_figures(results)}
    explanations = read_explanations(ResultFolder(results.path), results)
    for part in cohort_parts(results, explanations):
        for section in part.sections + part.further:
            for figure in section.figures:
                name = _unused_name(f"{part.view.name}-{figure.name}", figures)
                figures[name] = replace(figure, name=name)
    return figures


def _unused_name(wanted: str, taken: Container[str]) -> str:
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name
