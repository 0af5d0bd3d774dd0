"""What the linear models share."""

from omicsbase.schema import Axis, Positive
from omicsbench.models.data import Settings
from omicsbench.models.grid import Grid
from omicsbench.models.model import Model, TrialSize

# The models that start from all genes choose one of these filters on validation patients.
ANOVA_FILTERS = {"select": "anova", "count": [50, 100, 500]}

_SECONDS_PER_SPARSE_CELL, _SECONDS_PER_DENSE_CELL, _SECONDS_PER_FIT = 5e-6, 5e-7, 0.02


class PenaltyGrid(Grid):
    C: Axis[Positive] = [0.001, 0.01, 0.1, 1.0]


class LinearModel(Model):
    def seconds(self, size: TrialSize, settings: Settings) -> float:
        rate = _SECONDS_PER_SPARSE_CELL if settings.get("l1_ratio") else _SECONDS_PER_DENSE_CELL
        return _SECONDS_PER_FIT + rate * size.patients * size.genes
