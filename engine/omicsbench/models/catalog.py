"""The table of models, with the settings a study may give each. It imports none of them."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from omicsgraph.settings import Axis, Count, Positive, Section, as_list, one_of

Widths = Annotated[list[Count], BeforeValidator(as_list), Field(min_length=1)]


class Grid(Section):
    """Every field is an axis."""

    def configurations(self) -> list[dict[str, Any]]:
        axes = self.model_dump()
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


class Training(Grid):
    lr: Axis[Positive] = [0.001]
    min_epochs: Axis[Count] = [50]
    max_epochs: Axis[Count] = [200]
    patience: Axis[Count] = [50]
    batch_size: Axis[Annotated[int, Field(ge=2)]] = [16]
    dropout: Axis[Annotated[float, Field(ge=0, lt=1)]] = [0.1]


class GraphNetworkGrid(Training):
    hidden: Axis[Count] = [16]
    layers: Axis[Count] = [2]
    readout: Axis[Annotated[str, one_of(("mean", "flatten"), "readout")]] = ["mean", "flatten"]
    head: Axis[Widths] = [[32]]
    head_norm: Axis[bool] = [True]

    def configurations(self) -> list[dict[str, Any]]:
        distinct = {}
        for settings in super().configurations():
            if settings["readout"] == "mean":
                del settings["head"], settings["head_norm"]
            distinct[str(settings)] = settings
        return list(distinct.values())


class MlpGrid(Training):
    hidden: Axis[Widths] = [[64, 32]]
    batch_norm: Axis[bool] = [True]


class ElasticNetGrid(Grid):
    C: Axis[Positive] = [0.001, 0.01, 0.1, 1.0]
    l1_ratio: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0, 0.1, 0.3, 0.5, 0.7]


@dataclass(frozen=True)
class ModelKind:
    """`entry` is a torch module's class or, for a classical model, a function that fits it."""

    entry: str
    family: Literal["graph", "neural", "classical"]
    grid: type[Grid]
    version: int = 1  # part of each trial's id: raise it when the model's results change


MODELS = {
    "gcn": ModelKind("omicsbench.models.gcn:GCN", "graph", GraphNetworkGrid),
    "mlp": ModelKind("omicsbench.models.mlp:MLP", "neural", MlpGrid),
    "elastic_net": ModelKind("omicsbench.models.elastic_net:fit", "classical", ElasticNetGrid),
}
