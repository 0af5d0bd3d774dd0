"""One model fitted once, and where its inputs and its record are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbench.models.kind import ModelKind
from omicsbench.trials.fitting import Fitting


@dataclass(frozen=True, slots=True)
class Trial:
    id: str
    cohort: str
    split: int
    model: str  # its name in the study
    kind: ModelKind
    settings: dict[str, Any]
    data: str  # the content hash of its TrialData
    graph: str | None  # a name in the store
    seed: int | None  # None for a model that draws nothing
    precision: str
    seconds: float = 0  # estimated, on one core
    memory: int = 0  # estimated bytes

    @property
    def fitting(self) -> Fitting:
        return Fitting(self.kind, self.settings, self.seed, self.precision)


@dataclass(frozen=True)
class Workspace:
    """Where workers read and write."""

    cache: Path
    store: Path
    records: Path

    def data_path(self, content_hash: str) -> Path:
        return self.cache / f"{content_hash}.npz"


Pack = list[Trial]
