"""One model fitted once."""

from dataclasses import dataclass

from omicsbench.core.task import Task
from omicsbench.models.data import Settings
from omicsbench.models.model import Model


@dataclass(frozen=True, slots=True)
class Trial:
    id: str
    cohort: str
    split: int
    task: Task
    model_name: str  # in the study
    model: Model
    settings: Settings
    data: str  # the content hash of its TrialData
    graph: str | None  # a name in the store
    seed: int | None  # None for a model that draws nothing
    precision: str
    seconds: float = 0  # estimated, on one core
    memory: int = 0  # estimated bytes


Pack = list[Trial]
