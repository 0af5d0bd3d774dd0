"""Runs packs on a private, loopback-only Ray, inside a child process.

Ray reads its settings on import and prints from several processes. A child process gets the safe
settings whatever the caller has imported, keeps Ray's output off the terminal, leaves the caller's
own Ray alone, and gives everything it starts one session that can be ended whole.
"""

import os
import pickle
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from omicsbench.cluster.processes import kill_session
from omicsbench.devices import Hardware
from omicsbench.errors import RayError
from omicsbench.trials.trial import Pack, Workspace

_SETTINGS = {
    # Otherwise Ray swaps 127.0.0.1 for the LAN address, which it learns from a public resolver.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_AUTH_MODE": "token",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",  # runs resume from our records, never from Tune's state
    "OMP_NUM_THREADS": "1",
}
# A socket's path may have 103 bytes on macOS and 107 on Linux, and Ray adds up to 66 to ours.
_LONGEST_TEMP_FOLDER = 25
_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Job:
    packs: list[Pack]
    workspace: Workspace
    hardware: Hardware


def run_embedded(job: Job, *, log: Path, on_poll: Callable[[], None]) -> None:
    """`log` receives Ray's output, and is kept only if Ray fails."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_FOLDER
    scratch = Path(tempfile.mkdtemp(prefix="ob", dir=None if short else "/tmp"))
    try:
        (scratch / "job.pickle").write_bytes(pickle.dumps(job))
        status = _supervise(scratch, log, on_poll)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    if status != 0:
        raise RayError(
            f"Ray stopped with status {status}; see {log}. "
            "Finished trials are saved, and the same command goes on from them"
        )
    log.unlink()


def _supervise(scratch: Path, log: Path, on_poll: Callable[[], None]) -> int:
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-m", "omicsbench.cluster.head"],
            cwd=scratch,  # so that no file in the user's folder can shadow a module
            env=private_environment(),
            stdin=subprocess.PIPE,  # closes when this process dies, which tells the child to stop
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child,
    ):
        try:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                on_poll()
        finally:
            kill_session(child.pid)
    return child.returncode


def private_environment() -> dict[str, str]:
    # The user's Ray variables may name a cluster, and their proxies would carry loopback traffic.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("RAY_", "TUNE_")) and not name.lower().endswith("_proxy")
    }
    if entries := inherited.get("PYTHONPATH"):
        absolute = (str(Path(entry).absolute()) for entry in entries.split(os.pathsep))
        inherited["PYTHONPATH"] = os.pathsep.join(absolute)
    return {**inherited, **_SETTINGS, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
