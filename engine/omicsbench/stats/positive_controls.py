"""Which models found the effects that were planted along their graphs."""

from collections.abc import Iterable, Iterator

import pandas as pd

from omicsbench.core.arms import REAL, ArmKey
from omicsbench.core.contrasts import VERDICT, Contrast
from omicsbench.core.task import Task
from omicsbench.results.answers import Found, PositiveControl
from omicsbench.results.status import first_line
from omicsbench.stats.arms import collect_arms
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
        yield PositiveControl(arm, effect, rows["strength"].mean(), answer, error)


def found_by_arm(controls: Iterable[PositiveControl]) -> dict[ArmKey, Found]:
    found: dict[ArmKey, dict[str, bool]] = {}
    for control in controls:
        if control.is_found is not None:
            found.setdefault(control.arm, {})[control.effect] = control.is_found
    return dict(found)
