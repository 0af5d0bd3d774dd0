"""A Dask scheduler that runs its tasks on an existing Ray cluster."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from omicsbench.errors import RayError
from omicsgraph.errors import InputError


@contextmanager
def ray_scheduler(address: str) -> Iterator[Callable[..., Any]]:
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    # Given "local", Ray would start a cluster with its defaults, which contact outside addresses.
    if address != "auto" and ":" not in address:
        raise InputError(
            f"the Ray address is {address!r}; give a running cluster's HOST:PORT or auto"
        )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address.rpartition(":")[0] in ("127.0.0.1", "localhost"):
        # Otherwise Ray asks a public resolver for this machine's address, and joins by that.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    _require_listener(address)

    import ray
    from ray.util.dask import ray_dask_get

    def get(*arguments: Any, **options: Any) -> Any:
        try:
            return ray_dask_get(*arguments, **options)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError as error:
            raise RayError(f"Ray failed: {str(error).splitlines()[0]}") from None

    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise RayError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None
    try:
        yield get
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray retries a wrong address for minutes, and loudly."""
    if address == "auto":
        return
    try:
        where = urlsplit(address if "://" in address else f"//{address}")
        socket.create_connection((where.hostname, where.port or 0), timeout=10).close()
    except (OSError, ValueError) as error:
        raise RayError(f"cannot join Ray at {address}: {error}") from None
