"""The zarr groups and arrays of a store. docs/graph-store.md gives the format."""

import errno
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from zarr.core.buffer import default_buffer_prototype
from zarr.core.sync import sync
from zarr.storage import FsspecStore, LocalStore

from omicsbase.errors import InputError
from omicsbase.paths import create_object, read_changing, remote
from omicsgraph.graphs.graph import Graph

METADATA = "zarr.json"
# With their dimensions.
MODULE_ARRAYS = {
    **dict.fromkeys(("in_network", "module", "unmerged"), ("gene",)),
    **dict.fromkeys(("loading", "k_total", "k_within"), ("gene",)),
    "kme": ("gene", "eigengene"),
    "linkage": ("merge", "field"),
}
_EDGES_PER_CHUNK = 2**20
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)  # as on exFAT
_LOOKS_AT_AN_EMPTY_FILE, _SECONDS_BETWEEN_LOOKS = 100, 0.05


def zarr_store(folder: Path) -> Any:
    if not (url := remote(folder)):
        return folder
    # Around the path's own client: given a URL, zarr would open another and never close it.
    return FsspecStore(AsyncFileSystemWrapper(url.fs, asynchronous=True), path=url.path)


def create_group(folder: Path, attributes: dict[str, Any]) -> None:
    """Unless it exists. zarr's own call looks and then writes, so two writers could both win."""
    text = json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes})
    if remote(folder):
        create_object(folder / METADATA, text.encode())
        return
    content = default_buffer_prototype().buffer.from_bytes(text.encode())
    try:
        sync(LocalStore(folder).set_if_not_exists(METADATA, content))
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        # One writer still wins, but for an instant the file is empty, so readers wait.
        with suppress(FileExistsError), (folder / METADATA).open("x") as file:
            file.write(text)


def read_metadata(folder: Path) -> dict[str, Any]:
    try:
        for _ in range(_LOOKS_AT_AN_EMPTY_FILE):
            if content := read_changing(folder / METADATA):
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        return json.loads(content)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError:
        raise InputError(f"{folder} is damaged; delete it to rebuild it") from None


def read_attributes(folder: Path) -> dict[str, Any]:
    return read_metadata(folder).get("attributes", {})


def has_identity(attrs: dict[str, Any], identity: dict[str, Any]) -> bool:
    return all(attrs.get(key) == value for key, value in json.loads(json.dumps(identity)).items())


def mark_complete(folder: Path, identity: dict[str, Any]) -> None:
    group = zarr.open_group(zarr_store(folder), mode="r+", zarr_format=3)
    if not has_identity(group.attrs.asdict(), identity):
        raise InputError(f"{folder} was replaced by another entry while it was being written")
    group.update_attributes({"complete": True})


def read_array(folder: Path) -> np.ndarray:
    try:
        return np.asarray(zarr.open_array(zarr_store(folder), mode="r", zarr_format=3)[...])
    except (RuntimeError, ValueError, FileNotFoundError):
        raise InputError(f"{folder.parent} is damaged; remove it to rebuild it") from None


def write_graph_arrays(folder: Path, graph: Graph) -> None:
    chunk = min(max(graph.edge_count, 1), _EDGES_PER_CHUNK)
    _write_labels(folder / "node", graph.node)
    _write(folder / "edge_index", graph.edge_index, ("end", "edge"), (2, chunk))
    _write(folder / "weight", graph.weight, ("edge",), (chunk,))


def write_module_arrays(folder: Path, genes: Sequence[str], arrays: dict[str, np.ndarray]) -> None:
    _write_labels(folder / "gene", genes)
    for name, values in arrays.items():
        _write(folder / name, values, MODULE_ARRAYS[name], tuple(max(n, 1) for n in values.shape))


def create_matrix_arrays(folder: Path, genes: Sequence[str], side: int) -> None:
    _write_labels(folder / "source", genes)
    _write_labels(folder / "target", genes)
    _require_array(
        folder / "values",
        dimension_names=("source", "target"),
        shape=(len(genes), len(genes)),
        chunks=(side, side),
        dtype="float32",
        fill_value=np.nan,
        # Correlations barely compress, and plain chunks let a reader seek to one row.
        compressors=None,
    )


def _write_labels(folder: Path, labels: Sequence[str]) -> None:
    _write(folder, np.array(labels, np.dtypes.StringDType()), (folder.name,), (len(labels),))


def _write(
    folder: Path, values: np.ndarray, dimensions: tuple[str, ...], chunks: tuple[int, ...]
) -> None:
    layout = {"shape": values.shape, "dtype": values.dtype, "chunks": chunks}
    array = _require_array(folder, dimension_names=dimensions, **layout)
    array.with_config({"write_empty_chunks": True})[...] = values


def _require_array(folder: Path, **layout: Any) -> zarr.Array:
    """Create an array, or open the one that another writer of the same entry created."""
    try:
        return zarr.create_array(zarr_store(folder), zarr_format=3, **layout)
    except zarr.errors.ContainsArrayError:
        return zarr.open_array(zarr_store(folder), mode="r+", zarr_format=3)
