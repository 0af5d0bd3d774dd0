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
        hidden = settings["hidden"]
        head = max(settings.get("head", [1]))
        if isinstance(hidden, list):  # a width for each layer
            widths = np.multiply(hidden, settings.get("heads", 1))
            return NetworkShape(width=float(widths.mean()), layers=len(hidden), head=head)
        return NetworkShape(width=hidden, layers=settings["layers"], head=head)


class ResGCNModel(BuiltInNetwork):
    name = "resgcn"
    id = "resgcn"
    module = "omicsbench.models.gnn.resgcn:ResGCN"
    grid = grids.ResGcnGrid
    schedule = set(StepsGrid.model_fields)
    needs_validation = False
    step_rates = (0.0007, 1e-08, 0, 2e-10, 0, 0)

    def train(self, build: Callable[[], Any], data: TrainingData, keys: Settings) -> Fitted:
        from omicsbench.models.training.loop import train_for_steps

        schedule = keys | {"steps": self._steps(len(data.fitting.labels), keys)}
        return train_for_steps(build, data, **schedule)

    def seconds(self, size: TrialSize, settings: Settings) -> float:
        return self._steps(size.patients, settings) * self.step_seconds(size, settings)

    @staticmethod
    def _steps(patients: int, settings: Settings) -> int:
        least_steps = _LEAST_EPOCHS * patients // settings["batch_size"]
        return max(settings["steps"], least_steps)


class GCNModel(BuiltInNetwork):
    name = "gcn"
    id = "omicsbench.models.gcn:GCN"
    module = "omicsbench.models.gnn.convolutions:GCN"
    grid = grids.StackGrid
    citation = "Kipf and Welling, 2017"
    step_rates = (0.0014, 0, 1.9e-10, 3.4e-10, 0, 4.3e-08)


class GINModel(BuiltInNetwork):
    name = "gin"
    id = "omicsbench.models.gin:GIN"
    module = "omicsbench.models.gnn.convolutions:GIN"
    grid = grids.StackGrid
    citation = "Xu et al., 2019"
    step_rates = (0.0015, 6.8e-09, 3.6e-10, 3.9e-10, 0, 2.8e-08)


class SAGEModel(BuiltInNetwork):
    name = "sage"
    id = "omicsbench.models.sage:SAGE"
    module = "omicsbench.models.gnn.convolutions:SAGE"
    grid = grids.StackGrid
    citation = "Hamilton et al., 2017"
    step_rates = (0.0015, 4.4e-09, 2e-10, 2.2e-10, 5.2e-11, 4.8e-08)


class ChebModel(BuiltInNetwork):
    name = "cheb"
    id = "omicsbench.models.cheb:Cheb"
    module = "omicsbench.models.gnn.convolutions:Cheb"
    grid = grids.StackGrid
    citation = "Defferrard et al., 2016"
    step_rates = (0.0015, 5.6e-09, 2e-10, 1.9e-10, 4.3e-11, 5.1e-08)


class GATv2Model(BuiltInNetwork):
    name = "gatv2"
    id = "omicsbench.models.gatv2:GATv2"
    module = "omicsbench.models.gnn.gatv2:GATv2"
    grid = grids.AttentionGrid
    citation = "Brody et al., 2022"


class MLAGNNModel(BuiltInNetwork):
    name = "mlagnn"
    id = "omicsbench.models.mlagnn:MLAGNN"
    module = "omicsbench.models.gnn.mlagnn:MLAGNN"
    grid = grids.MlagnnGrid
    citation = "Xing et al., 2022"
    takes_channels = False
    step_rates = (0.0025, 4.8e-08, 2.2e-11, 1.7e-09, 0, 3e-09)


class SAGNModel(BuiltInNetwork):
    name = "sagn"
    id = "omicsbench.models.sagn:SAGN"
    version = 2
    module = "omicsbench.models.gnn.sagn:SAGN"
    grid = grids.SagnGrid
    citation = "Sun et al., 2021"
    step_rates = (0.002, 9.7e-09, 5.2e-11, 3.1e-10, 0, 5.9e-09)
    tensors_per_layer = 30
    takes_channels = False

    def shape(self, settings: Settings) -> NetworkShape:
        per_head = super().shape(settings)
        return per_head._replace(
            width=per_head.width * settings["heads"], maps_per_layer=per_head.layers + 2
        )


class GPSModel(BuiltInNetwork):
    name = "gps"
    id = "omicsbench.models.gps:GPS"
    module = "omicsbench.models.gnn.gps:GPS"
    grid = grids.GpsGrid
    citation = "Rampášek et al., 2022"
    step_rates = (0.0065, 0, 1.3e-09, 0, 3.3e-08, 0)
    tensors_per_layer = 24


class MLPModel(BuiltInNetwork):
    name = "mlp"
    id = "omicsbench.models.mlp:MLP"
    module = "omicsbench.models.gnn.mlp:MLP"
    grid = grids.MlpGrid
    prior = NO_PRIOR
