"""Runs a job's packs from a child process, on a private, loopback-only Ray or on a cluster.

Ray reads its settings on import and prints from several processes. A child process gets the safe
settings whatever the caller has imported, keeps Ray's output off the terminal, leaves the caller's
own Ray alone, and gives everything it starts one session that can be ended whole.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import cloudpickle

from omicsbase.paths import remote
from omicsbench.core.errors import LowMemoryError, RayError
from omicsbench.models.user.source import is_loose
from omicsbench.runner.ray.job import Job
from omicsbench.runner.ray.processes import kill_session
from omicsbench.runner.worker import Event

EVENTS = "events.jsonl"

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


def run_job(job: Job, *, log: Path, on_events: Callable[[list[Event]], None]) -> None:
    """`on_events` is called a few times a second. `log` gets Ray's output, if Ray fails."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMP_FOLDER
    scratch = Path(tempfile.mkdtemp(prefix="ob", dir=None if short else "/tmp"))
    try:
        if status := _supervise(job, scratch, on_events):
            if shutil.disk_usage(scratch).free < _NEARLY_FULL:
                raise RayError(f"Ray stopped, and the disk of {scratch.parent} is full")
            log.write_bytes((scratch / "log").read_bytes())
            raise RayError(f"Ray stopped with status {status}; see {log}")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    log.unlink(missing_ok=True)


@contextmanager
def _in_a_nameless_file(job: Job, scratch: Path) -> Iterator[int]:
    """Its descriptor. The job holds the key to the measurements, which no kill may leave behind."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        file.write(_pickled(job))
        file.seek(0)
        yield file.fileno()


def _pickled(job: Job) -> bytes:
    """A model that was registered from a script or a loose file travels as code, not as a name."""
    modules = {sys.modules[type(pack[0].model).__module__] for pack in job.packs}
    with ExitStack() as stack:
        for module in filter(is_loose, modules):
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return cloudpickle.dumps(job)


def _supervise(job: Job, scratch: Path, on_events: Callable[[list[Event]], None]) -> int:
    reaches_out = bool(job.tracking or remote(job.workspace.records) or remote(job.workspace.store))
    with (
        _in_a_nameless_file(job, scratch) as descriptor,
        (scratch / "log").open("wb") as output,
        (scratch / EVENTS).open("w+b") as events,
        subprocess.Popen(
            [sys.executable, "-m", "omicsbench.runner.ray.child", str(descriptor)],
            pass_fds=[descriptor],
            cwd=scratch,  # so that no file in the user's folder can shadow a module
            env=_environment() if job.address else private_environment(proxies=reaches_out),
            stdin=subprocess.PIPE,  # closes when this process dies, which tells the child to stop
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child,
    ):
        unfinished = b""
        try:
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
        finally:
            kill_session(child.pid)
    return child.returncode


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
