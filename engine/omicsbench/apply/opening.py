"""Opens the finished study that `predict` or `explain` was given."""

from omicsbase.paths import PathName
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import Results
from omicsbench.study.load import StudySource


def opened(
    out: PathName | Results, study: StudySource | None
) -> tuple[ResultFolder, Results, StudySource | None]:
    """What `run` returned remembers the tables and classes that were in memory."""
    if isinstance(out, Results):
        study, out = study or out._study, out.path
    return (folder := ResultFolder(out)), folder.read_results(), study
