"""The settings of training that a study may give a network."""

from typing import Annotated

from pydantic import Field

from omicsbase.schema import Axis, Count, Positive
from omicsbench.models.data import Settings
from omicsbench.models.grid import Grid

Share = Annotated[float, Field(ge=0, lt=1)]
Decay = Annotated[float, Field(ge=0)]
BatchSize = Annotated[int, Field(ge=2)]


class OptimiserGrid(Grid):
    weight_decay: Axis[Decay] = [0.0]

    def configurations(self) -> list[Settings]:
        """No decay is no setting."""
        return [
            {key: one for key, one in settings.items() if one or key != "weight_decay"}
            for settings in super().configurations()
        ]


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
