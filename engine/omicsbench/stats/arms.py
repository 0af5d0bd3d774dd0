"""An arm is a model on one graph or control. In each split it picks its best configuration."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.arms import ARM, CONFIGURATION, REAL
from omicsbench.core.estimate import Estimate, Interval
from omicsbench.core.task import Task
from omicsbench.core.tasks import Survival
from omicsbench.stats.design import OWN_GENES, SHARED_GENES, Design


class ArmKey(NamedTuple):
    model: str
    graph: str
    control: str

    def named(self, prefix: str = "") -> dict[str, str]:
        return {f"{prefix}model": self.model, f"{prefix}graph": self.graph}


@dataclass(frozen=True, eq=False)
class Arm:
    chosen: pd.DataFrame  # the trials, over all splits and seeds, of the chosen configurations
    grid: frozenset[tuple[object, ...]]  # each split and configuration whose seeds all finished
    complete: bool  # whether every split had a configuration to choose
    scores: np.ndarray

    @cached_property
    def selections(self) -> set[tuple[int, str]]:
        """The selection of genes that it chose in each split."""
        return set(zip(self.chosen["split"], self.chosen["nodes"], strict=True))


@dataclass(frozen=True, eq=False)
class Arms:
    """One cohort's arms, and the test that suits its splits."""

    by_key: dict[ArmKey, Arm]
    ranked: pd.DataFrame  # see `rank_configurations`
    design: Design
    task: Task

    def only(self, models: Container[str]) -> "Arms":
        by_key = {key: arm for key, arm in self.by_key.items() if key.model in models}
        is_kept = self.ranked["model"].isin({key.model for key in by_key})
        return replace(self, by_key=by_key, ranked=self.ranked[is_kept])

    @property
    def validated(self) -> pd.DataFrame:
        """`ranked`, without the trials that trained on their validation patients."""
        return self.ranked.dropna(subset=self.task.metric.column("validation"))

    def score(self, key: ArmKey) -> Interval:
        return self.design.estimate(self.by_key[key].scores).interval

    def difference(self, key: ArmKey, other: ArmKey) -> Estimate:
        one, rival = self.by_key[key], self.by_key[other]
        if one.selections != rival.selections:
            return self.design.estimate(one.scores - rival.scores, inflation=OWN_GENES)
        found = self.design.estimate(one.scores - rival.scores, inflation=SHARED_GENES)
        # By bad luck in its few events a model learns nothing of a gain, and so looks steady.
        is_frail = isinstance(self.task, Survival) and not self.design.is_single
        return replace(found, caution=sqrt(OWN_GENES / SHARED_GENES)) if is_frail else found

    def above_chance(self, key: ArmKey) -> bool:
        return self.score(key).low > self.task.chance

    def best(self, keys: list[ArmKey]) -> ArmKey | None:
        """Of the complete arms among `keys`, the one with the highest test score."""
        complete = sorted(key for key in keys if self.by_key[key].complete)
        return max(complete, key=lambda key: round(self.by_key[key].scores[0], 12), default=None)

    def score_by_seed(self, chosen: pd.DataFrame) -> pd.Series:
        """The mean test score of each seed. Their spread shows training noise alone."""
        return chosen.groupby("seed")[self.task.metric.column("test")].mean()

    def unfinished(self) -> list[ArmKey]:
        """The arms that are no control, and lack some split."""
        return [key for key, arm in self.by_key.items() if key.control == REAL and not arm.complete]

    def real(self) -> list[ArmKey]:
        """The arms that are no control, and finished on every split."""
        return [key for key, arm in self.by_key.items() if key.control == REAL and arm.complete]


def rank_configurations(trials: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The trials whose configuration finished with every seed, with its `rank`: lower is better.

    The mean validation scores over seeds decide, and then the name. Ranks compare within a split.
    """
    keys = ["split", *CONFIGURATION, *ARM]
    whole = (trials["status"] == "ok").groupby([trials[key] for key in keys]).transform("all")
    usable = trials[whole]
    by_configuration = usable.groupby(keys)
    order = best_first(by_configuration[task.validation_columns].mean(), task)
    return usable.assign(rank=np.argsort(order)[by_configuration.ngroup()])


def best_first(validation_scores: pd.DataFrame, task: Task) -> np.ndarray:
    """The positions of the rows. Equal ones stay in their order."""
    return np.lexsort(task.preference(validation_scores)[::-1])


def choose(ranked: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The trials of the best configuration, for each split and each value of the columns `by`."""
    return ranked[ranked["rank"] == ranked.groupby([*by, "split"])["rank"].transform("min")]


def collect_arms(trials: pd.DataFrame, design: Design, task: Task) -> Arms:
    """`trials` has a row per arm and planned trial of one cohort."""
    ranked, splits = rank_configurations(trials, task), trials["split"].nunique()
    usable = dict(list(ranked.groupby(ARM)))
    by_key = {}
    for key in trials[ARM].drop_duplicates().itertuples(index=False, name=None):
        own = usable.get(key, ranked[:0])
        chosen = choose(own, [])
        by_key[ArmKey(*key)] = Arm(
            chosen=chosen,
            grid=frozenset(own[["split", *CONFIGURATION]].itertuples(index=False, name=None)),
            complete=chosen["split"].nunique() == splits,
            scores=design.scores(chosen),
        )
    return Arms(by_key, ranked, design, task)
