"""Each network as a model. The modules beside this one have their equations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from omicsbench.core.priors import GENE_GRAPH, NO_PRIOR, Prior
from omicsbench.models.data import Settings, TrainingData
from omicsbench.models.fitted import Fitted
from omicsbench.models.gnn import grids
from omicsbench.models.model import TrialSize
from omicsbench.models.training.grid import StepsGrid
from omicsbench.models.training.neural import NetworkShape, NeuralModel

_LEAST_EPOCHS = 4  # for a fixed number of steps, which a large cohort would outgrow


class BuiltInNetwork(NeuralModel):
    prior: Prior = GENE_GRAPH
    takes_channels = True

    def shape(self, settings: Settings) -> NetworkShape:
        hidden, head = settings["hidden"], max(settings.get("head", [1]))
        if isinstance(hidden, list):
            widths = np.multiply(hidden, settings.get("heads", 1))
            return NetworkShape(float(widths.mean()), len(hidden), head)
        return NetworkShape(hidden, settings["layers"], head)


class ResGCNModel(BuiltInNetwork):
    name = id = "resgcn"
    module = "omicsbench.models.gnn.resgcn:ResGCN"
    grid, schedule, needs_validation = grids.ResGcnGrid, {*StepsGrid.model_fields}, False
    step_rates = (0.0007, 1e-08, 0, 2e-10, 0, 0)

    def train(self, build: Callable[[], Any], data: TrainingData, keys: Settings) -> Fitted:
        from omicsbench.models.training.loop import train_for_steps

        steps = self._steps(len(data.fitting.labels), keys)
        return train_for_steps(build, data, **keys | {"steps": steps})

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        per_step = float(np.dot(self.rates(), self.step_terms(size, settings)))
        return self._steps(size.patients, settings) * per_step

    @staticmethod
    def _steps(patients: int, settings: Settings) -> int:
        return max(settings["steps"], _LEAST_EPOCHS * patients // settings["batch_size"])


class GCNModel(BuiltInNetwork):
    name, id = "gcn", "omicsbench.models.gcn:GCN"
    module = "omicsbench.models.gnn.convolutions:GCN"
    grid, citation = grids.StackGrid, "Kipf and Welling, 2017"
    step_rates = (0.0014, 0, 1.9e-10, 3.4e-10, 0, 4.3e-08)


class GINModel(BuiltInNetwork):
    name, id = "gin", "omicsbench.models.gin:GIN"
    module = "omicsbench.models.gnn.convolutions:GIN"
    grid, citation = grids.StackGrid, "Xu et al., 2019"
    step_rates = (0.0015, 6.8e-09, 3.6e-10, 3.9e-10, 0, 2.8e-08)


class SAGEModel(BuiltInNetwork):
    name, id = "sage", "omicsbench.models.sage:SAGE"
    module = "omicsbench.models.gnn.convolutions:SAGE"
    grid, citation = grids.StackGrid, "Hamilton et al., 2017"
    step_rates = (0.0015, 4.4e-09, 2e-10, 2.2e-10, 5.2e-11, 4.8e-08)


class ChebModel(BuiltInNetwork):
    name, id = "cheb", "omicsbench.models.cheb:Cheb"
    module = "omicsbench.models.gnn.convolutions:Cheb"
    grid, citation = grids.StackGrid, "Defferrard et al., 2016"
    step_rates = (0.0015, 5.6e-09, 2e-10, 1.9e-10, 4.3e-11, 5.1e-08)


class GATv2Model(BuiltInNetwork):
    name, id = "gatv2", "omicsbench.models.gatv2:GATv2"
    module = "omicsbench.models.gnn.gatv2:GATv2"
    grid, citation = grids.AttentionGrid, "Brody et al., 2022"


class MLAGNNModel(BuiltInNetwork):
    name, id = "mlagnn", "omicsbench.models.mlagnn:MLAGNN"
    module = "omicsbench.models.gnn.mlagnn:MLAGNN"
    grid, citation = grids.MlagnnGrid, "Xing et al., 2022"
    takes_channels = False
    step_rates = (0.0025, 4.8e-08, 2.2e-11, 1.7e-09, 0, 3e-09)


class SAGNModel(BuiltInNetwork):
    name, id, version = "sagn", "omicsbench.models.sagn:SAGN", 2
    module = "omicsbench.models.gnn.sagn:SAGN"
    grid, citation = grids.SagnGrid, "Sun et al., 2021"
    step_rates = (0.002, 9.7e-09, 5.2e-11, 3.1e-10, 0, 5.9e-09)
    tensors_per_layer, takes_channels = 30, False

    def shape(self, settings: Settings) -> NetworkShape:
        width, layers, head, _ = super().shape(settings)
        return NetworkShape(width * settings["heads"], layers, head, maps_per_layer=layers + 2)


class GPSModel(BuiltInNetwork):
    name, id = "gps", "omicsbench.models.gps:GPS"
    module = "omicsbench.models.gnn.gps:GPS"
    grid, citation = grids.GpsGrid, "Rampášek et al., 2022"
    step_rates = (0.0065, 0, 1.3e-09, 0, 3.3e-08, 0)
    tensors_per_layer = 24


class MLPModel(BuiltInNetwork):
    name, id = "mlp", "omicsbench.models.mlp:MLP"
    module = "omicsbench.models.gnn.mlp:MLP"
    grid = grids.MlpGrid
    prior = NO_PRIOR
