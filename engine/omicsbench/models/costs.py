"""Rough time and memory of one trial, from its size. benchmarks/trial_costs.py fits the rates."""

from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from omicsbench.models.kind import ModelKind

# Seconds per step on one core, for each of `Size.terms`.
STEP_RATES: dict[str, tuple[float, ...]] = {
    "gcn": (0.0014, 0, 1.9e-10, 3.4e-10, 0, 4.3e-08),
    "gin": (0.0015, 6.8e-09, 3.6e-10, 3.9e-10, 0, 2.8e-08),
    "sage": (0.0015, 4.4e-09, 2e-10, 2.2e-10, 5.2e-11, 4.8e-08),
    "cheb": (0.0015, 5.6e-09, 2e-10, 1.9e-10, 4.3e-11, 5.1e-08),
    "gatv2": (0.0029, 1.8e-08, 4.5e-10, 2e-09, 7.6e-10, 2.2e-08),
    "mlagnn": (0.0025, 4.8e-08, 2.2e-11, 1.7e-09, 0, 3e-09),
    "sagn": (0.002, 9.7e-09, 5.2e-11, 3.1e-10, 0, 5.9e-09),
    "gps": (0.0065, 0, 1.3e-09, 0, 3.3e-08, 0),
    "mlp": (0.00047, 0, 1e-11, 0, 0, 0),
}

_VALIDATION_SHARE = 1.08  # of an epoch's time, over that of its steps
# Patience counts from the last gain, which comes about this far into a trial.
_USUAL_LAST_GAIN = 20
_SECONDS_PER_SPARSE_CELL, _SECONDS_PER_DENSE_CELL, _SECONDS_PER_FIT = 5e-6, 5e-7, 0.02
_SECONDS_PER_UNKNOWN_FIT = 0.5
_LIBRARY_BYTES = 600 * 2**20  # also about what a CUDA context takes
_TENSORS_PER_LAYER = {"sagn": 30, "gps": 24}


@dataclass(frozen=True)
class Size:
    kind: ModelKind
    settings: dict[str, Any]
    patients: int  # that it trains on
    genes: int
    edges: int

    @property
    def model(self) -> str:
        """A user's network is taken to cost what a GATv2 does."""
        name = self.kind.entry.partition(":")[0].rpartition(".")[2]
        return name if not self.kind.source else "gatv2" if self.kind.family == "graph" else "mlp"

    def shape(self) -> tuple[float, int]:
        """Channels per gene, and layers."""
        if self.kind.source:
            return 32, 2
        hidden, heads = self.settings["hidden"], self.settings.get("heads", 1)
        if isinstance(hidden, list):
            return float(np.mean(np.multiply(hidden, heads))), len(hidden)
        return hidden * (heads if self.model == "sagn" else 1), self.settings["layers"]

    def terms(self) -> tuple[float, ...]:
        (width, layers), batch = self.shape(), self.settings["batch_size"]
        cells = batch * self.genes * width
        depth = layers * (layers + 2 if self.model == "sagn" else 1)
        return (
            layers,
            cells * depth,
            cells * depth * width,
            batch * self.edges * width * layers,
            batch * self.genes**2 * layers,
            cells * (self.settings.get("readout") == "flatten"),
        )

    def seconds(self) -> float:
        settings = self.settings
        if self.kind.source and not self.kind.neural:
            return _SECONDS_PER_UNKNOWN_FIT
        if not self.kind.neural:
            rate = _SECONDS_PER_SPARSE_CELL if settings.get("l1_ratio") else _SECONDS_PER_DENSE_CELL
            return _SECONDS_PER_FIT + rate * self.patients * self.genes
        expected = max(settings["min_epochs"], settings["patience"] + _USUAL_LAST_GAIN)
        steps = min(expected, settings["max_epochs"]) * ceil(self.patients / settings["batch_size"])
        return _VALIDATION_SHARE * steps * float(np.dot(STEP_RATES[self.model], self.terms()))

    def memory(self) -> int:
        """Bytes, on the device that trains."""
        data = 16 * self.patients * self.genes
        if not self.kind.neural:
            return _LIBRARY_BYTES + data
        (width, layers), batch = self.shape(), self.settings["batch_size"]
        cells = self.genes * width * (1 if self.model == "mlp" else batch)
        activations = cells * (layers + 1) * _TENSORS_PER_LAYER.get(self.model, 6)
        # Weights, gradients, Adam's two moments and the best epoch's copy.
        head = 0 if self.kind.source else max(self.settings.get("head", [0]))
        weights = 6 * self.genes * width * max(head, 1)
        messages = 4 * batch * self.edges * width * layers if self.kind.input == "pyg" else 0
        graph = min(self.genes**2, 200 * self.edges)
        return int(_LIBRARY_BYTES + data + 4 * (activations + weights + messages + graph))
