"""The settings that a study may give a model."""

from itertools import product
from typing import Any

from omicsbase.schema import Schema
from omicsbench.models.data import Settings


def expand(axes: dict[str, list[Any]]) -> list[Settings]:
    """Every combination of one value from each axis."""
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


class Grid(Schema):
    """Every field is an axis."""

    def configurations(self) -> list[Settings]:
        return expand(self.model_dump())
