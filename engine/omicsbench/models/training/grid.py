"""The settings of training that a study may give a network."""

from typing import Annotated

from pydantic import Field

from omicsbase.schema import Axis, Count, Positive
from omicsbench.models.grid import Grid


class ScheduleGrid(Grid):
    lr: Axis[Positive] = [0.001]
    min_epochs: Axis[Count] = [50]
    max_epochs: Axis[Count] = [200]
    patience: Axis[Count] = [50]
    batch_size: Axis[Annotated[int, Field(ge=2)]] = [16]


class TrainingGrid(ScheduleGrid):
    dropout: Axis[Annotated[float, Field(ge=0, lt=1)]] = [0.1]
