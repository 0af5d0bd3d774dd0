"""One writer at a time for a result folder, on a disk or in an object store."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from omicsbase.errors import InputError
from omicsbase.paths import children, create_object, read_changing, remote

_SECONDS_BETWEEN_BEATS = 2
SILENT_AFTER = 60  # seconds


def heartbeat() -> dict[str, Any]:
    process = psutil.Process()
    where = {"host": socket.gethostname(), "pid": os.getpid(), "started": process.create_time()}
    return where | {"at": time.time()}


def is_alive(beat: dict[str, Any]) -> bool:
    """On its own machine a dead process is seen at once, and elsewhere by its silence."""
    if beat["host"] == socket.gethostname():
        try:
            process = psutil.Process(beat["pid"])
            if abs(process.create_time() - beat["started"]) > 2 or process.status() == "zombie":
                return False
        except psutil.NoSuchProcess:
            return False
    return time.time() - beat["at"] < SILENT_AFTER


@contextmanager
def repeating(work: Callable[[], None]) -> Iterator[None]:
    """Calls `work` every few seconds in the background. A call that fails is skipped."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(_SECONDS_BETWEEN_BEATS):
            with suppress(Exception):
                work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def locked(folder: Path) -> Iterator[Callable[[], None]]:
    """Yields a check that the folder is still ours, to call before anything is replaced."""
    if remote(folder):
        yield from _leased(folder)
        return
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise _taken(folder) from None
    with held:
        yield lambda: None


def _leased(folder: Path) -> Iterator[Callable[[], None]]:
    """Leases are numbered, and the highest counts. Only one writer can create the next."""
    leases = folder / ".leases"
    earlier = children(leases)
    with suppress(FileNotFoundError):
        if earlier and is_alive(json.loads(read_changing(earlier[-1]))):
            raise _taken(folder)
    ours = leases / f"{int(earlier[-1].name) + 1 if earlier else 0:08}"

    def require_ours() -> None:
        if children(leases)[-1].name != ours.name:
            raise _taken(folder)

    def renew(**changes: Any) -> None:
        ours.write_bytes(json.dumps(heartbeat() | changes).encode())

    if not create_object(ours, json.dumps(heartbeat()).encode()):
        raise _taken(folder)
    require_ours()
    for lease in earlier:
        lease.unlink(missing_ok=True)
    try:
        with repeating(renew):
            yield require_ours
    finally:
        renew(at=0)


def _taken(folder: Path) -> InputError:
    wait = f"; if it was killed, try again in {SILENT_AFTER} s" if remote(folder) else ""
    return InputError(f"another run is writing to {folder}{wait}")
