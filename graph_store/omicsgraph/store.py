"""The zarr v3 store of matrices and graphs. docs/graph-store.md gives its format."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import zarr
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import LocalStore

from omicsgraph.errors import InputError, suggest
from omicsgraph.graph import Graph
from omicsgraph.matrix import Matrix

FORMAT_VERSION = 1

Section = Literal["graphs", "matrices"]

_NAME = re.compile(r"[^\W_][\w.+-]{0,99}")
_EDGES_PER_CHUNK = 2**20
_METADATA = "zarr.json"


class GraphStore:
    """A folder of named matrices and graphs. It is created by the first write.

    An entry is claimed first, with its recipe and input hash, and marked complete last. Readers
    see complete entries only. Writers of the same entry write the same bytes, so they may overlap
    or take over from a killed one; a writer of other content under a taken name is refused.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        # The listing comes first: a parallel creator writes the root's metadata before all else.
        occupied = self.path.is_file() or any(
            not entry.name.startswith(".") and entry.suffix != ".partial"
            for entry in self.path.glob("*")
        )
        root = self._attributes("")
        if occupied and root.get("format") != "omicsgraph":
            raise InputError(f"{self.path} exists and is not a graph store")
        if root.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omicsbench; upgrade to open it")

    def graphs(self) -> list[str]:
        return self._names("graphs")

    def matrices(self) -> list[str]:
        return self._names("matrices")

    def has(self, section: Section, name: str) -> bool:
        return bool(self._attributes(_key(section, name)).get("complete"))

    def graph(self, name: str) -> Graph:
        group = self._open("graphs", name)
        node, edge_index, weight = (_read(group, key) for key in ("node", "edge_index", "weight"))
        graph = Graph(tuple(node.tolist()), edge_index, weight, dict(group.attrs))
        # zarr reads a lost chunk as zeros, which would pass for edges.
        if graph.content_hash != graph.attrs["content_hash"]:
            raise InputError(f"{self.path / 'graphs' / name} is damaged; delete it to rebuild it")
        return graph

    def matrix(self, name: str) -> Matrix:
        group = self._open("matrices", name)
        values = zarr.open_array(group.store_path / "values", mode="r")
        return Matrix(tuple(_read(group, "source").tolist()), values, dict(group.attrs))

    def write_graph(
        self, name: str, graph: Graph, *, recipe: dict[str, Any], input_hash: str
    ) -> Graph:
        """Store `graph`, which `recipe` made from the input, and return it as stored."""
        group = self.claim("graphs", name, recipe=recipe, input_hash=input_hash)
        if not group.attrs["complete"]:
            write_labels(group, "node", graph.node)
            chunk = min(max(graph.edge_count, 1), _EDGES_PER_CHUNK)
            _write(group, "edge_index", graph.edge_index, ("end", "edge"), (2, chunk))
            _write(group, "weight", graph.weight, ("edge",), (chunk,))
            facts = {"statistics": graph.statistics(), "content_hash": graph.content_hash}
            group.update_attributes(
                {**graph.attrs, **group.attrs.asdict(), **facts, "complete": True}
            )
        return self.graph(name)

    def claim(
        self, section: Section, name: str, *, recipe: dict[str, Any], input_hash: str, **attrs: Any
    ) -> zarr.Group:
        """Reserve a name for one content, and return its group for writing."""
        key = _key(section, name)
        identity = json.loads(json.dumps({"recipe": recipe, "input_hash": input_hash}))
        version = {"format_version": FORMAT_VERSION}
        self._create_group("", {"format": "omicsgraph", **version})
        self._create_group(section, {})
        self._create_group(key, {**identity, **version, **attrs, "complete": False})
        group = zarr.open_group(self.path / key, mode="r+")
        if any(group.attrs.get(field) != value for field, value in identity.items()):
            raise InputError(
                f"{self.path} already holds {key} from other data or settings; choose another name"
            )
        return group

    def remove(self, section: Section, name: str) -> None:
        folder = self.path / _key(section, name)
        # The mark goes first, so that a half-removed entry never reads as complete.
        (folder / _METADATA).unlink()
        shutil.rmtree(folder)

    def _create_group(self, key: str, attributes: dict[str, Any]) -> None:
        # zarr's own create_group looks and then writes, so two writers could both succeed.
        text = json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes})
        content = default_buffer_prototype().buffer.from_bytes(text.encode())
        sync(LocalStore(self.path / key).set_if_not_exists(_METADATA, content))

    def _attributes(self, key: str) -> dict[str, Any]:
        metadata = self.path / key / _METADATA
        return json.loads(metadata.read_bytes()).get("attributes", {}) if metadata.is_file() else {}

    def _names(self, section: Section) -> list[str]:
        names = sorted(file.parent.name for file in (self.path / section).glob(f"*/{_METADATA}"))
        return [name for name in names if self.has(section, name)]

    def _open(self, section: Section, name: str) -> zarr.Group:
        key = _key(section, name)
        if self.has(section, name):
            return zarr.open_group(self.path / key, mode="r")
        if self._attributes(key):
            raise InputError(f"{key} in {self.path} is unfinished; repeat the command that made it")
        raise InputError(f"{self.path} holds no {key}; {suggest(name, self._names(section))}")


def write_labels(group: zarr.Group, name: str, labels: Sequence[str]) -> None:
    _write(group, name, np.array(labels, dtype=np.dtypes.StringDType()), (name,), (len(labels),))


def _write(
    group: zarr.Group,
    name: str,
    values: np.ndarray,
    dimensions: tuple[str, ...],
    chunks: tuple[int, ...],
) -> None:
    array = require_array(
        group, name, shape=values.shape, dtype=values.dtype, chunks=chunks, dimensions=dimensions
    )
    array[...] = values


def require_array(
    group: zarr.Group, name: str, *, dimensions: tuple[str, ...], **layout: Any
) -> zarr.Array:
    """Create an array, or open the one that another writer of the same entry created."""
    try:
        array = group.create_array(name, dimension_names=dimensions, **layout)
    except zarr.errors.ContainsArrayError:
        array = zarr.open_array(group.store_path / name, mode="r+")
    return array.with_config({"write_empty_chunks": True})


def _read(group: zarr.Group, name: str) -> np.ndarray:
    return np.asarray(zarr.open_array(group.store_path / name, mode="r")[...])


def _key(section: Section, name: str) -> str:
    if not _NAME.fullmatch(name) or name.casefold() == _METADATA:
        raise InputError(
            f"{name!r} cannot be a name in a store: use up to 100 letters, digits and . _ + -, "
            "starting with a letter or digit"
        )
    return f"{section}/{name}"
