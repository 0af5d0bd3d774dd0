"""The settings of training that a study may give a network."""

from typing import Annotated

from pydantic import Field

from omicsbase.schema import Axis, Count, Positive
from omicsbench.models.data import Settings
from omicsbench.models.grid import Grid

Share = Annotated[float, Field(ge=0, lt=1)]
Decay = Annotated[float, Field(ge=0)]
BatchSize = Annotated[int, Field(ge=2)]  # batch norm needs two patients


class OptimiserGrid(Grid):
    weight_decay: Axis[Decay] = [0.0]

    def configurations(self) -> list[Settings]:
        """A weight decay of 0 is left out, as if it were no setting."""
        configurations = super().configurations()
        for settings in configurations:
            if settings.get("weight_decay") == 0:
                del settings["weight_decay"]
        return configurations


class ScheduleGrid(OptimiserGrid):
    lr: Axis[Positive] = [0.003]
    min_epochs: Axis[Count] = [20]
    max_epochs: Axis[Count] = [100]
    patience: Axis[Count] = [20]
    batch_size: Axis[BatchSize] = [32]


class TrainingGrid(ScheduleGrid):
    dropout: Axis[Share] = [0.1]


class StepsGrid(OptimiserGrid):
    lr: Axis[Positive] = [0.03]
    weight_decay: Axis[Decay] = [1.0]
    steps: Axis[Count] = [80]
    batch_size: Axis[BatchSize] = [32]
