"""What all networks share as models: the training loop, and their cost.

torch is imported only to fit, so that a study can be read and reported without it.
"""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from omicsbench.core.features import Features
from omicsbench.core.priors import GENE_GRAPH
from omicsbench.core.task import Predictor
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit
from omicsbench.models.grid import Grid
from omicsbench.models.linear.clinical import fit_clinical
from omicsbench.models.model import Model, TrialSize
from omicsbench.models.training.grid import ScheduleGrid

if TYPE_CHECKING:
    from torch import nn

# Part of every neural trial's id: raise it when the training loop's results change.
TRAINING_VERSION = 1

# Seconds per step on one core, for each of the `StepTerms`: those of GATv2 and of the MLP.
_RATES_WITH_A_GRAPH = (0.0029, 1.8e-08, 4.5e-10, 2e-09, 7.6e-10, 2.2e-08)
_RATES_WITHOUT_A_GRAPH = (0.00047, 0, 1e-11, 0, 0, 0)
_VALIDATION_FACTOR = 1.08  # an epoch's time, over that of its steps
# Patience counts from the last gain, which comes about this far into a trial.
_USUAL_LAST_GAIN = 10
# Adam moves every weight about as far, and a feature off the graph has one where a gene has many.
_RATE_OFF_THE_GRAPH = 0.09

# Of the estimate of a trial's memory.
_BYTES_PER_VALUE = 4  # float32
_COPIES_OF_WEIGHTS = 6  # room for weights, gradients, Adam's two moments and the best epoch's copy
# With this, a graph counts as a dense matrix from 1% density, where a GPU makes it one.
_VALUES_PER_EDGE = 200


class NetworkShape(NamedTuple):
    """What a network's cost depends on. The defaults stand for one that is not known."""

    width: float = 32  # channels per gene
    layers: int = 2
    head: int = 1  # the widest layer of its readout
    maps_per_layer: int = 1


class StepTerms(NamedTuple):
    """The amounts of work in a training step. A model's `step_rates` has the seconds for each."""

    layers: float
    activations: float
    linear_products: float
    messages: float
    gene_pairs: float
    flattened_values: float


