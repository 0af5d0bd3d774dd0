"""Scores predictions for new patients against their labels."""

import numpy as np
import pandas as pd

from omicsbench.metrics import METRICS, all_metrics
from omicsbench.stats.bootstrap import Bootstrap
from omicsbench.stats.estimate import ALPHA
from omicsbench.stats.held_out import HeldOut, Tested

_RESAMPLES = 2000


def external_scores(test: Tested, probabilities: np.ndarray) -> pd.DataFrame:
    """A row per metric, with its 95% interval from resampling patients within class.

    There is no interval where patients are too few, or all resamples agree.
    """
    bootstrap, rows = Bootstrap(HeldOut({0: test}, {})), np.arange(len(test.labels))
    drawn = (rows.repeat(times) for times in bootstrap.times_drawn[: 1 + _RESAMPLES].astype(int))
    scores = pd.DataFrame(all_metrics(test.labels[one], probabilities[one]) for one in drawn)
    scores = scores[list(METRICS)].astype(float)
    low, high = (scores[1:].quantile(end) for end in (ALPHA / 2, 1 - ALPHA / 2))
    table = pd.DataFrame({"score": scores.iloc[0], "low": low, "high": high}).rename_axis("metric")
    table.loc[(high - low < 1e-12) | bool(bootstrap.untestable), ["low", "high"]] = np.nan
    if not bootstrap.untestable:
        # As in a study, which has a bound for a perfect score too.
        f1 = bootstrap.estimate_score(bootstrap.scores_of_calls({0: [probabilities]}))
        table.loc["f1_macro"] = [*f1.columns("score", 0, 1).values()]
    return table.reset_index()
