"""Opens the finished study that `predict` or `explain` was given."""

from omicsbase.paths import PathName
from omicsbench.report.results import Results
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults
from omicsbench.study.load import StudySource


def opened(
    out: PathName | Results, study: StudySource | None
) -> tuple[ResultFolder, StoredResults, StudySource | None]:
    """What `run` returned remembers the tables and classes that were in memory."""
    if isinstance(out, Results):
        study = study or out._study
        out = out.path
    folder = ResultFolder(out)
    return folder, folder.read_results(), study
