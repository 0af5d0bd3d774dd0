"""Scores predictions for new patients against their labels."""

import numpy as np
import pandas as pd

from omicsbench.core.task import Task
from omicsbench.stats.bootstrap import Bootstrap
from omicsbench.stats.estimate import ALPHA
from omicsbench.stats.held_out import HeldOut, HeldOutPart

_RESAMPLES = 2000


def external_scores(task: Task, test: HeldOutPart, predictions: np.ndarray) -> pd.DataFrame:
    """A row per metric, with its 95% interval from resampling patients within class.

    There is no interval where patients are too few, or all resamples agree.
    """
    bootstrap, rows = Bootstrap(task.metric, HeldOut({0: test}, {})), np.arange(len(test.labels))
    times, metrics = bootstrap.times_drawn[: 1 + _RESAMPLES], task.reported_metrics
    resampled = {m.name: m.score_resamples(test.labels, predictions, rows, times) for m in metrics}
    scores = pd.DataFrame(resampled)
    low, high = (scores[1:].quantile(end) for end in (ALPHA / 2, 1 - ALPHA / 2))
    table = pd.DataFrame({"score": scores.iloc[0], "low": low, "high": high}).rename_axis("metric")
    table.loc[(high - low < 1e-12) | bool(bootstrap.untestable), ["low", "high"]] = np.nan
    if not bootstrap.untestable:
        # As in a study, which has a bound for a perfect score too.
        deciding = bootstrap.score_columns(bootstrap.scores_of({0: [predictions]}))
        table.loc[task.metric.name] = [*deciding.values()]
    return table.reset_index()
