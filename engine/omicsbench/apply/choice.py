"""Which of a finished study's models to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, require_known, some
from omicsbench.core.arms import CONFIGURATION, REAL
from omicsbench.core.task import SCORE_DECIMALS, Task
from omicsbench.models.data import Settings
from omicsbench.results.labels import arm_trials
from omicsbench.results.results import StoredResults
from omicsbench.stats.arms import best_first, rank_configurations
from omicsbench.steps.selection import GeneSelection

_COHORTS_NAMED = 15  # in a message


@dataclass(frozen=True, eq=False)
class Choice:
    cohort: str
    model: str
    graph: str
    task: Task
    ranked: pd.DataFrame  # its finished trials, as `rank_configurations` gives them

    def best_trials(self) -> pd.DataFrame:
        """Those of the configuration with the best validation score over all splits and seeds."""
        return _best(self.ranked, CONFIGURATION, self.task)

    def stated_times(
        self, times: float | Sequence[float], prevalence: Mapping[str, float] | None
    ) -> list[float]:
        """Refuses either if its task has no use for it."""
        if prevalence and not self.task.classes:
            raise InputError(f"prevalence is for classes, and the model is for {self.task.name}")
        stated = np.atleast_1d(times).tolist()
        if stated and not self.task.has_time:
            raise InputError(f"times are for survival, and the model is for {self.task.name}")
        return stated

    def final_selection(self) -> GeneSelection:
        return self.best_trials()["selection"].iloc[0]

    def final_settings(self) -> Settings:
        """With the number of epochs that its trials chose."""
        trials = self.best_trials()
        settings = dict(trials["parameters"].iloc[0])
        if trials["best_epoch"].notna().all():
            settings["max_epochs"] = round(trials["best_epoch"].median())
        return settings

    def final_blocks(self) -> list[str]:
        """If half the trials took an optional block of the model, every block that one took.

        Blocks stand in for each other, so a vote on each could leave none.
        """
        by_trial = self.best_trials()["blocks"]
        with_any = sum(1 for blocks in by_trial if blocks)
        if with_any < len(by_trial) / 2:
            return []
        return sorted({block for blocks in by_trial for block in blocks})


def choose_model(
    results: StoredResults, cohort: str | None, model: str | None, graph: str | None
) -> Choice:
    """By default the recommended one. A named model's graph is chosen by `_best_graph`."""
    cohorts = list(results.typed_manifest.cohorts)
    if cohort is None and len(cohorts) > 1:
        names = some(cohorts, _COHORTS_NAMED)
        raise InputError(f"the study has the cohorts {names}; name one with --cohort")
    cohort = require_known(cohort or cohorts[0], cohorts, "cohort")
    plan = results.plan[(results.plan["cohort"] == cohort) & (results.plan["control"] == REAL)]
    if model is None:
        (advice,) = results.recommendations.query("cohort == @cohort").to_dict("records")
        if pd.isna(advice["model"]):
            raise InputError(f"no model is recommended: {advice['reason']}; name one with --model")
        model = advice["model"]
        graph = graph or advice["graph"]
    plan = plan[plan["model"] == require_known(model, plan["model"].unique(), "model")]
    if graph is not None:
        require_known(graph, plan["graph"].unique(), f"graph of {model}")
        plan = plan[plan["graph"] == graph]
    task = results.typed_manifest.cohorts[cohort].task
    ranked = rank_configurations(arm_trials(plan, results.trials), task)
    splits_finished = ranked.groupby(["graph", *CONFIGURATION])["split"].transform("nunique")
    ranked = ranked[splits_finished == plan["split"].nunique()]
    if ranked.empty:
        raise InputError(f"no configuration of {model} has finished on every split of {cohort}")
    graph = _best_graph(ranked, task)
    return Choice(cohort, model, graph, task, ranked[ranked["graph"] == graph])


def _best_graph(trials: pd.DataFrame, task: Task) -> str:
    """By validation scores or, for a model that trained on those patients, by test scores."""
    if trials[task.metric.column("validation")].isna().all():
        return trials.groupby("graph")[task.metric.column("test")].mean().idxmax()
    return _best(trials, ["graph", *CONFIGURATION], task)["graph"].iloc[0]


def _best(trials: pd.DataFrame, keys: list[str], task: Task) -> pd.DataFrame:
    """The trials that have the values of `keys` with the best mean validation scores."""
    means = trials.groupby(keys)[task.validation_columns].mean().round(SCORE_DECIMALS)
    best = means.iloc[best_first(means, task)[:1]]
    return trials.merge(best.reset_index()[keys], on=keys)
