"""Runs a job's packs from a child process, on a private, loopback-only Ray or on a cluster.

Ray reads its settings on import and prints from several processes. A child process gets the safe
settings whatever the caller has imported, keeps Ray's output off the terminal, leaves the caller's
own Ray alone, and gives everything it starts one session that can be ended whole.
"""

import json
import os
import pickle
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import cloudpickle

from omicsbase.paths import remote
from omicsbench.core.errors import LowMemoryError, RayError
from omicsbench.models.user.source import is_loose
from omicsbench.runner.ray.job import Job
from omicsbench.runner.ray.processes import kill_session
from omicsbench.runner.trial import Pack
from omicsbench.runner.worker import Event

OnEvents = Callable[[list[Event]], None]

EVENTS = "events.jsonl"
_LOG = "log"

# Libraries read these as they load.
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",  # for a Mac's Accelerate, which threadpoolctl cannot limit
    "TORCH_DISABLE_NATIVE_JIT": "1",  # or some products on a GPU need gcc and Python's headers
}
_EVERYWHERE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",  # runs resume from our records, never from Tune's state
    **WORKER_ENVIRONMENT,
}
_PRIVATE = {
    # Otherwise Ray swaps 127.0.0.1 for the LAN address, which it learns from a public resolver.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}
# A socket's path may have 103 bytes on macOS and 107 on Linux, and Ray adds up to 66 to ours.
_LONGEST_TEMP_FOLDER = 25
_POLL_SECONDS = 0.25
_NEARLY_FULL = 2**20  # bytes


class RayProcess:
    """The child. It starts its Ray at once, and then waits for the packs to run."""

    def __init__(self, child: "subprocess.Popen[bytes]", scratch: Path) -> None:
        self._child = child
        self._scratch = scratch

    def run(self, packs: list[Pack], log: Path, on_events: OnEvents) -> None:
        try:
            status = self._supervise(packs, on_events)
        finally:
            kill_session(self._child.pid)
        if status:
            if shutil.disk_usage(self._scratch).free < _NEARLY_FULL:
                raise RayError(f"Ray stopped, and the disk of {self._scratch.parent} is full")
            log.write_bytes((self._scratch / _LOG).read_bytes())
            raise RayError(f"Ray stopped with status {status}; see {log}")
        log.unlink(missing_ok=True)

    def _supervise(self, packs: list[Pack], on_events: OnEvents) -> int:
        child = self._child
        _send(child, _pickled(packs))
        unfinished = b""
        with (self._scratch / EVENTS).open("rb") as events:
            while child.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
                *lines, unfinished = (unfinished + events.read()).split(b"\n")
                heard = [json.loads(line) for line in lines]
                if fatal := [event["fatal"] for event in heard if "fatal" in event]:
                    raise RayError(fatal[0])
                on_events(heard)
                if any("low_memory" in event for event in heard):
                    raise LowMemoryError
        return child.returncode


def run_job(job: Job, *, log: Path, on_events: OnEvents, started: RayProcess | None = None) -> None:
    """`on_events` is called a few times a second. `log` gets Ray's output, if Ray fails."""
    with nullcontext(started) if started else start_ray(job) as process:
        process.run(job.packs, log, on_events)


@contextmanager
def start_ray(job: Job) -> Iterator[RayProcess]:
    """The job's packs need not be known yet."""
    reaches_out = bool(job.tracking or remote(job.workspace.records) or remote(job.workspace.store))
    with (
        _scratch_folder() as scratch,
        (scratch / _LOG).open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-m", "omicsbench.runner.ray.child"],
            cwd=scratch,  # so that no file in the user's folder can shadow a module
            env=_environment() if job.address else private_environment(proxies=reaches_out),
            # The job holds the key to the measurements, which no kill may leave behind in a file.
            # And a pipe closes when this process dies, which tells the child to stop.
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child,
    ):
        try:
            _send(child, pickle.dumps((replace(job, packs=[]), job.workers)))
            yield RayProcess(child, scratch)
        finally:
            kill_session(child.pid)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    is_short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_FOLDER
    scratch = Path(tempfile.mkdtemp(prefix="ob", dir=None if is_short else "/tmp"))
    try:
        (scratch / EVENTS).touch()
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _send(child: "subprocess.Popen[bytes]", message: bytes) -> None:
    assert child.stdin is not None
    # If the child has died, its exit status tells of that.
    with suppress(BrokenPipeError), open(child.stdin.fileno(), "wb", closefd=False) as pipe:
        pipe.write(message)


def _pickled(packs: list[Pack]) -> bytes:
    """A model that was registered from a script or a loose file travels as code, not as a name."""
    modules = {sys.modules[type(pack[0].model).__module__] for pack in packs}
    with ExitStack() as stack:
        for module in filter(is_loose, modules):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        # Wrapped, so that the thread which reads the pipe imports nothing.
        return pickle.dumps(cloudpickle.dumps(packs))


def private_environment(*, proxies: bool = False) -> dict[str, str]:
    # The user's Ray variables may name a cluster, and their proxies would carry loopback traffic.
    inherited = {
        name: value
        for name, value in _environment().items()
        if not name.startswith(("RAY_", "TUNE_"))
        and (proxies or not name.lower().endswith("_proxy"))
    }
    return {**inherited, **_EVERYWHERE, **_PRIVATE, "RAY_AUTH_TOKEN": secrets.token_hex(32)}


def _environment() -> dict[str, str]:
    # W&B would keep an offline run in the child's folder, which is removed.
    inherited = {"WANDB_DIR": str(Path.cwd()), **os.environ, **_EVERYWHERE}
    if entries := inherited.get("PYTHONPATH"):
        absolute = (str(Path(entry).absolute()) for entry in entries.split(os.pathsep))
        inherited["PYTHONPATH"] = os.pathsep.join(absolute)
    return inherited
