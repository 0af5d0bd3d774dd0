"""An arm is a model on one graph or control. In each split it picks its best configuration."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.results.vocabulary import ARM, CONFIGURATION, REAL
from omicsbench.stats.design import Design
from omicsbench.stats.estimate import Estimate


class ArmKey(NamedTuple):
    model: str
    graph: str
    control: str


@dataclass(frozen=True, eq=False)
class Arm:
    chosen: pd.DataFrame  # the trials, over all splits and seeds, of the chosen configurations
    grid: frozenset[tuple[object, ...]]  # each split and configuration whose seeds all finished
    complete: bool  # whether every split had a configuration to choose
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Arms:
    """One cohort's arms, and the test that suits its splits."""

    by_key: dict[ArmKey, Arm]
    ranked: pd.DataFrame  # see `rank_configurations`
    design: Design
    chance: float

    def score(self, key: ArmKey) -> Estimate:
        return self.design.estimate_score(self.by_key[key].scores)

    def difference(self, key: ArmKey, other: ArmKey) -> Estimate:
        return self.design.estimate(self.by_key[key].scores - self.by_key[other].scores)

    def above_chance(self, key: ArmKey) -> bool:
        return self.score(key).low > self.chance

    def best(self, keys: list[ArmKey]) -> ArmKey | None:
        """Of the complete arms among `keys`, the one with the highest test score."""
        complete = sorted(key for key in keys if self.by_key[key].complete)
        return max(complete, key=lambda key: self.score(key).mean, default=None)

    def real(self) -> list[ArmKey]:
        """The arms that are no control, and finished on every split."""
        return [key for key, arm in self.by_key.items() if key.control == REAL and arm.complete]


def rank_configurations(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials whose configuration finished with every seed, with its `rank`: lower is better.

    The mean validation macro-F1 over seeds decides, then the validation log loss, then the name.
    Ranks compare within a split.
    """
    keys = ["split", *CONFIGURATION, *ARM]
    whole = (trials["status"] == "ok").groupby([trials[key] for key in keys]).transform("all")
    usable = trials[whole]
    by_configuration = usable.groupby(keys)
    means = by_configuration[["validation_f1_macro", "validation_log_loss"]].mean()
    order = np.lexsort((means["validation_log_loss"], -means["validation_f1_macro"].round(9)))
    return usable.assign(rank=np.argsort(order)[by_configuration.ngroup()])


def choose(ranked: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The trials of the best configuration, for each split and each value of the columns `by`."""
    return ranked[ranked["rank"] == ranked.groupby([*by, "split"])["rank"].transform("min")]


def collect_arms(trials: pd.DataFrame, design: Design, *, classes: int) -> Arms:
    """`trials` has a row per arm and planned trial of one cohort."""
    ranked, splits = rank_configurations(trials), trials["split"].nunique()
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
    # Guessing scores best when it matches the class shares, and then expects 1 / classes.
    return Arms(by_key, ranked, design, 1 / classes)


def seed_spread(chosen: pd.DataFrame) -> float:
    """The SD over seeds of the test score. It shows training noise alone."""
    return float(chosen.groupby("seed")["test_f1_macro"].mean().std())
