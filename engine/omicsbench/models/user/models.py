"""A user's class as a model."""

import pkgutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from omicsbench.core.priors import GENE_GRAPH, NO_PRIOR
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.estimators import fit_estimator
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.isolation import isolated, seed_generators
from omicsbench.models.model import Model, TrialSize
from omicsbench.models.training.neural import TRAINING_VERSION, NeuralModel
from omicsbench.models.user.data_files import DataFiles, watching
from omicsbench.models.user.live import LiveSource
from omicsbench.models.user.source import UserSource

if TYPE_CHECKING:
    from torch import nn

_BYTES_PER_MESSAGE = 16  # roughly, for each channel of a message that PyG keeps for an edge


class Capabilities(NamedTuple):
    """What a user's class can do, and which of the optional arguments its constructor takes."""

    tasks: tuple[str, ...]
    takes_gene_names: bool
    takes_input_channels: bool


class UserModel(Model):
    """Its id is the class's `module:Class`, and trials' ids cover its code too."""

    def __init__(
        self, entry: str, source: UserSource | LiveSource, capabilities: Capabilities
    ) -> None:
        self.name = entry
        self.id = entry
        self.source = source
        self.tasks = capabilities.tasks
        self._takes_gene_names = capabilities.takes_gene_names
        self._files = DataFiles()

    def naming(self, genes: Sequence[str]) -> Settings:
        return {"gene_names": list(genes)} if self._takes_gene_names else {}

    def fit(self, data: TrainingData, configurations: Sequence[Settings]) -> Iterator[Fitted]:
        for settings in configurations:
            seed_generators(data.seed)
            self._files.add(settings.values())
            with watching(self._files):
                (fitted,) = super().fit(data, [settings])
            watched = watching(self._files)  # as a decorator
            yield replace(fitted, predict=watched(fitted.predict))

    def data_files(self) -> dict[str, str]:
        return self._files.hashes()

    def restore(self, kept: KeptFit) -> None:
        """Never kept, since loading a kept model must run no code."""

    @contextmanager
    def ready(self) -> Iterator[None]:
        with isolated(), self.source.importable():
            self._files = DataFiles()
            self._files.add(self.source.paths)
            with watching(self._files):
                pkgutil.resolve_name(self.id)
            with super().ready():
                yield

    @property
    def is_built_in(self) -> bool:
        return False

    def describe(self) -> dict[str, str]:
        return {"class": self.id, "source_hash": self.source.content_hash}

    def for_workers(self, folder: Path) -> Model:
        copied = copy(self)
        copied.source = self.source.copied_to(folder)
        return copied


class UserEstimator(UserModel):
    """An estimator in the style of scikit-learn."""

    def __init__(
        self,
        entry: str,
        source: UserSource | LiveSource,
        capabilities: Capabilities,
        *,
        seeded: bool,
    ) -> None:
        super().__init__(entry, source, capabilities)
        self.seeded = seeded

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        arguments = self.naming(data.features.names) | settings
        if self.seeded:
            arguments["random_state"] = data.seed
        estimator_class = pkgutil.resolve_name(self.id)
        return fit_estimator(estimator_class(**arguments), data.task, data.training)

    def identity(self) -> list[object]:
        return [self.id, self.version, None, self.source.content_hash, None]


class UserModule(UserModel, NeuralModel):
    """A torch module. `input` is what its `forward` takes."""

    version = 2

    def __init__(
        self, entry: str, source: UserSource | LiveSource, capabilities: Capabilities, *, input: str
    ) -> None:
        super().__init__(entry, source, capabilities)
        self.takes_channels = capabilities.takes_input_channels
        self.module = entry
        self.input = input
        self.prior = NO_PRIOR if input == "vector" else GENE_GRAPH

    def build(self, genes: int, outputs: int, settings: Settings) -> "nn.Module":
        from omicsbench.models.user.network import UserNetwork

        if self.takes_channels:
            settings = {"input_channels": 1} | settings
        network = super().build(genes, outputs, settings)
        return UserNetwork(network, self.input, outputs)

    @contextmanager
    def ready(self) -> Iterator[None]:
        import_module("torch")  # before the user's code, so that its settings can be restored
        with super().ready():
            yield

    def precision(self, of_hardware: str) -> str:
        return "float32"  # code written for it often breaks under autocast

    def identity(self) -> list[object]:
        return [self.id, self.version, self.input, self.source.content_hash, TRAINING_VERSION]

    def memory(self, size: TrialSize, settings: Settings) -> int:
        memory = super().memory(size, settings)
        if self.input == "pyg":
            shape = self.shape(settings)
            messages = settings["batch_size"] * size.edges * shape.width * shape.layers
            memory += int(_BYTES_PER_MESSAGE * messages)
        return memory
