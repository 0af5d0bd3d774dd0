"""Gene-gene matrices, graphs and modules, computed by Dask and kept in a zarr store."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from omicsbase.errors import InputError

if TYPE_CHECKING:
    from omicsgraph.graphs.graph import Graph
    from omicsgraph.modules.modules import Modules
    from omicsgraph.store.graph_store import GraphStore

__all__ = ["Graph", "GraphStore", "InputError", "Modules"]

_HOMES = {"Graph": "graphs.graph", "GraphStore": "store.graph_store", "Modules": "modules.modules"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without NumPy or zarr.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
