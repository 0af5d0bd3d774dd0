"""Keeps named entries safe from killed and parallel writers."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import psutil

from omicsbase.errors import InputError, in_bytes, suggest
from omicsbase.hashing import content_id
from omicsbase.limits import fits_in_memory
from omicsbase.paths import PathName, children, located, remote, remove_folder
from omicsgraph.graphs.graph import Graph
from omicsgraph.storage import layout
from omicsgraph.storage.matrix import Chunks, Matrix
from omicsgraph.storage.tiles import Scheduler, Tile, compute

FORMAT_VERSION = 1

EntryType = Literal["matrices", "graphs", "modules"]
ENTRY_TYPES: dict[EntryType, str] = {"matrices": "matrix", "graphs": "graph", "modules": "modules"}

_NAME = re.compile(r"[^\W_][\w.+-]{0,99}")
_BYTES_PER_CELL, _BYTES_PER_EDGE, _MEMORY_PER_EDGE = 4, 12, 48


class Storage:
    """An entry is claimed first, with its recipe and input hash, and marked complete last.

    Readers see complete entries only. Writers of the same entry write the same content, so they
    may overlap or take over from a killed one. Other content under a taken name is refused.
    """

    def __init__(self, path: PathName) -> None:
        self.path = located(path)
        self._last: dict[EntryType, Any] = {}  # so that a run of queries opens its entry once
        # The listing comes first: a parallel creator writes the root's metadata before all else.
        occupied = self.path.is_file() or any(
            not entry.name.startswith(".") and entry.suffix != ".partial"
            for entry in children(self.path)
        )
        root = layout.read_attributes(self.path)
        if occupied and root.get("format") != "omicsgraph":
            raise InputError(f"{self.path} exists and is not a graph store")
        if root.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(f"{self.path} was written by a newer omicsbench; upgrade to open it")

    def entries(self, entry_type: EntryType) -> dict[str, dict[str, Any]]:
        """The attributes of every entry by name, unfinished ones included."""
        folders = [one for one in children(self.path / entry_type) if one.name != layout.METADATA]
        found = {folder.name: layout.read_attributes(folder) for folder in folders}
        return {name: attrs for name, attrs in found.items() if "recipe" in attrs}

    def graphs(self) -> list[str]:
        return [name for name, attrs in self.entries("graphs").items() if attrs["complete"]]

    def matrices(self) -> list[str]:
        return [name for name, attrs in self.entries("matrices").items() if attrs["complete"]]

    def has(self, entry_type: EntryType, name: str) -> bool:
        return bool(layout.read_attributes(self._folder(entry_type, name)).get("complete"))

    def holds(self, entry_type: EntryType, name: str, **identity: Any) -> bool:
        """Whether this very content is there, complete. Other content there is an error."""
        attrs = layout.read_attributes(self._folder(entry_type, name))
        if attrs and not layout.has_identity(attrs, identity):
            raise InputError(
                f"{self.path} already holds {entry_type}/{name} from other data or settings; "
                "choose another name, or remove it first"
            )
        return bool(attrs.get("complete"))

    def find_matrix(self, **identity: Any) -> str | None:
        matrices = self.entries("matrices")
        alike = {n: a["complete"] for n, a in matrices.items() if layout.has_identity(a, identity)}
        return max(alike, key=alike.__getitem__, default=None)

    def locate(self, name: str) -> tuple[EntryType, str]:
        """Where `NAME`, or such as `graphs/NAME`, is, finished or not."""
        asked = [s for s in ENTRY_TYPES if name.startswith(f"{s}/")] or [*ENTRY_TYPES]
        name = name.removeprefix(f"{asked[0]}/")
        found = [entry_type for entry_type in asked if self._folder(entry_type, name).is_dir()]
        if len(found) > 1:
            choices = " or ".join(f"{entry_type}/{name}" for entry_type in found)
            raise InputError(f"several entries are named {name}; say {choices}")
        if not found:
            raise self._absent(asked, name)
        return found[0], name

    def attributes(self, entry_type: EntryType, name: str) -> dict[str, Any]:
        attrs = layout.read_attributes(self._folder(entry_type, name))
        if not attrs:
            raise self._absent([entry_type], name)
        if not attrs["complete"]:
            raise InputError(
                f"{entry_type}/{name} in {self.path} is unfinished; repeat the command that made it"
            )
        return attrs

    def gene_count(self, entry_type: EntryType, name: str) -> int:
        labels = self._folder(entry_type, name) / _LABELS[entry_type]
        return layout.read_metadata(labels)["shape"][0]

    def graph(self, name: str) -> Graph:
        name = name.removeprefix("graphs/")
        attrs, folder = self.attributes("graphs", name), self._folder("graphs", name)
        graph = self._last.get("graphs")
        if graph is None or graph.attrs != attrs:
            node, *edges = (layout.read_array(folder / key) for key in _GRAPH_ARRAYS)
            for array in edges:
                array.flags.writeable = False
            graph = Graph(tuple(node.tolist()), edges[0], edges[1], attrs)
            # zarr reads a lost chunk as zeros, which would pass for edges.
            if graph.content_hash != attrs["content_hash"]:
                raise InputError(f"{folder} is damaged; remove it to rebuild it")
        self._last["graphs"] = graph
        return graph

    def matrix(self, name: str) -> Matrix:
        name = name.removeprefix("matrices/")
        attrs, folder = self.attributes("matrices", name), self._folder("matrices", name)
        matrix = self._last.get("matrices")
        if matrix is None or (matrix.name, matrix.attrs) != (name, attrs):
            genes = tuple(layout.read_array(folder / "source").tolist())
            if len(set(genes)) < len(genes):  # a lost chunk of labels reads as empty names
                raise InputError(f"{folder} is damaged; remove it to rebuild it")
            identity = {key: attrs[key] for key in ("recipe", "input_hash")}
            chunks = Chunks(folder / "values", len(genes), attrs["tile"], identity)
            matrix = Matrix(name, genes, chunks, attrs)
        self._last["matrices"] = matrix
        return matrix

    def matrix_behind(self, attrs: dict[str, Any], key: str) -> Matrix | None:
        """The one that an entry's `attrs` name by `key`, unless the name has gone to another."""
        if key not in attrs or not self.has("matrices", attrs[key]):
            return None
        matrix = self.matrix(attrs[key])
        same_data, recipe = (
            matrix.attrs["input_hash"] == attrs["input_hash"],
            matrix.attrs["recipe"],
        )
        same_measure = recipe.get("of", recipe)["measure"] == attrs["recipe"]["measure"]
        return matrix if same_data and same_measure else None

    def write_graph(
        self, name: str, graph: Graph, *, recipe: dict[str, Any], input_hash: str
    ) -> Graph:
        """Store `graph`, which `recipe` made from the input, and return it with its attributes."""
        if self.holds("graphs", name, recipe=recipe, input_hash=input_hash):
            return self.graph(name)
        self.require_room(edges=graph.edge_count)
        facts = {**graph.attrs, "statistics": graph.statistics()}
        # The content hash is part of the claim: two writers whose last digits differ must not mix.
        identity = {"recipe": recipe, "input_hash": input_hash, "content_hash": graph.content_hash}
        folder = self._claim("graphs", name, identity, facts)
        layout.write_graph_arrays(folder, graph)
        layout.mark_complete(folder, identity)
        return replace(graph, attrs=self.attributes("graphs", name))

    def write_modules(
        self,
        name: str,
        genes: Sequence[str],
        arrays: dict[str, np.ndarray],
        facts: dict[str, Any],
        **identity: Any,
    ) -> None:
        identity["content_hash"] = content_id([*genes], arrays)
        folder = self._claim("modules", name, identity, facts)
        layout.write_module_arrays(folder, genes, arrays)
        layout.mark_complete(folder, identity)

    def read_modules(self, name: str) -> tuple[list[str], dict[str, np.ndarray], dict[str, Any]]:
        """Their genes, arrays and attributes."""
        attrs, folder = self.attributes("modules", name), self._folder("modules", name)
        genes = layout.read_array(folder / "gene").tolist()
        arrays = {key: layout.read_array(folder / key) for key in layout.MODULE_ARRAYS}
        if content_id(genes, arrays) != attrs["content_hash"]:
            raise InputError(f"{folder} is damaged; remove it to rebuild it")
        return genes, arrays, attrs

    def fill_matrix(
        self,
        name: str,
        genes: Sequence[str],
        tasks: Callable[[Chunks, list[Tile]], list[Any]],
        *,
        recipe: dict[str, Any],
        input_hash: str,
        side: int,
        scheduler: Scheduler,
        **facts: Any,
    ) -> Matrix:
        """Run `tasks`, one per tile, for the tiles that the matrix lacks."""
        identity = {"recipe": recipe, "input_hash": input_hash}
        folder = self._folder("matrices", name)

        def chunks() -> Chunks:
            # The first claimant's tile size holds, because each chunk must have a single task.
            claimed = layout.read_attributes(folder).get("tile", side)
            return Chunks(folder / "values", len(genes), claimed, identity)

        complete, missing = self.holds("matrices", name, **identity), chunks().missing()
        if missing or not complete:
            self.require_room(cells=chunks().bytes_of(missing) // _BYTES_PER_CELL)
            self._claim("matrices", name, identity, {"tile": side, **facts})
            layout.create_matrix_arrays(folder, genes, chunks().side)
            compute(tasks(chunks(), chunks().missing()), scheduler)
            if chunks().missing():
                raise InputError(f"the workers' tiles did not reach {folder}; is it shared?")
            layout.mark_complete(folder, identity)
        return self.matrix(name)

    def require_room(self, *, cells: int = 0, edges: int = 0) -> None:
        """Refuse matrix cells and edges that cannot fit. Edges must fit in memory too."""
        needed = cells * _BYTES_PER_CELL + edges * _BYTES_PER_EDGE
        if not remote(self.path):
            existing = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
            if needed > (free := psutil.disk_usage(existing).free):
                raise InputError(
                    f"this needs {in_bytes(needed)}, and {existing} has {in_bytes(free)} free; "
                    "use fewer genes or another disk"
                )
        if not fits_in_memory(memory := edges * _MEMORY_PER_EDGE):
            raise InputError(
                f"{edges:,} edges need about {in_bytes(memory)} of memory; ask for fewer"
            )

    def remove(self, name: str) -> None:
        """Remove a matrix, a graph or modules, finished or not.

        Parameters
        ----------
        name
            Its name in the store.

        Examples
        --------
        >>> from omicsgraph import GraphStore
        >>> store = GraphStore("s.zarr")
        >>> store.remove("null")
        >>> store.graphs()
        ['net']
        """
        folder = self._folder(*self.locate(name))
        # It loses its description or its name first, so that no half of it is read or resumed.
        if remote(folder):
            (folder / layout.METADATA).unlink(missing_ok=True)
        else:
            folder = folder.rename(self.path / f".removed-{os.urandom(8).hex()}")
        remove_folder(folder)

    def _claim(
        self, entry_type: EntryType, name: str, identity: dict[str, Any], facts: dict[str, Any]
    ) -> Path:
        folder, version = self._folder(entry_type, name), {"format_version": FORMAT_VERSION}
        layout.create_group(self.path, {"format": "omicsgraph", **version})
        layout.create_group(folder.parent, {})
        if any(one.is_dir() for one in children(folder)) and not layout.read_attributes(folder):
            raise InputError(f"{folder} has lost its description; remove it first")
        layout.create_group(folder, {**facts, **identity, **version, "complete": False})
        self.holds(entry_type, name, **identity)  # another writer's claim may have come first
        return folder

    def _folder(self, entry_type: EntryType, name: str) -> Path:
        if not _NAME.fullmatch(name) or name.casefold() == layout.METADATA:
            raise InputError(
                f"{name!r} cannot be a name in a store: use up to 100 letters, digits and . _ + -, "
                "starting with a letter or digit"
            )
        return self.path / entry_type / name

    def _absent(self, entry_types: list[EntryType], name: str) -> InputError:
        if not self.path.exists():
            return InputError(f"there is no store at {self.path}")
        names = [name for entry_type in entry_types for name in self.entries(entry_type)]
        what = ENTRY_TYPES[entry_types[0]] if len(entry_types) == 1 else "entry"
        return InputError(f"{self.path} holds no {what} {name!r}; {suggest(name, names)}")


_LABELS = {"matrices": "source", "graphs": "node", "modules": "gene"}
_GRAPH_ARRAYS = ("node", "edge_index", "weight")
