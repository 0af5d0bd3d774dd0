"""Each arm's test scores."""

import numpy as np

from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arm, Arms
from omicsbench.stats.calibration import calibration_scores
from omicsbench.stats.held_out import HeldOut

_DOUBTFUL = "diverged|not_converged|one_class"


def leaderboard_rows(arms: Arms, held_out: HeldOut) -> list[Row]:
    rows = [key._asdict() | _scores(arm, arms, held_out) for key, arm in arms.by_key.items()]
    return sorted(rows, key=lambda row: -np.nan_to_num(row[arms.task.metric.name], nan=-np.inf))


def _scores(arm: Arm, arms: Arms, held_out: HeldOut) -> Row:
    trials, validation = arm.chosen, arms.task.metric.column("validation")
    return {
        **{metric.name: trials[metric.column("test")].mean() for metric in arms.task.metrics},
        **arms.design.score_columns(arm.scores),
        validation: trials[validation].mean(),
        "splits": trials["split"].nunique(),
        "flagged_trials": int(trials["flags"].astype(str).str.contains(_DOUBTFUL).sum()),
        **calibration_scores(trials, held_out),
        "seed_sd": arms.score_by_seed(trials).std(),
    }
