"""Which models found the effects that were planted along their graphs."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from omicsbench.core.arms import REAL, ArmKey
from omicsbench.core.contrasts import VERDICT, Contrast
from omicsbench.core.plantings import carriers, heights
from omicsbench.core.task import Task
from omicsbench.results.answers import Found, PositiveControl
from omicsbench.results.status import first_line
from omicsbench.stats.arms import Arms, collect_arms
from omicsbench.stats.design import Design
from omicsbench.stats.judge import Evidence, judge


def judge_plantings(
    trials: pd.DataFrame, design: Design, task: Task, margin: float
) -> Iterator[PositiveControl]:
    """`trials` has a row per arm and planted trial.

    Each is a verdict of its own against no prior, without a correction: nothing is claimed by it.
    """
    for (model, graph, effect), rows in trials.groupby(["model", "graph", "effect"], sort=False):
        arms = collect_arms(rows, design, task)
        arm = ArmKey(model, graph)
        (without_prior,) = (key for key in arms.by_key if key.control != REAL)
        contrast = Contrast(VERDICT, arm, (without_prior,), removal=without_prior.control)
        (answer,) = judge([contrast], Evidence(arms, margin))
        error = next(map(first_line, rows["error"].dropna()), None)
        auroc = _carrier_auroc(arms, arm)
        yield PositiveControl(arm, effect, rows["strength"].mean(), answer, auroc, error)


def _carrier_auroc(arms: Arms, arm: ArmKey) -> float:
    """The mean over the splits."""
    held_out = arms.design.held_out
    aurocs = []
    for split, trial in arms.by_key[arm].chosen[["split", "trial_id"]].to_numpy():
        carries = carriers(arms.task, held_out.parts[split].labels)
        if carries.any():
            predictions = held_out.predictions[trial][:, : arms.task.logits]
            aurocs.append(roc_auc_score(carries, heights(predictions)))
    return float(np.mean(aurocs)) if aurocs else np.nan


def found_by_arm(controls: Iterable[PositiveControl]) -> dict[ArmKey, Found]:
    found: dict[ArmKey, dict[str, bool]] = {}
    for control in controls:
        if control.is_found is not None:
            found.setdefault(control.arm, {})[control.effect] = control.is_found
    return dict(found)
