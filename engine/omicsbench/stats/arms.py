"""An arm is a model on one graph or control. In each split it picks its best configuration."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np
import pandas as pd

from omicsbench.core.arms import ARM, CONFIGURATION, REAL, ArmKey
from omicsbench.core.calibration import ScoreScale
from omicsbench.core.estimate import Estimate
from omicsbench.core.task import Task
from omicsbench.stats.design import DIGITS, OWN_GENES, SHARED_GENES, Design


@dataclass(frozen=True, eq=False)
class Arm:
    chosen: pd.DataFrame  # the trials, over all splits and seeds, of the chosen configurations
    grid: frozenset[tuple[object, ...]]  # each split and configuration whose seeds all finished
    complete: bool  # whether every split had a configuration to choose
    scores: np.ndarray  # see `Design`

    @cached_property
    def selections(self) -> set[tuple[object, ...]]:
        """The selection of genes that it chose in each split, with the graph if it follows one."""
        trials = self.chosen
        follows_graph = [selection.follows_graph for selection in trials["selection"]]
        followed = trials["stored_as"].where(follows_graph, "")
        return set(zip(trials["split"], trials["nodes"], followed, strict=True))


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

    def by_concordance(self) -> "Arms":
        """The real ones with the same choices, but scored by the order of the patients."""
        metric = self.task.concordance
        by_key = {}
        for key in self.real():
            arm = self.by_key[key]
            by_key[key] = replace(arm, scores=self.design.scores(arm.chosen, metric))
        return replace(self, by_key=by_key, task=replace(self.task, metric=metric))  # type: ignore[type-var]

    @property
    def validated(self) -> pd.DataFrame:
        """`ranked`, without the trials that trained on their validation patients."""
        return self.ranked.dropna(subset=self.task.metric.column("validation"))

    def real(self) -> list[ArmKey]:
        """The arms that are no control, and finished on every split."""
        return [key for key, arm in self.by_key.items() if key.control == REAL and arm.complete]

    def score(self, key: ArmKey) -> Estimate:
        return self.design.estimate(self.by_key[key].scores)

    def inflation(self, key: ArmKey, rival: ArmKey) -> float:
        """Of the variance of a difference between these two."""
        share_genes = self.by_key[key].selections == self.by_key[rival].selections
        return SHARED_GENES if share_genes else OWN_GENES

    def difference(self, key: ArmKey, rival: ArmKey) -> Estimate:
        inflation = self.inflation(key, rival)
        scores = self.by_key[key].scores - self.by_key[rival].scores
        difference = self.design.estimate(scores, inflation=inflation)
        if self.task.rests_on_few and not self.design.is_single:
            # By bad luck in its few events a model learns nothing of a gain, and so looks steady.
            return replace(difference, caution=sqrt(OWN_GENES / inflation))
        return difference

    def above_chance(self, key: ArmKey) -> bool:
        return self.score(key).interval.low > self.task.chance

    def best(self, keys: Iterable[ArmKey]) -> ArmKey | None:
        """Of the complete arms among `keys`, the one with the highest test score."""

        def mean_score(key: ArmKey) -> float:
            return round(self.by_key[key].scores[0], DIGITS)

        complete = sorted(key for key in keys if self.by_key[key].complete)
        return max(complete, key=mean_score, default=None)

    def scores_by_split(self, key: ArmKey) -> dict[int, np.ndarray]:
        """The arm's scores for the test patients, averaged over the seeds."""
        by_split = {}
        for split, by_seed in self.design.predictions(self.by_key[key].chosen).items():
            by_split[split] = np.mean([self.task.scores(of_seed) for of_seed in by_seed], axis=0)
        return by_split

    def standardised_scores(self, key: ArmKey) -> dict[int, np.ndarray]:
        """Fits that rank patients alike can differ in size, so each is divided by its own.

        Its level stays, which is the training patients'.
        """
        by_split = self.scores_by_split(key)
        if not self.task.calibrator:
            return by_split
        return {
            split: ScoreScale.around(np.zeros(scores.shape[1]), scores).standardise(scores)
            for split, scores in by_split.items()
        }

    def held_out_scores(self, key: ArmKey) -> np.ndarray:
        """For each of the design's `tested` samples, the mean of those."""
        return self.design.by_sample(self.standardised_scores(key))

    def score_by_seed(self, chosen: pd.DataFrame) -> pd.Series:
        """The mean test score of each seed. Their spread shows training noise alone."""
        return chosen.groupby("seed")[self.task.metric.column("test")].mean()


def rank_configurations(trials: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The trials whose configuration finished with every seed, with its `rank`: lower is better.

    The mean validation scores over seeds decide, and then the name. Ranks compare within a split.
    """
    keys = ["split", *CONFIGURATION, *ARM]
    is_ok = trials["status"] == "ok"
    has_every_seed = is_ok.groupby([trials[key] for key in keys]).transform("all")
    usable = trials[has_every_seed]
    by_configuration = usable.groupby(keys)
    order = best_first(by_configuration[task.validation_columns].mean(), task)
    return usable.assign(rank=np.argsort(order)[by_configuration.ngroup()])


def best_first(validation_scores: pd.DataFrame, task: Task) -> np.ndarray:
    """The positions of the rows. Equal ones stay in their order."""
    return np.lexsort(task.preference(validation_scores)[::-1])


def choose(ranked: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The trials of the best configuration, for each split and each value of the columns `by`."""
    best_rank = ranked.groupby([*by, "split"])["rank"].transform("min")
    return ranked[ranked["rank"] == best_rank]


def collect_arms(trials: pd.DataFrame, design: Design, task: Task) -> Arms:
    """`trials` has a row per arm and planned trial of one cohort."""
    ranked = rank_configurations(trials, task)
    split_count = trials["split"].nunique()
    usable_by_arm = dict(list(ranked.groupby(ARM)))
    by_key = {}
    for key in trials[ARM].drop_duplicates().itertuples(index=False, name=None):
        usable = usable_by_arm.get(key, ranked[:0])
        chosen = choose(usable, [])
        by_key[ArmKey(*key)] = Arm(
            chosen=chosen,
            grid=frozenset(usable[["split", *CONFIGURATION]].itertuples(index=False, name=None)),
            complete=chosen["split"].nunique() == split_count,
            scores=design.scores(chosen),
        )
    return Arms(by_key, ranked, design, task)
