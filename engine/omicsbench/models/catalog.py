"""The table of models, with the settings a study may give each. It imports none of them."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from omicsbench.models.kind import Family, ModelKind
from omicsgraph.settings import Axis, Count, Positive, Section, as_list, one_of

Widths = Annotated[list[Count], BeforeValidator(as_list), Field(min_length=1)]
# One number stands for both of two layers.
TwoCounts = Annotated[
    list[Count],
    BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given, given]),
    Field(min_length=2, max_length=2),
]


def expand(axes: dict[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


class Grid(Section):
    """Every field is an axis."""

    def configurations(self) -> list[dict[str, Any]]:
        return expand(self.model_dump())


class Schedule(Grid):
    lr: Axis[Positive] = [0.001]
    min_epochs: Axis[Count] = [50]
    max_epochs: Axis[Count] = [200]
    patience: Axis[Count] = [50]
    batch_size: Axis[Annotated[int, Field(ge=2)]] = [16]


class Training(Schedule):
    dropout: Axis[Annotated[float, Field(ge=0, lt=1)]] = [0.1]


class Readouts(Training):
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


class StackGrid(Readouts):
    hidden: Axis[Count] = [16]
    layers: Axis[Count] = [2]


class AttentionGrid(StackGrid):
    heads: Axis[Count] = [4]

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        for hidden, heads in product(self.hidden, self.heads):
            if hidden % heads:
                raise ValueError(f"hidden {hidden} cannot be divided among {heads} heads")
        return self


class GpsGrid(AttentionGrid):
    encoding: Axis[Annotated[str, one_of(("random_walk", "laplacian"), "encoding")]] = [
        "random_walk"
    ]


class SagnGrid(StackGrid):
    heads: Axis[Count] = [2]


class MlagnnGrid(Readouts):
    hidden: Axis[TwoCounts] = [[8, 8]]
    heads: Axis[TwoCounts] = [[2, 2]]
    layer_norm: Axis[bool] = [False]


class MlpGrid(Training):
    hidden: Axis[Widths] = [[64, 32]]
    batch_norm: Axis[bool] = [True]


class PenaltyGrid(Grid):
    C: Axis[Positive] = [0.001, 0.01, 0.1, 1.0]


class SvmGrid(PenaltyGrid):
    balanced_calibration: Axis[bool] = [True]


class ElasticNetGrid(PenaltyGrid):
    l1_ratio: Axis[Annotated[float, Field(ge=0, le=1)]] = [0.0, 0.1, 0.3, 0.5, 0.7]


@dataclass(frozen=True)
class BuiltIn:
    kind: ModelKind
    grid: type[Grid]
    nodes: dict[str, Any] | None = None  # its own gene selection, in place of the study's


def _model(
    entry: str, family: Family, grid: type[Grid], *, version: int = 1, **options: Any
) -> BuiltIn:
    kind = ModelKind(f"omicsbench.models.{entry}", family, version, seeded=family != "classical")
    return BuiltIn(kind, grid, **options)


_OWN_FILTER = {"select": "anova", "count": [50, 100, 500]}

MODELS = {
    "gcn": _model("gcn:GCN", "graph", StackGrid),
    "gin": _model("gin:GIN", "graph", StackGrid),
    "sage": _model("sage:SAGE", "graph", StackGrid),
    "cheb": _model("cheb:Cheb", "graph", StackGrid),
    "gatv2": _model("gatv2:GATv2", "graph", AttentionGrid),
    "mlagnn": _model("mlagnn:MLAGNN", "graph", MlagnnGrid),
    "sagn": _model("sagn:SAGN", "graph", SagnGrid),
    "gps": _model("gps:GPS", "graph", GpsGrid),
    "mlp": _model("mlp:MLP", "neural", MlpGrid),
    "svm": _model("svm:fit", "classical", SvmGrid),
    "elastic_net": _model("elastic_net:fit", "classical", ElasticNetGrid),
    "graphlinear": BuiltIn(
        ModelKind("omicsbench.models.graphlinear:fit", "graph", seeded=False, linear=True),
        ElasticNetGrid,
    ),
    "svm_all_genes": _model("svm:fit", "classical", SvmGrid, nodes=_OWN_FILTER),
    "elastic_net_all_genes": _model(
        "elastic_net:fit", "classical", ElasticNetGrid, nodes=_OWN_FILTER
    ),
}
