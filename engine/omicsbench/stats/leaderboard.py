"""Each arm's test scores."""

from typing import Any

import numpy as np

from omicsbench.metrics import METRICS
from omicsbench.stats.arms import Arms

_DOUBTFUL = "diverged|not_converged|one_class"


def leaderboard_rows(arms: Arms) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for key, arm in arms.by_key.items():
        score = arms.score(key)
        others = [metric for metric in (*METRICS, "log_loss") if metric != "f1_macro"]
        rows.append(
            {
                **key._asdict(),
                "f1_macro": score.mean,
                "f1_macro_low": np.clip(score.low, 0, 1),
                "f1_macro_high": np.clip(score.high, 0, 1),
                **{metric: arm.chosen[f"test_{metric}"].mean() for metric in others},
                "validation_f1_macro": arm.chosen["validation_f1_macro"].mean(),
                "splits": arm.chosen["split"].nunique(),
                "flagged_trials": int(
                    arm.chosen["flags"].astype(str).str.contains(_DOUBTFUL).sum()
                ),
            }
        )
    return sorted(rows, key=lambda row: -np.nan_to_num(row["f1_macro"], nan=-1))
