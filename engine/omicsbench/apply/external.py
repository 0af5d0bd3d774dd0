"""Scores predictions for new patients against their labels, and against what the study promised."""

import numpy as np
import pandas as pd

from omicsbench.apply.choice import Choice
from omicsbench.core.arms import REAL
from omicsbench.core.estimate import Interval
from omicsbench.core.metrics import ConfusionMetric, Metric
from omicsbench.core.task import Task
from omicsbench.results.results import StoredResults
from omicsbench.stats.design import Design
from omicsbench.stats.held_out import HeldOut, HeldOutPart
from omicsbench.stats.validation.endpoints import exact_share


def external_scores(
    task: Task, test: HeldOutPart, predictions: np.ndarray, positive: str | None, notes: list[str]
) -> pd.DataFrame:
    """A row per metric, with its 95% interval unless the patients are too few."""
    metrics = {metric.name: metric for metric in (task.metric, *task.reported_metrics)}
    for name, sentence in task.unscorable(test.labels).items():
        del metrics[name]
        notes.append(sentence)
    design = _design(task, test)
    scores = {name: _estimate(design, metric, predictions) for name, metric in metrics.items()}
    scores |= _sensitivities_and_specificities(task.classes, test, predictions, positive)
    rows = [(name, score.value, score.low, score.high) for name, score in scores.items()]
    table = pd.DataFrame(rows, columns=["metric", "score", "low", "high"])
    return table.assign(low=np.nan, high=np.nan) if design.untestable else table


def paired_differences(
    task: Task, test: HeldOutPart, predictions: np.ndarray, of_rival: np.ndarray
) -> pd.DataFrame:
    """A row for each of the task's usual metrics, with the `rival`'s score and the `difference`."""
    design = _design(task, test)
    rows = []
    for metric in {metric.name: metric for metric in (task.metric, *task.usual_metrics)}.values():
        scores, rival = (design.scores_of({0: [each]}, metric) for each in (predictions, of_rival))
        difference = design.estimate(scores - rival).interval
        ends = difference.columns("difference", *metric.difference_bounds)
        rows.append({"metric": metric.name, "rival": rival[0]} | ends)
    return pd.DataFrame(rows)


def _design(task: Task, test: HeldOutPart) -> Design:
    """The new patients are the test part of a single split."""
    return Design(task.metric, HeldOut({0: test}, {}), [0])


def _estimate(design: Design, metric: Metric, predictions: np.ndarray) -> Interval:
    scores = design.scores_of({0: [predictions]}, metric)
    found = design.estimate(scores, unit=scores[0] if metric.has_unit else 1).interval
    least, most = metric.bounds
    score, low, high = found.within(least, most)
    return Interval(score, np.nan, np.nan) if design.untestable else Interval(score, low, high)


def _sensitivities_and_specificities(
    classes: tuple[str, ...], test: HeldOutPart, predictions: np.ndarray, positive: str | None
) -> dict[str, Interval]:
    """For the positive one of two classes, or for each of more."""
    shares = {}
    for label, name in enumerate(classes):
        if len(classes) == 2 and name != positive:
            continue
        suffix = f" for {name}" if len(classes) > 2 else ""
        has_it = test.labels == label
        is_called = predictions.argmax(axis=1) == label
        for measure, among in (("sensitivity", has_it), ("specificity", ~has_it)):
            is_right = (is_called == has_it)[among]
            shares[measure + suffix] = exact_share(is_right, len(set(test.groups[among])))
    return shares


def promised_score(results: StoredResults, choice: Choice) -> Interval:
    """That of the chosen model on the study's leaderboard."""
    arm = "cohort == @choice.cohort and model == @choice.model and graph == @choice.graph"
    row = results.leaderboard.query(f"{arm} and control == {REAL!r}").iloc[0]
    metric = choice.task.metric.name
    return Interval(row[metric], row[f"{metric}_low"], row[f"{metric}_high"])


def shortfall(task: Task, test: HeldOutPart, raw: np.ndarray, promised: Interval) -> str | None:
    """What to say if the new cohort scores at chance, or clearly below the study.

    `raw` are the predictions before calibration, whose calls are made as the study's were.
    """
    score, low, high = _estimate(_design(task, test), task.metric, raw)
    error = np.hypot(high - score, promised.value - promised.low)
    is_lower = promised.value - score > error or (np.isnan(high) and score < promised.low)
    faults = []
    if low <= task.chance:
        faults.append("not clearly above chance")
    if is_lower:
        faults.append("below what the study promised")
    if not faults:
        return None
    rule = ", with calls made as in the study" if isinstance(task.metric, ConfusionMetric) else ""
    note = (
        f"Here the model scores {score:.2f} {task.metric.label}{rule}, which is "
        f"{' and '.join(faults)}. The study gave "
        f"{promised.value:.2f} ({promised.low:.2f} to {promised.high:.2f})."
    )
    if is_lower:
        note += " These patients, their labels or their platform differ from the study's."
    return note
