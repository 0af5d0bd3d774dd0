"""One entry under a study's `models`: what to fit, on which genes, with which settings."""

from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from omicsbench.models.catalog import MODELS, Grid, Schedule, expand
from omicsbench.models.kind import ModelKind
from omicsbench.study.nodes import Nodes
from omicsbench.study.user_models import user_model
from omicsgraph.errors import InputError, require_known
from omicsgraph.settings import Section


class _OwnNodes(Section):
    nodes: Nodes | None


@dataclass(frozen=True)
class ModelSpec:
    kind: ModelKind
    grid: Grid
    own_axes: dict[str, list[Any]]  # the arguments of a user's class
    nodes: Nodes | None

    @classmethod
    def read(cls, name: str, given: Any, training: dict[str, Any], folder: Path) -> "ModelSpec":
        """`training` holds the study's settings for all neural models."""
        if not isinstance(given or {}, dict):
            raise InputError(f"expected keys and values, not {given!r:.60}")
        keys = dict(given or {})
        own_axes: dict[str, list[Any]] = {}
        if "class" in keys:
            if name in MODELS:
                raise InputError("that is a built-in model's name; give yours another")
            nodes = keys.pop("nodes", None)
            kind, own_axes = user_model(keys, training, folder)
            grid: type[Grid] = Grid if kind.family == "classical" else Schedule
            keys = {key: keys[key] for key in keys if key in grid.model_fields}
        else:
            built_in = MODELS[require_known(str(keys.pop("kind", name)), MODELS, "model")]
            kind, grid, nodes = built_in.kind, built_in.grid, keys.pop("nodes", built_in.nodes)
        inherited = {key: axis for key, axis in training.items() if key in grid.model_fields}
        return cls(
            kind,
            grid.model_validate(inherited | keys),
            own_axes,
            _OwnNodes(nodes=nodes).nodes,
        )

    def configurations(self) -> list[dict[str, Any]]:
        own = expand(self.own_axes)
        return [settings | more for settings, more in product(self.grid.configurations(), own)]

    def most_configurations(self) -> int:
        return prod(map(len, (self.grid.model_dump() | self.own_axes).values()))

    def describe(self) -> dict[str, Any]:
        described = self.grid.model_dump() | self.own_axes
        if self.kind.source:
            described |= {"class": self.kind.entry, "source_hash": self.kind.source.content_hash}
        return described | ({"nodes": self.nodes.model_dump()} if self.nodes else {})
