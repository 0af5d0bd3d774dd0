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
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted, KeptFit, Predictor
from omicsbench.models.grid import Grid
from omicsbench.models.linear.clinical import fit_clinical
from omicsbench.models.model import Model, TrialSize
from omicsbench.models.training.grid import ScheduleGrid

if TYPE_CHECKING:
    from torch import nn

# Part of every neural trial's id: raise it when the training loop's results change.
TRAINING_VERSION = 1

# Seconds per step on one core, for each of `step_terms`: those of GATv2 and of the MLP.
_RATES_WITH_A_GRAPH = (0.0029, 1.8e-08, 4.5e-10, 2e-09, 7.6e-10, 2.2e-08)
_RATES_WITHOUT = (0.00047, 0, 1e-11, 0, 0, 0)
_VALIDATION_FACTOR = 1.08  # an epoch's time, over that of its steps
# Patience counts from the last gain, which comes about this far into a trial.
_USUAL_LAST_GAIN = 10
# Adam moves every weight about as far, and a feature off the graph has one where a gene has many.
_RATE_OFF_THE_GRAPH = 0.09


class NetworkShape(NamedTuple):
    """What a network's cost depends on. The defaults stand for one that is not known."""

    width: float = 32  # channels per gene
    layers: int = 2
    head: int = 1  # the widest layer of its readout
    maps_per_layer: int = 1


class NeuralModel(Model):
    """A subclass names its torch module under `module`, or gives `build`."""

    module = ""  # as package.module:Class
    neural = seeded = True
    grid: type[Grid] = ScheduleGrid
    schedule = {*ScheduleGrid.model_fields}  # those of its settings that steer training
    takes_channels = False  # whether its module takes `input_channels`, one for each layer
    step_rates: tuple[float, ...] | None = None  # benchmarks/trial_costs.py fits them
    tensors_per_layer = 6

    @property
    def passes_messages(self) -> bool:
        """Whether its genes are the nodes of a graph, and not one flat vector."""
        return self.prior.name == GENE_GRAPH.name

    def build(self, genes: int, outputs: int, settings: Settings) -> "nn.Module":
        """A module whose `forward` takes z-scores [patients, genes] and the `SharedGraph`."""
        return pkgutil.resolve_name(self.module)(genes, outputs, **settings)

    def naming(self, genes: Sequence[str]) -> Settings:
        """Further arguments for `build`, for a module that asks which genes it gets."""
        return {}

    def train(self, build: Callable[[], "nn.Module"], data: TrainingData, keys: Settings) -> Fitted:
        from omicsbench.models.training.loop import Schedule, train

        return train(build, data, Schedule(**keys))

    def fit_one(self, data: TrainingData, settings: Settings) -> Fitted:
        (values, labels), features = data.fitting, data.features
        found = fit_clinical(data.task.likelihood(labels), values[:, features.omics :])
        clinical = data.task.all_logits(np.r_[[found["intercept_"]], found["coef_"].T])
        schedule = {key: one for key, one in settings.items() if key in self.schedule}
        gain = _RATE_OFF_THE_GRAPH / schedule["lr"]
        fitted = self.train(
            partial(self._network, features, clinical, settings, gain), data, schedule
        )
        if len(features.columns) == 1:
            return fitted
        return replace(fitted, state=fitted.state | {"side": gain * fitted.state["side"]})

    def restore(self, kept: KeptFit) -> Predictor | None:
        from omicsbench.models.training.fitted import restore_network

        clinical = np.zeros((1 + len(kept.features) - kept.features.omics, kept.task.logits))
        # The kept weights have the gain in them.
        return restore_network(self._network(kept.features, clinical, kept.settings, 1), kept)

    def _network(
        self, features: Features, clinical: np.ndarray, settings: Settings, side_gain: float
    ) -> "nn.Module":
        """`clinical` has the clinical model's intercept and coefficients, for each logit."""
        from omicsbench.models.training.layered import LayeredNetwork

        own = {key: one for key, one in settings.items() if key not in self.schedule}
        own = (
            self.naming(
                features.nodes if self.passes_messages else features.names[: features.omics]
            )
            | own
        )

        def build(genes: int, channels: int) -> "nn.Module":
            several = {"input_channels": channels} if channels > 1 else {}
            return self.build(genes, clinical.shape[1], own | several)

        if len(features.columns) == 1:
            return build(len(features), 1)
        kind = {"on_graph": self.passes_messages, "takes_channels": self.takes_channels}
        return LayeredNetwork(build, features, clinical, **kind, side_gain=side_gain)

    @contextmanager
    def ready(self) -> Iterator[None]:
        import_module(self.module.partition(":")[0] or "torch")
        with super().ready():
            yield

    def precision(self, of_hardware: str) -> str:
        return of_hardware

    def identity(self) -> list[object]:
        return [self.id, self.version, None, None, TRAINING_VERSION]

    def shape(self, settings: Settings) -> NetworkShape:
        return NetworkShape()

    def step_terms(self, size: TrialSize, settings: Settings) -> tuple[float, ...]:
        (width, layers, _, maps), batch = self.shape(settings), settings["batch_size"]
        cells = batch * size.genes * width
        return (
            layers,
            cells * layers * maps,
            cells * layers * maps * width,
            batch * size.edges * width * layers,
            batch * size.genes**2 * layers,
            cells if settings.get("readout") == "flatten" else 0,
        )

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        epochs = max(settings["min_epochs"], settings["patience"] + _USUAL_LAST_GAIN)
        steps = min(epochs, settings["max_epochs"]) * ceil(size.patients / settings["batch_size"])
        per_step = float(np.dot(self.rates(), self.step_terms(size, settings)))
        return _VALIDATION_FACTOR * steps * per_step

    def rates(self) -> tuple[float, ...]:
        return self.step_rates or (_RATES_WITH_A_GRAPH if self.passes_messages else _RATES_WITHOUT)

    def memory(self, size: TrialSize, settings: Settings) -> int:
        width, layers, head, _ = self.shape(settings)
        cells = size.genes * width * (settings["batch_size"] if self.passes_messages else 1)
        activations = cells * (layers + 1) * self.tensors_per_layer
        # Weights, gradients, Adam's two moments and the best epoch's copy.
        weights = 6 * size.genes * width * head
        graph = min(size.genes**2, 200 * size.edges)
        return super().memory(size, settings) + int(4 * (activations + weights + graph))
