"""Derives all of a folder's results from its plan and records, without Ray or torch."""

from dataclasses import replace

from omicsbase.paths import PathName
from omicsbase.staging import staging
from omicsbench.report.html import render_report
from omicsbench.results.derived import derive_tables
from omicsbench.results.explanations import read_explanations
from omicsbench.results.folder import ResultFolder
from omicsbench.results.records import Records
from omicsbench.results.results import Results
from omicsbench.results.tables import LARGE
from omicsbench.stats.analysis import analyse


def redo_report(out: PathName) -> Results:
    folder = ResultFolder(out)
    folder.read_plan()  # refuses any other folder before it is touched
    with folder.writing():
        return write_report(folder, keep_reported=True)


def write_report(folder: ResultFolder, *, keep_reported: bool = False) -> Results:
    """With `keep_reported`, results are not replaced by ones that rest on fewer trials."""
    manifest, planned = folder.read_plan()
    records = Records(folder.records)
    if keep_reported:
        records.require(folder.reported_ids())
    with staging(folder.path) as stage:
        trials = derive_tables(planned.plan, records, manifest.cohorts, *map(stage.path, LARGE))
        store = folder.graph_store(manifest)
        answers, analyses = analyse(manifest, planned, trials, records, store)
        tables = vars(planned) | answers | {"trials": trials, "analyses": analyses}
        results = Results(
            path=folder.path, typed_manifest=manifest, _read=folder.read_table, **tables
        )
        page = render_report(results, read_explanations(folder, results))
        folder.write_results(stage, results, page)
    return replace(results, _read=folder.large_tables())
