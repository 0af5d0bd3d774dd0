"""One entry under a study's `models`: what to fit, on which genes, with which settings."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omicsbase.errors import InputError, require_known
from omicsbase.schema import Schema
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Settings
from omicsbench.models.grid import Grid, expand
from omicsbench.models.model import Model
from omicsbench.models.user.loading import user_model
from omicsbench.study.nodes import Nodes
from omicsbench.study.search import Range, Search, is_range, read_range, sample, with_ends

ModelKeys = dict[str, Any]  # a model's settings as a study file has them: values, lists or ranges


class _OwnNodes(Schema):
    nodes: Nodes | None


@dataclass(frozen=True)
class ModelSpec:
    model: Model
    grid: Grid
    own_axes: dict[str, list[Any]]  # the arguments of a user's class
    nodes: Nodes | None
    search: Search | None
    ranges: dict[str, Range]

    @classmethod
    def read(
        cls, name: str, given: Any, training: ModelKeys, search: Search | None, folder: Path
    ) -> "ModelSpec":
        """`training` holds the study's settings for the networks that train by epochs."""
        if isinstance(given, type):
            given = {"class": given}
        if not isinstance(given or {}, dict):
            raise InputError(f"expected keys and values, not {given!r:.60}")
        written = dict(given or {})
        if "class" not in written:
            require_search(written, search)
        keys = with_ends(written) if search else dict(written)
        own_axes: dict[str, list[Any]] = {}
        if "class" in keys:
            nodes = keys.pop("nodes", None)
            model, own_axes = user_model(keys, with_ends(training), folder)
            grid_keys = model.grid.model_fields.keys() - own_axes
            keys = {key: value for key, value in keys.items() if key in grid_keys}
        else:
            kind = str(keys.pop("kind", name))
            model = MODELS[require_known(kind, MODELS, "model")]
            nodes = keys.pop("nodes", model.nodes)
        if "max_epochs" not in model.grid.model_fields:
            # A rate that suits many epochs would leave a few fixed steps all but untrained.
            training = {}
        steering = model.grid.model_fields.keys() - own_axes
        inherited = {key: axis for key, axis in training.items() if key in steering}
        checked = model.grid.model_validate(with_ends(inherited) | keys)
        axes = checked.model_dump() | own_axes
        ranges = {
            key: read_range(key, value, axes[key])
            for key, value in (training | written).items()
            if search and key in axes and is_range(value)
        }
        own_nodes = _OwnNodes.model_validate({"nodes": nodes}, context=folder).nodes
        return cls(model, checked, own_axes, own_nodes, search, ranges)

    @classmethod
    def built_in(cls, name: str) -> "ModelSpec":
        return cls.read(name, given={}, training={}, search=None, folder=Path())

    @cached_property
    def configurations(self) -> list[Settings]:
        if self.search:
            return sample(self._axes() | self.ranges, self.search, self._settle)
        pairs = product(self.grid.configurations(), expand(self.own_axes))
        return [settings | arguments for settings, arguments in pairs]

    def most_configurations(self) -> int:
        if self.search:
            return self.search.samples
        return prod(len(axis) for axis in self._axes().values())

    def describe(self) -> ModelKeys:
        ranges = {
            key: {"min": span.low, "max": span.high, "log": span.log}
            for key, span in self.ranges.items()
        }
        described = self._axes() | ranges | self.model.describe()
        if self.nodes:
            described["nodes"] = self.nodes.model_dump()
        return described

    def _axes(self) -> ModelKeys:
        return self.grid.model_dump() | self.own_axes

    def _settle(self, drawn: Settings) -> Settings | None:
        arguments = {key: drawn.pop(key) for key in self.own_axes}
        try:
            grid = type(self.grid).model_validate({key: [value] for key, value in drawn.items()})
        except ValidationError:  # such as a width that its heads do not divide
            return None
        return grid.configurations()[0] | arguments


def require_search(keys: ModelKeys, search: Search | None) -> None:
    if search:
        return
    for key, value in keys.items():
        if is_range(value):
            raise InputError(f"{key} is a range, which needs search: {{samples: N}} in the study")
