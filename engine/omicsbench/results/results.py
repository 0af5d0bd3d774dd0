"""A result folder's tables, in memory."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd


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


@dataclass(frozen=True, eq=False, repr=False)
class Results(PlanTables):
    """A result folder's tables, each named after its file."""

    path: Path
    manifest: dict[str, Any]
    trials: pd.DataFrame
    leaderboard: pd.DataFrame
    verdicts: pd.DataFrame
    recommendations: pd.DataFrame
    analyses: dict[str, pd.DataFrame]
    _read: Callable[[str], pd.DataFrame] = field(kw_only=True)

    # The two tables that can outgrow the memory are read on first use.
    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._read("predictions")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._read("curves")

    @property
    def failed(self) -> pd.DataFrame:
        return self.trials[self.trials["status"] == "failed"]

    @property
    def complete(self) -> bool:
        """Whether every planned trial succeeded."""
        return len(self.trials) - len(self.failed) == self.plan["trial_id"].nunique()

    def __repr__(self) -> str:
        return f"<Results at {self.path}: {len(self.trials)} trials, {len(self.failed)} failed>"
