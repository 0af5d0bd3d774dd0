"""An arm is a model on one graph or control. In each split it picks its best configuration."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.results.vocabulary import CONFIGURATION
from omicsbench.stats.bootstrap import LEAST_PATIENTS, LEAST_PER_CLASS, Bootstrap
from omicsbench.stats.corrected import corrected_estimate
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
    scores: np.ndarray  # test macro-F1 per split or, for a single split, per resample


@dataclass(frozen=True)
class Arms:
    """One cohort's arms, and the test that suits its splits."""

    by_key: dict[ArmKey, Arm]
    estimate: Callable[[np.ndarray], Estimate]
    chance: float
    untestable: str | None = None  # why no difference can be tested, if so

    def score(self, key: ArmKey) -> Estimate:
        return self.estimate(self.by_key[key].scores)

    def difference(self, key: ArmKey, other: ArmKey) -> Estimate:
        return self.estimate(self.by_key[key].scores - self.by_key[other].scores)

    def above_chance(self, key: ArmKey) -> bool:
        return self.score(key).low > self.chance

    def best(self, keys: list[ArmKey]) -> ArmKey | None:
        """Of the complete arms among `keys`, the one with the highest test score."""
        complete = sorted(key for key in keys if self.by_key[key].complete)
        return max(complete, key=lambda key: self.score(key).mean, default=None)


def choose(trials: pd.DataFrame) -> pd.DataFrame:
    """Per split, the trials of the configuration with the best validation score over seeds.

    Ties go to the lower validation log loss, and then to the configuration that sorts first.
    """
    keys = ["split", *CONFIGURATION]
    means = trials.groupby(keys)[["validation_f1_macro", "validation_log_loss"]].mean()
    means["validation_f1_macro"] = -means["validation_f1_macro"].round(9)
    ranked = means.reset_index().sort_values([*means.columns, *CONFIGURATION])
    return trials.merge(ranked.drop_duplicates("split")[keys], on=keys)


def collect_arms(
    trials: pd.DataFrame, predictions: pd.DataFrame, *, classes: list[str], folds: int | None
) -> Arms:
    """`trials` has a row per arm and planned trial of one cohort. A fixed split has no `folds`."""
    splits = np.sort(trials["split"].unique())
    by_key = {}
    bootstrap = None if folds else Bootstrap(predictions)
    for key, planned in trials.groupby(list(ArmKey._fields), sort=False):
        keys = [planned[column] for column in ("split", *CONFIGURATION)]
        usable = planned[(planned["status"] == "ok").groupby(keys).transform("all")]
        chosen = choose(usable)
        per_split = chosen.groupby("split")["test_f1_macro"].mean().reindex(splits)
        by_key[ArmKey(*key)] = Arm(
            chosen=chosen,
            grid=frozenset(usable[["split", *CONFIGURATION]].itertuples(index=False, name=None)),
            complete=bool(per_split.notna().all()),
            scores=bootstrap.f1_macro(chosen["trial_id"]) if bootstrap else per_split.to_numpy(),
        )
    # Guessing scores best when it matches the class shares, and then expects 1 / classes.
    chance = 1 / len(classes)
    if folds:
        return Arms(by_key, partial(corrected_estimate, test_to_train=1 / (folds - 1)), chance)
    assert bootstrap is not None
    needs = f"a test needs {LEAST_PATIENTS} test patients and {LEAST_PER_CLASS} of each class"
    return Arms(by_key, bootstrap.estimate, chance, needs if bootstrap.too_few else None)
