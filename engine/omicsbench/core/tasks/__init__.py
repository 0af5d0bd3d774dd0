"""The tasks. Each has a file here, and a place in `TASK_TYPES`."""

from collections.abc import Mapping
from typing import Any

from omicsbench.core.task import Task
from omicsbench.core.tasks.classification import Classification
from omicsbench.core.tasks.regression import Regression
from omicsbench.core.tasks.survival import Survival

__all__ = ["TASKS", "TASK_TYPES", "Classification", "Regression", "Survival", "stored_task"]

TASK_TYPES: dict[str, type[Task]] = {
    Classification.name: Classification,
    Regression.name: Regression,
    Survival.name: Survival,
}
TASKS = tuple(TASK_TYPES)


def stored_task(state: Mapping[str, Any]) -> Task:
    return TASK_TYPES[state["task"]].from_state(state)
