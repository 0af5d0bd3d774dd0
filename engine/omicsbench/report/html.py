"""The report: one HTML file with no script, no outside resource and no patient-level data."""

from typing import Any

import jinja2

from omicsbench.report import sentences
from omicsbench.report.plot import forest_plot
from omicsbench.results.folder import Results
from omicsbench.results.vocabulary import REAL
from omicsbench.stats.bootstrap import RESAMPLES


def render_report(results: Results) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("omicsbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        manifest=results.manifest,
        study=results.manifest["study"],
        cohorts=[_cohort(results, name) for name in results.manifest["cohorts"]],
        problems=sentences.problems(results),
        trials=len(results.trials),
        resamples=RESAMPLES,
        number=sentences.number,
        interval=sentences.interval,
        zip=zip,
    )


def _cohort(results: Results, name: str) -> dict[str, Any]:
    facts = results.manifest["cohorts"][name]
    leaderboard = sentences.rows_of(results.leaderboard, name)
    return {
        **facts,
        "name": name,
        "answers": sentences.answers(results, name),
        "leaderboard": leaderboard,
        "plot": forest_plot(leaderboard, chance=1 / len(facts["classes"])),
        "notes": facts["notes"] + _graph_notes(results, name),
    }


def _graph_notes(results: Results, cohort: str) -> list[str]:
    notes = []
    graphs = results.graphs[results.graphs["cohort"] == cohort]
    for name, built in graphs.groupby("graph", sort=False):
        real = built[built["control"] == REAL]
        note = (
            f"Over the splits, {name} averages {real['edges'].mean():,.0f} edges "
            f"among {real['genes'].mean():,.0f} genes."
        )
        shuffled = built[~built["control"].isin([REAL, "empty"])]
        for control, left in shuffled.groupby("control")["edges_left"].mean().items():
            note += f" Its {control} control keeps {left:.0%} of them."
        if unfit := int(real["scale_free"].eq(False).sum()):
            note += (
                f" In {unfit} of {len(real)} builds no power reached the scale-free R² cut, "
                "and the best-fitting one was taken."
            )
        notes.append(note)
    return notes
