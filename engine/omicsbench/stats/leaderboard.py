"""Each arm's test scores: over all splits, and at each site that was left out."""

from collections.abc import Iterator

import numpy as np

from omicsbench.core.flags import DOUBTFUL
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arm, Arms
from omicsbench.stats.design import Design


def leaderboard_rows(arms: Arms) -> list[Row]:
    rows = [key._asdict() | _scores(arm, arms) for key, arm in arms.by_key.items()]
    return sorted(rows, key=lambda row: -np.nan_to_num(row["score"], nan=-np.inf))


def site_rows(arms: Arms, names: dict[str, str]) -> Iterator[Row]:
    """`names` are those of the splits, by number. Each site is a test set of its own."""
    held_out = arms.design.held_out
    for key in arms.real():
        for split, trials in arms.by_key[key].chosen.groupby("split"):
            site = Design(arms.design.metric, held_out, [split])
            size = len(held_out.parts[split].labels)
            where = {"part": names.get(str(split), f"split {split}"), "samples": size}
            yield where | key.named() | site.score_columns(site.scores(trials))


def _scores(arm: Arm, arms: Arms) -> Row:
    design = arms.design
    task = arms.task
    deciding = task.metric
    trials = arm.chosen
    row: Row = {"metric": deciding.name}
    row |= design.estimate(arm.scores).interval.columns("score", *deciding.bounds)
    for metric in (*task.metrics, *task.call_metrics):
        scores = arm.scores if metric.name == deciding.name else design.scores(trials, metric)
        row |= design.score_columns(scores, metric)
    for metric in (deciding, *task.usual_metrics):
        row[metric.column("validation")] = trials[metric.column("validation")].mean()
    return row | {
        "splits": trials["split"].nunique(),
        "flagged_trials": sum(not DOUBTFUL.isdisjoint(flags) for flags in trials["flags"]),
        "seed_sd": arms.score_by_seed(trials).std(),
    }
