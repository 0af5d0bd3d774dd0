"""Keeps Dask's tasks on a cluster within a number, and ends a wait for cores that do not come."""

from typing import Any

import ray
from ray.util.dask import RayDaskCallback

from omicsbench.runner.patience import Patience


class Throttle(RayDaskCallback):
    """For one thread that submits. A task's inputs are submitted before it, so none is stuck."""

    def __init__(self, most: int | None, patience: Patience) -> None:
        super().__init__()
        self._most, self._patience = most, patience
        self._unfinished: list[Any] = []

    def _ray_postsubmit(self, task: Any, key: Any, deps: Any, object_ref: Any) -> None:
        self._unfinished.append(object_ref)
        if self._most:
            self._wait_until(self._most - 1)

    def _ray_postsubmit_all(self, object_refs: Any, dsk: Any) -> None:
        self._wait_until(0)

    def _wait_until(self, left: int) -> None:
        while (surplus := len(self._unfinished) - left) > 0:
            ended, self._unfinished = ray.wait(
                self._unfinished, num_returns=surplus, timeout=1, fetch_local=False
            )
            self._patience.check(is_waiting=not (ended or ray.cluster_resources().get("CPU")))
