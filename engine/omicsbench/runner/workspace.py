"""Where workers read and write."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from omicsbase.paths import make_folder, remote, remove_folder
from omicsbench.results.folder import ResultFolder
from omicsbench.runner.devices import Hardware
from omicsgraph.storage.tiles import Scheduler


@dataclass(frozen=True)
class Workspace:
    cache: Path
    store: Path
    records: Path

    def data_path(self, content_hash: str) -> Path:
        return self.cache / f"{content_hash}.npz"


class Resources(NamedTuple):
    """What a run works with."""

    workspace: Workspace
    hardware: Hardware
    scheduler: Scheduler = "threads"  # for Dask's tiles


@contextmanager
def cache_folder(folder: ResultFolder, *, shared: bool) -> Iterator[Path]:
    """For prepared measurements, which go to an object store only if other machines need them."""
    remove_folder(folder.cache)
    if remote(folder.path) and not shared:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    make_folder(folder.cache, 0o700)
    # A folder of its own, which the last workers of a killed run cannot reach.
    make_folder(cache := folder.cache / uuid.uuid4().hex[:8])
    try:
        yield cache
    finally:
        with suppress(OSError):
            remove_folder(cache)  # only its own, in case another run has taken the folder over
            if not remote(folder.path):
                folder.cache.rmdir()
