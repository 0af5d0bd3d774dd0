"""What `run` and `load_results` return: a folder's tables, which can show themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from omicsbase.errors import InputError
from omicsbase.paths import PathName
from omicsbench.results.folder import ResultFolder
from omicsbench.results.results import StoredResults

if TYPE_CHECKING:
    from omicsbench.report.figure import Figure

# Folders of versions 1 and 2 have no answers, and lack columns that figures draw.
_NEEDS_REPORT = "This folder is of an earlier release; omicsbench report adds answers and figures"


@dataclass(frozen=True, eq=False, repr=False)
class Results(StoredResults):
    """A result folder's tables, as `run` and `load_results` return them.

    Each is a DataFrame named after its file. docs/results.md gives their columns.

    Attributes
    ----------
    answers, leaderboard, verdicts, recommendations, pooled, positive_controls
        The answers.
    analyses
        The further analyses, in a dictionary by name.
    trials, predictions, curves
        What each trial returned.
    plan, planted, splits, genes, graphs, stability, thresholds, gene_sets, batches, dropped
        What the run knew before it trained.
    clinical
        The values of the clinical variables.
    manifest
        The study as it ran: the content of manifest.json.
    figures
        The report's figures by name, each a `Figure`.
    path
        The folder.

    Examples
    --------
    >>> import omicsbench
    >>> results = omicsbench.load_results("results/planted")
    >>> results.leaderboard["control"][0], results.manifest["cohorts"]["planted"]["classes"]
    ('real', ['coupled', 'independent'])
    """

    _study: Mapping[str, object] | None = None  # its keys, if they hold what no file can

    # Drawing is imported on first use, so that reading tables does not wait for it.
    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        from omicsbench.report.notebook import all_figures

        if self.answers.empty:
            raise InputError(_NEEDS_REPORT)
        return all_figures(self)

    def _repr_html_(self) -> str:
        from omicsbench.report.notebook import summary

        return f"<p>{_NEEDS_REPORT}</p>" if self.answers.empty else summary(self)


def load_results(out: PathName) -> Results:
    """Open a finished study's result folder. This needs neither Ray nor torch.

    Parameters
    ----------
    out
        The folder, as a path or a URL.

    Returns
    -------
    Results
        Its tables.

    Examples
    --------
    >>> import omicsbench
    >>> omicsbench.load_results("results/planted").recommendations["model"].tolist()
    ['graphridge']
    """
    return Results(**vars(ResultFolder(out).read_results()))
