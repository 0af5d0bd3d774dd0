"""Each arm's test scores."""

from typing import Any

import numpy as np

from omicsbench.metrics import METRICS
from omicsbench.stats.arms import Arms, seed_spread
from omicsbench.stats.calibration import calibration_scores
from omicsbench.stats.held_out import HeldOut

_DOUBTFUL = "diverged|not_converged|one_class"


def leaderboard_rows(arms: Arms, held_out: HeldOut) -> list[dict[str, Any]]:
    others = [metric for metric in (*METRICS, "log_loss") if metric != "f1_macro"]
    rows = [
        {
            **key._asdict(),
            **arms.score(key).columns("f1_macro", 0, 1),
            **{metric: arm.chosen[f"test_{metric}"].mean() for metric in others},
            "validation_f1_macro": arm.chosen["validation_f1_macro"].mean(),
            "splits": arm.chosen["split"].nunique(),
            "flagged_trials": int(arm.chosen["flags"].astype(str).str.contains(_DOUBTFUL).sum()),
            **calibration_scores(arm.chosen, held_out),
            "seed_sd": seed_spread(arm.chosen),
        }
        for key, arm in arms.by_key.items()
    ]
    return sorted(rows, key=lambda row: -np.nan_to_num(row["f1_macro"], nan=-1))
