"""A result folder's tables, in memory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from omicsbase.errors import InputError
from omicsbench.results.manifest import Manifest
from omicsbench.results.tables import PLAN_TABLES

if TYPE_CHECKING:
    from omicsbench.report.figure import Figure

# Folders of versions 1 and 2 have no answers, and lack columns that figures draw.
_NEEDS_REPORT = "This folder is of an earlier release; omicsbench report adds answers and figures"


@dataclass(frozen=True, eq=False)
class PlanTables:
    """What a run knows before it trains."""

    plan: pd.DataFrame
    splits: pd.DataFrame
    genes: pd.DataFrame
    graphs: pd.DataFrame
    stability: pd.DataFrame
    thresholds: pd.DataFrame
    gene_sets: pd.DataFrame
    batches: pd.DataFrame
    dropped: pd.DataFrame

    def of_cohort(self, name: str) -> "PlanTables":
        tables = (getattr(self, table.name) for table in PLAN_TABLES)
        return PlanTables(*(one[one["cohort"] == name] for one in tables))


@dataclass(frozen=True, eq=False, repr=False)
class Results(PlanTables):
    """A result folder's tables, as `run` and `load_results` return them.

    Each is a DataFrame named after its file. docs/results.md gives their columns.

    Attributes
    ----------
    answers, leaderboard, verdicts, recommendations, pooled
        The answers.
    analyses
        The further analyses, in a dictionary by name.
    trials, predictions, curves
        What each trial returned.
    plan, splits, genes, graphs, stability, thresholds, gene_sets, batches, dropped
        What the run knew before it trained.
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

    path: Path
    typed_manifest: Manifest
    trials: pd.DataFrame
    leaderboard: pd.DataFrame
    verdicts: pd.DataFrame
    recommendations: pd.DataFrame
    answers: pd.DataFrame
    pooled: pd.DataFrame
    analyses: dict[str, pd.DataFrame]
    _read: Callable[[str], pd.DataFrame]
    _study: Mapping[str, Any] | None = None  # its keys, if they hold what no file can

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        from omicsbench.report.notebook import all_figures

        if self.answers.empty:
            raise InputError(_NEEDS_REPORT)
        return all_figures(self)

    def _repr_html_(self) -> str:
        from omicsbench.report.notebook import summary

        return f"<p>{_NEEDS_REPORT}</p>" if self.answers.empty else summary(self)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return self.typed_manifest.model_dump()

    # The two tables that can outgrow the memory are read on first use.
    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._read("predictions.parquet")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._read("curves.parquet")

    @property
    def failed(self) -> pd.DataFrame:
        """The trials that failed.

        Returns
        -------
        DataFrame
            Those rows of `trials`. Their column `error` has the cause.

        Examples
        --------
        >>> import omicsbench
        >>> results = omicsbench.load_results("results/planted")
        >>> len(results.failed)
        0
        """
        return self.trials[self.trials["status"] == "failed"]

    @property
    def complete(self) -> bool:
        """Whether every planned trial succeeded.

        Returns
        -------
        bool
            False if any failed or has not run.

        Examples
        --------
        >>> import omicsbench
        >>> results = omicsbench.load_results("results/planted")
        >>> results.complete
        True
        """
        return len(self.trials) - len(self.failed) == self.plan["trial_id"].nunique()

    def __repr__(self) -> str:
        return f"<Results at {self.path}: {len(self.trials)} trials, {len(self.failed)} failed>"
