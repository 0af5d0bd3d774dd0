"""One entry under a study's `models`: what to fit, on which genes, with which settings."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omicsbench.models.catalog import MODELS, Grid, Schedule, expand
from omicsbench.models.kind import ModelKind
from omicsbench.study.nodes import Nodes
from omicsbench.study.search import Range, Search, is_range, read_range, sample, with_ends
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
    search: Search | None
    ranges: dict[str, Range]

    @classmethod
    def read(
        cls, name: str, given: Any, training: dict[str, Any], search: Search | None, folder: Path
    ) -> "ModelSpec":
        """`training` holds the study's settings for all neural models."""
        if not isinstance(given or {}, dict):
            raise InputError(f"expected keys and values, not {given!r:.60}")
        written = dict(given or {})
        if "class" not in written:
            require_search(written, search)
        keys = with_ends(written) if search else dict(written)
        own_axes: dict[str, list[Any]] = {}
        if "class" in keys:
            if name in MODELS:
                raise InputError("that is a built-in model's name; give yours another")
            nodes = keys.pop("nodes", None)
            kind, own_axes = user_model(keys, with_ends(training), folder)
            grid: type[Grid] = Grid if kind.family == "classical" else Schedule
            keys = {key: keys[key] for key in keys if key in grid.model_fields}
        else:
            built_in = MODELS[require_known(str(keys.pop("kind", name)), MODELS, "model")]
            kind, grid, nodes = built_in.kind, built_in.grid, keys.pop("nodes", built_in.nodes)
        inherited = {key: axis for key, axis in training.items() if key in grid.model_fields}
        checked = grid.model_validate(with_ends(inherited) | keys)
        axes = checked.model_dump() | own_axes
        ranges = {
            key: read_range(key, one, axes[key])
            for key, one in ((training if kind.neural else {}) | written).items()
            if search and key in axes and is_range(one)
        }
        return cls(kind, checked, own_axes, _OwnNodes(nodes=nodes).nodes, search, ranges)

    @cached_property
    def configurations(self) -> list[dict[str, Any]]:
        if self.search:
            return sample(self._axes() | self.ranges, self.search, self._settle)
        own = expand(self.own_axes)
        return [settings | more for settings, more in product(self.grid.configurations(), own)]

    def most_configurations(self) -> int:
        return self.search.samples if self.search else prod(map(len, self._axes().values()))

    def describe(self) -> dict[str, Any]:
        described = self._axes() | {
            key: {"min": one.low, "max": one.high, "log": one.log}
            for key, one in self.ranges.items()
        }
        if self.kind.source:
            described |= {"class": self.kind.entry, "source_hash": self.kind.source.content_hash}
        return described | ({"nodes": self.nodes.model_dump()} if self.nodes else {})

    def _axes(self) -> dict[str, Any]:
        return self.grid.model_dump() | self.own_axes

    def _settle(self, drawn: dict[str, Any]) -> dict[str, Any] | None:
        own = {key: drawn.pop(key) for key in self.own_axes}
        try:
            one = type(self.grid).model_validate({key: [value] for key, value in drawn.items()})
        except ValidationError:  # such as a width that its heads do not divide
            return None
        return one.configurations()[0] | own


def require_search(keys: dict[str, Any], search: Search | None) -> None:
    if not search and (ranged := [key for key, one in keys.items() if is_range(one)]):
        raise InputError(f"{ranged[0]} is a range, which needs search: {{samples: N}} in the study")
