"""Where workers read and write."""

import secrets
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from omicsbase.hashing import content_id
from omicsbase.paths import make_folder, remote, remove_folder
from omicsbench.fitting.data import TrialData
from omicsbench.results.folder import ResultFolder
from omicsbench.runner.devices import Hardware
from omicsgraph.storage.tiles import Scheduler

_NONCE_BYTES = 12  # the length that AES-GCM is designed for


@dataclass(frozen=True)
class Workspace:
    """Prepared measurements are encrypted, with a key that ends with the run.

    What a killed run leaves behind can so be read by nobody.
    """

    cache: Path
    store: Path
    records: Path
    key: bytes = field(default_factory=lambda: AESGCM.generate_key(256), repr=False)

    def save_data(self, data: TrialData) -> None:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = nonce + AESGCM(self.key).encrypt(nonce, data.to_bytes(), None)
        (self.cache / data.content_hash).write_bytes(sealed)

    def load_data(self, content_hash: str) -> TrialData:
        sealed = (self.cache / content_hash).read_bytes()
        nonce = sealed[:_NONCE_BYTES]
        content = sealed[_NONCE_BYTES:]
        return TrialData.from_bytes(AESGCM(self.key).decrypt(nonce, content, None))


class Resources(NamedTuple):
    """What a run works with."""

    workspace: Workspace
    hardware: Hardware
    scheduler: Scheduler = "threads"  # for Dask's tiles


@contextmanager
def cache_folder(folder: ResultFolder, *, shared: bool) -> Iterator[Path]:
    """It is inside the result folder only if other machines need it. Earlier ones are removed."""
    prefix = f"omicsbench-{content_id(str(folder.path))}-"
    for abandoned in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    remove_folder(folder.cache)
    if not shared:
        with tempfile.TemporaryDirectory(prefix=prefix) as scratch:
            yield Path(scratch)
        return
    make_folder(folder.cache, 0o700)
    # A folder of its own, which the last workers of a killed run cannot reach.
    cache = folder.cache / uuid.uuid4().hex[:8]
    make_folder(cache)
    try:
        yield cache
    finally:
        with suppress(OSError):
            remove_folder(cache)  # only its own, in case another run has taken the folder over
            if not remote(folder.path):
                folder.cache.rmdir()
