"""What `Results` shows in a notebook, and its figures as objects."""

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
        cohorts=[(name, one.size(), headlines(results, name)) for name, one in cohorts.items()],
        pooled=sentences.pooled_in_short(results),
        problems=sentences.problems(results),
        figures=main_figures(results),
        report=ResultFolder(results.path).report,
    )


def all_figures(results: StoredResults) -> dict[str, Figure]:
    """A cohort's are named COHORT-FIGURE. Those of further explanations are numbered."""
    figures = {one.name: one for one in pooled_figures(results)}
    for part in cohort_parts(results, read_explanations(ResultFolder(results.path), results)):
        for figure in (one for each in (*part.sections, *part.further) for one in each.figures):
            name, number = f"{part.view.name}-{figure.name}", 1
            while (unique := f"{name}-{number}" if number > 1 else name) in figures:
                number += 1
            figures[unique] = replace(figure, name=unique)
    return figures
