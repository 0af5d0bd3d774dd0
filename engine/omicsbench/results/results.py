"""A result folder's tables, in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from omicsbench.core.reasons import Reason
from omicsbench.results.manifest import Keys, Manifest
from omicsbench.results.tables import PLAN_TABLES


@dataclass(frozen=True, eq=False)
class PlanTables:
    """What a run knows before it trains."""

    plan: pd.DataFrame
    planted: pd.DataFrame
    splits: pd.DataFrame
    genes: pd.DataFrame
    graphs: pd.DataFrame
    stability: pd.DataFrame
    thresholds: pd.DataFrame
    gene_sets: pd.DataFrame
    batches: pd.DataFrame
    clinical: pd.DataFrame
    dropped: pd.DataFrame

    @property
    def trial_count(self) -> int:
        """With those of the positive controls."""
        return self.plan["trial_id"].nunique() + self.planted["trial_id"].nunique()

    def of_cohort(self, name: str) -> "PlanTables":
        tables = {table.name: getattr(self, table.name) for table in PLAN_TABLES}
        return PlanTables(**{key: rows[rows["cohort"] == name] for key, rows in tables.items()})


@dataclass(frozen=True, eq=False, repr=False)
class StoredResults(PlanTables):
    """All that a finished folder holds. `omicsbench.Results` can also show it."""

    path: Path
    typed_manifest: Manifest
    trials: pd.DataFrame
    leaderboard: pd.DataFrame
    verdicts: pd.DataFrame
    recommendations: pd.DataFrame
    answers: pd.DataFrame
    pooled: pd.DataFrame
    positive_controls: pd.DataFrame
    analyses: dict[str, pd.DataFrame]
    _read: Callable[[str], pd.DataFrame]

    @cached_property
    def manifest(self) -> Keys:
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
        if (self.positive_controls["reason_code"] == Reason.UNFINISHED).any():
            return False
        return len(self.trials) - len(self.failed) == self.plan["trial_id"].nunique()

    def __repr__(self) -> str:
        return f"<Results at {self.path}: {len(self.trials)} trials, {len(self.failed)} failed>"
