"""The settings that a study may give each network."""

from itertools import product
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from omicsbase.schema import Axis, Count, as_list, one_of
from omicsbench.models.data import Settings
from omicsbench.models.training.grid import Share, StepsGrid, TrainingGrid


def _for_both_layers(value: object) -> object:
    """One number stands for both of two layers."""
    return value if isinstance(value, list | tuple) else [value, value]


Widths = Annotated[list[Count], BeforeValidator(as_list), Field(min_length=1)]
TwoCounts = Annotated[
    list[Count], BeforeValidator(_for_both_layers), Field(min_length=2, max_length=2)
]
Encoding = Annotated[str, one_of(("random_walk", "laplacian"), "encoding")]
Readout = Annotated[str, one_of(("mean", "flatten"), "readout")]


class ReadoutGrid(TrainingGrid):
    readout: Axis[Readout] = ["mean", "flatten"]
    head: Axis[Widths] = [[32]]
    head_norm: Axis[bool] = [True]

    def configurations(self) -> list[Settings]:
        """The `mean` readout has no head, so those that differ only in it count once."""
        distinct = {}
        for settings in super().configurations():
            if settings["readout"] == "mean":
                del settings["head"]
                del settings["head_norm"]
            distinct[str(settings)] = settings
        return list(distinct.values())


class StackGrid(ReadoutGrid):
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
    encoding: Axis[Encoding] = ["random_walk"]


class SagnGrid(StackGrid):
    heads: Axis[Count] = [2]


class MlagnnGrid(ReadoutGrid):
    hidden: Axis[TwoCounts] = [[8, 8]]
    heads: Axis[TwoCounts] = [[2, 2]]
    layer_norm: Axis[bool] = [False]


class ResGcnGrid(StepsGrid):
    hidden: Axis[Count] = [8]
    layers: Axis[Count] = [2]
    gene_dropout: Axis[Share] = [0.6]
    coherence: Axis[bool] = [True]


class MlpGrid(TrainingGrid):
    hidden: Axis[Widths] = [[64, 32]]
    batch_norm: Axis[bool] = [True]
