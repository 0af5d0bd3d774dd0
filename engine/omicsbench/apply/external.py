"""Scores predictions for new patients against their labels, and against what the study promised."""

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from omicsbench.core.estimate import ALPHA, Interval
from omicsbench.core.metrics import ConfusionMetric, Metric
from omicsbench.core.survival_metrics import IntegratedBrier
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Survival
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart


def external_scores(
    task: Task, test: HeldOutPart, predictions: np.ndarray, positive: str | None, notes: list[str]
) -> pd.DataFrame:
    """A row per metric, with its 95% interval unless the patients are too few."""
    metrics = {one.name: one for one in (task.metric, *task.reported_metrics)}
    if isinstance(task, Survival) and not metrics[IntegratedBrier.name].can_score(test.labels):
        del metrics[IntegratedBrier.name]
        notes.append(
            f"There is no Brier score, because the study's reaches to the time {task.times[-1]:g}, "
            "and no patient here was followed for that long."
        )
    design, rows = Design(task.metric, HeldOut({0: test}, {}), [0]), []
    for name, metric in metrics.items():
        rows.append((name, *_estimate(design, metric, predictions)))
    for label, name in enumerate(task.outputs if isinstance(task, Classification) else ()):
        if len(task.outputs) > 2 or name == positive:
            suffix = f" for {name}" if len(task.outputs) > 2 else ""
            has_it, is_called = test.labels == label, predictions.argmax(axis=1) == label
            for metric_name, among in (("sensitivity", has_it), ("specificity", ~has_it)):
                share = _share((is_called == has_it)[among], test.groups[among])
                rows.append((metric_name + suffix, *share))
    table = pd.DataFrame(rows, columns=["metric", "score", "low", "high"])
    return table.assign(low=np.nan, high=np.nan) if design.untestable else table


def _estimate(design: Design, metric: Metric, predictions: np.ndarray) -> Interval:
    scores = design.scores_of({0: [predictions]}, metric)
    found = design.estimate(scores, unit=scores[0] if metric.has_unit else 1).interval
    score, low, high = found.columns("", *metric.bounds).values()
    return Interval(score, np.nan, np.nan) if design.untestable else Interval(score, low, high)


def _share(is_right: np.ndarray, groups: np.ndarray) -> Interval:
    """With Clopper and Pearson's exact interval, in which a patient's samples count as one."""
    if not (patients := len(np.unique(groups))):
        return Interval(np.nan, np.nan, np.nan)
    share = is_right.mean()
    return Interval(share, *proportion_confint(share * patients, patients, ALPHA, "beta"))


def shortfall(task: Task, test: HeldOutPart, raw: np.ndarray, promised: Interval) -> str | None:
    """What to say if the new cohort scores at chance, or clearly below the study.

    `raw` are the predictions before calibration, whose calls are made as the study's were.
    """
    design = Design(task.metric, HeldOut({0: test}, {}), [0])
    score, low, high = _estimate(design, task.metric, raw)
    rule = ", with calls made as in the study" if isinstance(task.metric, ConfusionMetric) else ""
    error = np.hypot(high - score, promised.value - promised.low)
    is_lower = promised.value - score > error or (np.isnan(high) and score < promised.low)
    faults = {
        "not clearly above chance": low <= task.chance,
        "below what the study promised": is_lower,
    }
    if not any(faults.values()):
        return None
    return (
        f"Here the model scores {score:.2f} {task.metric.label}{rule}, which is "
        f"{' and '.join(fault for fault, holds in faults.items() if holds)}. The study gave "
        f"{promised.value:.2f} ({promised.low:.2f} to {promised.high:.2f})."
        + (
            " These patients, their labels or their platform differ from the study's."
            if is_lower
            else ""
        )
    )
