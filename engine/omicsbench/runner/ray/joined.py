"""A running Ray cluster, as the driver uses it: for Dask's tiles, and to check its workers."""

import logging
import os
import signal
import socket
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from omicsbase.errors import InputError, require_known
from omicsbase.paths import make_folder
from omicsbench.core.errors import RayError
from omicsbench.runner.devices import DEVICES, Hardware
from omicsbench.runner.patience import DEFAULT_MINUTES, Patience
from omicsbench.runner.ray.autoscaling import can_add_gpus, most_at_once
from omicsbench.runner.ray.code import fingerprint

_SECONDS_TO_ANSWER, _SECONDS_BETWEEN_REMINDERS = 180, 60


class Cluster:
    """Made by `joined`, and usable inside it."""

    def __init__(self, minutes_to_wait: float) -> None:
        self._minutes_to_wait = minutes_to_wait

    def scheduler(self, *arguments: Any, **options: Any) -> Any:
        """For `dask.compute`."""
        from ray.util.dask import ray_dask_get

        from omicsbench.runner.ray.throttle import Throttle

        with _plain_errors(), Throttle(most_at_once(_cores()), Patience(self._minutes_to_wait)):
            spread = {"scheduling_strategy": "SPREAD"}
            return ray_dask_get(*arguments, ray_remote_args=spread, num_workers=1, **options)

    def hardware(self, device: str, say: Callable[[str], None]) -> Hardware:
        import ray

        require_known(device, DEVICES, "device")
        if device == "cpu" or not (_nodes_with("GPU") or can_add_gpus()):
            if device == "cuda":
                raise InputError("the device is cuda, but the cluster has no GPU and can add none")
            return Hardware(_cores())

        found = self._gpu_hosts(say)
        if blind := {host: one.why_no_gpu for host, one in found.items() if not one.gpus}:
            host, why = next(iter(blind.items()))
            fault = f"on {host}, {why or 'torch finds no GPU'}"
            if device == "cuda":
                raise InputError(f"the device is cuda, but {fault}")
            return Hardware(_cores(), why_no_gpu=fault)
        # Any trial may land on the weakest card.
        precisions = {one.precision for one in found.values()}
        hosts = [node["Resources"] for node in _nodes_with("GPU") if node["Resources"].get("CPU")]
        return Hardware(
            _cores(),
            max(int(ray.cluster_resources().get("GPU", 0)), 1),
            precisions.pop() if len(precisions) == 1 else "float32",
            min(one.gpu_bytes for one in found.values()),
            all(one.gpus_are_shared for one in found.values()),
            cores_per_gpu=min((one["CPU"] / one["GPU"] for one in hosts), default=None),
        )

    def _gpu_hosts(self, say: Callable[[str], None]) -> dict[str, Hardware]:
        """If there is none yet, the question itself makes the autoscaler start one."""
        import ray

        def ask() -> tuple[str, Any]:
            from omicsbench.runner.devices import choose_hardware

            return socket.gethostname(), choose_hardware("auto")

        probe, patience = (
            ray.remote(num_cpus=0, num_gpus=0.01)(ask),
            Patience(self._minutes_to_wait),
        )
        asked = [_on(node, probe).remote() for node in _nodes_with("GPU")] or [probe.remote()]
        pause = min(_SECONDS_BETWEEN_REMINDERS, patience.seconds)
        while ray.wait(asked, num_returns=len(asked), timeout=pause)[1]:
            patience.check(is_waiting=True, worker="GPU worker")
            say("Waiting for a GPU worker. `ray status` says why; --device cpu needs none.")
        with _plain_errors():
            return dict(ray.get(asked))

    def check_workers(self, folders: list[Path]) -> None:
        """Each node must run the driver's code, and read and write `folders` as the driver does."""
        import ray

        code, name = fingerprint(), f".probe-{uuid.uuid4().hex}"

        # Defined here, so that it travels by value to a node that lacks our package.
        def inspect(urls: list[str], node: str) -> str | None:
            try:
                from omicsbase.paths import located
                from omicsbench.runner.ray.code import difference_from
            except ImportError as error:
                return f"cannot import omicsbench ({error})"
            for url in [] if (difference := difference_from(code)) else urls:
                try:
                    (located(url) / name).read_bytes()
                    (reply := located(url) / f"{name}-{node}").write_bytes(b"")
                    reply.unlink()
                except Exception as error:
                    return f"cannot read and write {url} ({type(error).__name__}); is it shared?"
            return difference

        nodes = _nodes_with("CPU")
        with ExitStack() as cleanup:
            for folder in folders:
                make_folder(folder)
                (folder / name).write_bytes(b"")
                cleanup.callback((folder / name).unlink)
            task, urls = ray.remote(num_cpus=0)(inspect), [*map(str, folders)]
            asked = [_on(node, task).remote(urls, node["NodeID"]) for node in nodes]
            ray.wait(asked, num_returns=len(asked), timeout=_SECONDS_TO_ANSWER)
            faults = [
                f"{node['NodeManagerHostname']} ({node['NodeManagerAddress']}) {fault}"
                for node, answer in zip(nodes, asked, strict=True)
                if (fault := _fault(answer))
            ]
        if faults:
            raise InputError(f"the worker {'; the worker '.join(faults[:5])}")


@contextmanager
def joined(address: str, minutes_to_wait: float = DEFAULT_MINUTES) -> Iterator[Cluster]:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    # Given "local", Ray would start a cluster with its defaults, which contact outside addresses.
    if address != "auto" and ":" not in address:
        raise InputError(
            f"the Ray address is {address!r}; give a running cluster's HOST:PORT or auto"
        )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_SCHEDULER_EVENTS", "0")  # `ray status` has them, without the noise
    if address.rpartition(":")[0] in ("127.0.0.1", "localhost"):
        # Otherwise Ray asks a public resolver for this machine's address, and joins by that.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    _require_listener(address)

    import ray

    if ray.is_initialized():
        raise InputError("this process is connected to Ray already; call ray.shutdown() first")
    # Under `uv run`, Ray would upload the working folder, with any patients' files in it.
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise RayError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_termination)  # Ray's own would end us without a word
    try:
        yield Cluster(minutes_to_wait)
    finally:
        ray.shutdown()


@contextmanager
def _plain_errors() -> Iterator[None]:
    import ray

    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, ImportError):
            raise InputError(
                f"the worker {error.ip} cannot run omicsbench: {error.cause}"
            ) from None
        raise error.cause from None
    except ray.exceptions.RayError as error:
        raise RayError(f"Ray failed: {str(error).splitlines()[0]}") from None


def _cores() -> int:
    import ray

    return max(int(ray.cluster_resources().get("CPU", 0)), 1)


def _nodes_with(resource: str) -> list[Any]:
    import ray

    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get(resource)]


def _on(node: Any, task: Any) -> Any:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], False))


def _fault(answer: Any) -> str | None:
    import ray

    try:
        return ray.get(answer, timeout=1)
    except ray.exceptions.GetTimeoutError:
        return "does not answer"
    except ray.exceptions.RayTaskError as error:
        return f"fails with {error.cause!r}"
    except ray.exceptions.RayError:  # it has left, as an idle or a spot worker may at any time
        return None


def _require_listener(address: str) -> None:
    """Ray retries a wrong address for minutes, and loudly."""
    if address == "auto":
        return
    try:
        where = urlsplit(address if "://" in address else f"//{address}")
        socket.create_connection((where.hostname, where.port or 0), timeout=10).close()
    except (OSError, ValueError) as error:
        raise RayError(f"cannot join Ray at {address}: {error}") from None
