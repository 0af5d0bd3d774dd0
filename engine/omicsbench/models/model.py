"""What every model can do. Studies, workers, `predict` and `explain` know no more of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from omicsbench.core.priors import NO_PRIOR, Prior
from omicsbench.core.task import Predictor
from omicsbench.core.tasks import TASKS
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.grid import Grid
from omicsbench.models.isolation import isolated

LIBRARY_BYTES = 600 * 2**20  # what a trial needs whatever the size of its data
_BYTES_PER_VALUE = 16  # and for each value of its patients-by-genes matrix
_SECONDS_PER_UNKNOWN_FIT = 0.5  # for a model that gives no estimate


class TrialSize(NamedTuple):
    patients: int  # that it trains on
    genes: int
    edges: int


class Model(ABC):
    """A subclass gives `name`, `id` and `fit_one`. Registered, a study can name it."""

    name: str  # in a study, and in a kept model
    id: str  # part of every trial's id, so it never changes, wherever the class moves
    version = 1  # raise it when the model's results change
    citation: str | None = None
    tasks: tuple[str, ...] = TASKS
    prior: Prior = NO_PRIOR  # what it knows beside the data
    graph_is_optional = False  # whether it may take nothing from it, and names the blocks it takes
    is_linear = False  # whether its scores are, by its state's `coef_`, unless it took such blocks
    builds_on_clinical = False  # whether its scores hold the model `clinical`'s at their full size
    neural = False  # whether it trains by steps, and may do so on a GPU
    needs_validation = True  # if not, it fits on `data.fitting`, which may hold those patients too
    tunes_itself = False  # whether it reads `data.labels_chose_genes`
    seeded = False  # whether it draws at random, and so runs once per seed
    grid: type[Grid] = Grid  # its settings, and their defaults
    nodes: dict[str, Any] | None = None  # its own gene selection, in place of the study's

    @abstractmethod
    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted: ...

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        """A fit for each in turn. A model overrides this to share work between them."""
        for settings in configurations:
            yield self.fit_one(data, deepcopy(settings))

    def restore(self, kept: KeptFit) -> Predictor | None:
        """From a fit's `state`. Without this, `predict` fits the model anew on each call."""
        return None

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Fits run inside. One thread each: workers fill the cores, whose number changes nothing.

        The limit reaches only the libraries that are loaded, so an override imports its own first.
        """
        isolation = nullcontext() if self.is_built_in else isolated()
        with isolation, threadpool_limits(1):
            yield

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        """A trial's rough time on one core."""
        return _SECONDS_PER_UNKNOWN_FIT

    def memory(self, size: TrialSize, settings: Settings) -> int:
        """A trial's rough bytes, on the device that trains."""
        return LIBRARY_BYTES + _BYTES_PER_VALUE * size.patients * size.genes

    def precision(self, of_hardware: str) -> str:
        return "float64"

    def identity(self) -> list[object]:
        """Its part of a trial's id: id, version, input, a hash of its code, the loop's version."""
        return [self.id, self.version, None, None, None]

    def describe(self) -> dict[str, str]:
        """What a result folder must know of it, beside its settings."""
        return {"kind": self.name}

    def data_files(self) -> dict[str, str]:
        """The SHA-256 of each file that its fits have read since it was made `ready`, by path."""
        return {}

    def for_workers(self, folder: Path) -> "Model":
        """The model as workers get it. It may put files for them into `folder`."""
        return self

    @property
    def is_built_in(self) -> bool:
        """If not, its code may change whatever it reaches, so its trials share nothing."""
        return type(self).__module__.startswith("omicsbench.")

    @property
    def family(self) -> str:
        if self.prior.name:
            return self.prior.name
        return "neural" if self.neural else "classical"
