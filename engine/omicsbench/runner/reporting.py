"""Derives all of a folder's results from its plan and records, without Ray or torch."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from omicsbase.paths import PathName
from omicsbase.staging import staging
from omicsbench.report.answer_tables import answer_rows
from omicsbench.report.html import render_report
from omicsbench.report.page import bundle_scripts
from omicsbench.report.results import Results
from omicsbench.results.derived import derive_tables
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import Manifest
from omicsbench.results.records import Records
from omicsbench.results.tables import ANALYSES, ANSWERS, LARGE
from omicsbench.stats.analysis import Analysis, analyse


def redo_report(out: PathName) -> Results:
    folder = ResultFolder(out)
    folder.read_plan()  # refuses any other folder before it is touched
    with folder.writing():
        return write_report(folder, keep_reported=True)


def write_report(folder: ResultFolder, *, keep_reported: bool = False) -> Results:
    """With `keep_reported`, results are not replaced by ones that rest on fewer trials."""
    bundle_scripts()  # while the statistics are computed
    manifest, planned = folder.read_plan()
    records = Records(folder.records)
    if keep_reported:
        records.require(folder.reported_ids())
    with staging(folder.path) as stage:
        predictions, curves = map(stage.path, LARGE)
        trials = derive_tables(planned.plan, records, manifest.cohorts, predictions, curves)
        all_trials = pd.concat([trials, *_planted_trials(planned.planted, records, manifest)])
        analysis = analyse(manifest, planned, all_trials, records, folder.graph_store(manifest))
        results = Results(
            path=folder.path,
            typed_manifest=manifest,
            trials=trials,
            analyses=_analyses(analysis, manifest),
            _read=folder.read_table,
            **vars(planned),
            **_answers(analysis, manifest),
        )
        page = render_report(results, read_explanations(folder, results))
        folder.write_results(stage, results, page)
    return replace(results, _read=folder.large_tables())


def _planted_trials(
    planted: pd.DataFrame, records: Records, manifest: Manifest
) -> list[pd.DataFrame]:
    """Their outcomes are made up, so they stay out of the folder's trials and predictions."""
    if planted.empty:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        predictions, curves = (Path(scratch, name) for name in LARGE)
        return [derive_tables(planted, records, manifest.cohorts, predictions, curves)]


def _answers(analysis: Analysis, manifest: Manifest) -> dict[str, pd.DataFrame]:
    rows = analysis.rows | answer_rows(manifest, analysis.cohorts, analysis.pooled)
    controls = manifest.study.controls
    return {
        table.name: table.frame(rows[table.name], manifest.tasks, controls) for table in ANSWERS
    }


def _analyses(analysis: Analysis, manifest: Manifest) -> dict[str, pd.DataFrame]:
    filled = [table for table in ANALYSES if analysis.rows.get(table.name)]
    return {table.name: table.frame(analysis.rows[table.name], manifest.tasks) for table in filled}
