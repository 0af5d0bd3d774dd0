"""One model fitted once, and the packs in which trials travel to workers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omicsbench.models.kind import ModelKind

_NEURAL_TRIALS_PER_PACK = 8
_PACKS_PER_WORKER = 4


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Workspace:
    """Where workers read and write."""

    cache: Path
    store: Path
    records: Path
    attempt: str  # tells this run's records from earlier ones

    def data_path(self, content_hash: str) -> Path:
        return self.cache / f"{content_hash}.npz"


Pack = list[Trial]


def make_packs(trials: Sequence[Trial], workers: int) -> list[Pack]:
    """Group trials that share data and model, small enough to keep every worker busy.

    Packs go in split order, so that each cohort and model shows its pace early.
    """
    groups = defaultdict(list)
    for trial in sorted(trials, key=lambda trial: trial.split):
        groups[trial.data, trial.model].append(trial)
    neural = sum(is_neural(trial) for trial in trials)
    fair_share = min(max(neural // (_PACKS_PER_WORKER * workers), 1), _NEURAL_TRIALS_PER_PACK)
    packs = []
    for group in groups.values():
        # Our classical models are quick, and run whole. A user's may not be.
        size = fair_share if is_neural(group[0]) or group[0].kind.source else len(group)
        packs += [group[start : start + size] for start in range(0, len(group), size)]
    return packs


def is_neural(trial: Trial) -> bool:
    return trial.kind.neural