class NeuralModel(Model):
    """A subclass names its torch module under `module`, or gives `build`."""

    module = ""  # as package.module:Class
    neural = True
    builds_on_clinical = True
    seeded = True
    grid: type[Grid] = ScheduleGrid
    schedule = set(ScheduleGrid.model_fields)  # those of its settings that steer training
    takes_channels = False  # whether its module takes `input_channels`, one for each layer
    step_rates: tuple[float, ...] | None = None  # benchmarks/trial_costs.py fits them
    tensors_per_layer = 6  # of activations, in the estimate of its memory

    @property
    def passes_messages(self) -> bool:
        """Whether its genes are the nodes of a graph, and not one flat vector."""
        return self.prior.name == GENE_GRAPH.name

    def build(self, genes: int, outputs: int, settings: Settings) -> "nn.Module":
        """A module whose `forward` takes z-scores [patients, genes] and the `SharedGraph`."""
        module_class = pkgutil.resolve_name(self.module)
        return module_class(genes, outputs, **settings)

    def naming(self, genes: Sequence[str]) -> Settings:
        """Further arguments for `build`, for a module that asks which genes it gets."""
        return {}

    def train(self, build: Callable[[], "nn.Module"], data: TrainingData, keys: Settings) -> Fitted:
        from omicsbench.models.training.loop import Schedule, train

        return train(build, data, Schedule(**keys))

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        features = data.features
        clinical_fit = fit_clinical(data, data.fitting)
        coefficients = np.r_[[clinical_fit["intercept_"]], clinical_fit["coef_"].T]
        clinical = data.task.all_logits(coefficients)

        schedule = {key: value for key, value in settings.items() if key in self.schedule}
        side_gain = _RATE_OFF_THE_GRAPH / schedule["lr"]
        build = partial(self._network, features, clinical, settings, side_gain=side_gain)
        fitted = self.train(build, data, schedule)
        if len(features.columns) == 1:
            return fitted
        side_weights = side_gain * fitted.state["side"]
        return replace(fitted, state=fitted.state | {"side": side_weights})

    def restore(self, kept: KeptFit) -> Predictor | None:
        from omicsbench.models.training.fitted import restore_network

        clinical_terms = len(kept.features) - kept.features.omics
        clinical = np.zeros((1 + clinical_terms, kept.task.logits))
        # The kept weights have the gain in them.
        network = self._network(kept.features, clinical, kept.settings, side_gain=1)
        return restore_network(network, kept)

    def _network(
        self, features: Features, clinical: np.ndarray, settings: Settings, side_gain: float
    ) -> "nn.Module":
        """`clinical` has the clinical model's intercept and coefficients, for each logit."""
        from omicsbench.models.training.layered import LayeredNetwork

        gene_names = features.nodes if self.passes_messages else features.names[: features.omics]
        architecture = {key: value for key, value in settings.items() if key not in self.schedule}
        arguments = self.naming(gene_names) | architecture
        outputs = clinical.shape[1]

        def build(genes: int, channels: int) -> "nn.Module":
            channel_argument = {"input_channels": channels} if channels > 1 else {}
            return self.build(genes, outputs, arguments | channel_argument)

        if len(features.columns) == 1:
            return build(len(features), channels=1)
        return LayeredNetwork(
            build,
            features,
            clinical,
            on_graph=self.passes_messages,
            takes_channels=self.takes_channels,
            side_gain=side_gain,
        )

    @contextmanager
    def ready(self) -> Iterator[None]:
        module_name, _, _ = self.module.partition(":")
        import_module(module_name or "torch")
        with super().ready():
            yield

    def precision(self, of_hardware: str) -> str:
        return of_hardware

    def identity(self) -> list[object]:
        return [self.id, self.version, None, None, TRAINING_VERSION]

    def shape(self, settings: Settings) -> NetworkShape:
        return NetworkShape()

    def step_terms(self, size: TrialSize, settings: Settings) -> StepTerms:
        shape = self.shape(settings)
        batch_size = settings["batch_size"]
        values_per_tensor = batch_size * size.genes * shape.width
        activations = values_per_tensor * shape.layers * shape.maps_per_layer
        return StepTerms(
            layers=shape.layers,
            activations=activations,
            linear_products=activations * shape.width,
            messages=batch_size * size.edges * shape.width * shape.layers,
            gene_pairs=batch_size * size.genes**2 * shape.layers,
            flattened_values=values_per_tensor if settings.get("readout") == "flatten" else 0,
        )

    def step_seconds(self, size: TrialSize, settings: Settings) -> float:
        return float(np.dot(self.rates(), self.step_terms(size, settings)))

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        epochs = max(settings["min_epochs"], settings["patience"] + _USUAL_LAST_GAIN)
        epochs = min(epochs, settings["max_epochs"])
        steps = epochs * ceil(size.patients / settings["batch_size"])
        return _VALIDATION_FACTOR * steps * self.step_seconds(size, settings)

    def rates(self) -> tuple[float, ...]:
        if self.step_rates:
            return self.step_rates
        return _RATES_WITH_A_GRAPH if self.passes_messages else _RATES_WITHOUT_A_GRAPH

    def memory(self, size: TrialSize, settings: Settings) -> int:
        shape = self.shape(settings)
        values_per_tensor = size.genes * shape.width
        if self.passes_messages:
            values_per_tensor *= settings["batch_size"]
        activations = values_per_tensor * (shape.layers + 1) * self.tensors_per_layer
        weights = _COPIES_OF_WEIGHTS * size.genes * shape.width * shape.head
        graph = min(size.genes**2, _VALUES_PER_EDGE * size.edges)
        network_bytes = int(_BYTES_PER_VALUE * (activations + weights + graph))
        return super().memory(size, settings) + network_bytes
