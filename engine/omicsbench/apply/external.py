"""Scores predictions for new patients against their labels, and against what the study promised."""

import re

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from omicsbench.core.survival_metrics import IntegratedBrier
from omicsbench.core.task import Task
from omicsbench.core.tasks import Survival
from omicsbench.stats.design import Design
from omicsbench.stats.estimate import ALPHA, Interval
from omicsbench.stats.held_out import HeldOut, HeldOutPart

_NEGATIVE = re.compile(
    r"(?<![a-z])(control|ctrl|ctl|normal|healthy|benign|unaffected|alive|neg|non|false)"
    r"|(?<![a-z])no(rec|rel|resp|t?(?![a-z]))|^0|^n$|(neg(ative)?|-)$",
    re.IGNORECASE,
)
_POSITIVE = re.compile(r"(pos(itive)?|\+)$|^cases?$", re.IGNORECASE)


def positive_class(classes: tuple[str, ...], sizes: list[int]) -> str:
    """Of two, the one that is not named like a control, or is named positive, or is the rarer."""

    def rank(name: str) -> tuple[bool, bool, int]:
        return bool(_NEGATIVE.search(name)), not _POSITIVE.search(name), sizes[classes.index(name)]

    return min(classes, key=rank)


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
        scores = design.scores_of({0: [predictions]}, metric)
        found = design.estimate(scores, unit=scores[0] if metric.has_unit else 1).interval
        rows.append((name, *found.columns("", *metric.bounds).values()))
    for label, name in enumerate(task.outputs if positive else ()):
        if len(task.outputs) > 2 or name == positive:
            suffix = f" for {name}" if len(task.outputs) > 2 else ""
            has_it, is_called = test.labels == label, predictions.argmax(axis=1) == label
            for metric_name, among in (("sensitivity", has_it), ("specificity", ~has_it)):
                share = _share((is_called == has_it)[among], test.groups[among])
                rows.append((metric_name + suffix, *share))
    table = pd.DataFrame(rows, columns=["metric", "score", "low", "high"])
    return table.assign(low=np.nan, high=np.nan) if design.untestable else table


def _share(is_right: np.ndarray, groups: np.ndarray) -> Interval:
    """With Clopper and Pearson's exact interval, in which a patient's samples count as one."""
    if not (patients := len(np.unique(groups))):
        return Interval(np.nan, np.nan, np.nan)
    share = is_right.mean()
    return Interval(share, *proportion_confint(share * patients, patients, ALPHA, "beta"))


def shortfall(task: Task, scores: pd.DataFrame, promised: Interval) -> str | None:
    """What to say if the new cohort scores at chance, or clearly below the study."""
    score, low, high = scores.set_index("metric").loc[task.metric.name]
    error = np.hypot(high - score, promised.value - promised.low)
    is_lower = promised.value - score > error or (np.isnan(high) and score < promised.low)
    faults = {
        "not clearly above chance": low <= task.chance,
        "below what the study promised": is_lower,
    }
    if not any(faults.values()):
        return None
    return (
        f"Here the model scores {score:.2f} {task.metric.label}, which is "
        f"{' and '.join(fault for fault, holds in faults.items() if holds)}. The study gave "
        f"{promised.value:.2f} ({promised.low:.2f} to {promised.high:.2f})."
        + (
            " These patients, their labels or their platform differ from the study's."
            if is_lower
            else ""
        )
    )
