"""Keeps Dask's tasks on a cluster within a number, and ends a wait for cores that do not come."""

import socket
import uuid
from functools import partial
from typing import Any

import ray
from ray.experimental import internal_kv
from ray.util.dask import RayDaskCallback

from omicsbench.core.errors import RayError
from omicsbench.runner.patience import Patience
from omicsbench.runner.ray.code import difference_from, fingerprint


class Throttle(RayDaskCallback):
    """For one thread that submits. A task's inputs are submitted before it, so none is stuck.

    Ray does not say whose tasks hold its cores, so each of ours leaves a mark as it begins.
    """

    def __init__(self, most: int | None, patience: Patience) -> None:
        self._prefix = f"omicsbench-{uuid.uuid4().hex}-"
        super().__init__(ray_pretask=partial(_begin, self._prefix, fingerprint()))
        self._most, self._patience = most, patience
        self._unfinished: dict[Any, str] = {}  # their marks, by their results

    def __exit__(self, *arguments: Any) -> None:
        super().__exit__(*arguments)
        if not any(arguments):  # after a failure, Ray may no longer answer
            internal_kv._internal_kv_del(self._prefix, del_by_prefix=True)

    def _ray_postsubmit(self, task: Any, key: Any, deps: Any, object_ref: Any) -> None:
        self._unfinished[object_ref] = f"{self._prefix}{key}"
        if self._most:
            self._wait_until(self._most - 1)

    def _ray_postsubmit_all(self, object_refs: Any, dsk: Any) -> None:
        self._wait_until(0)

    def _wait_until(self, left: int) -> None:
        while (surplus := len(self._unfinished) - left) > 0:
            ended, _ = ray.wait(
                [*self._unfinished], num_returns=surplus, timeout=1, fetch_local=False
            )
            for result in ended:
                del self._unfinished[result]
            self._patience.check(is_waiting=not (ended or self._any_runs()))

    def _any_runs(self) -> bool:
        begun = {mark.decode() for mark in internal_kv._internal_kv_list(self._prefix)}
        nodes = map(internal_kv._internal_kv_get, begun.intersection(self._unfinished.values()))
        alive = {node["NodeID"].encode() for node in ray.nodes() if node["Alive"]}
        return not alive.isdisjoint(nodes)


def _begin(prefix: str, code: dict[str, str], key: Any, inputs: Any) -> None:
    # Checked for each task, since a worker may join at any time.
    if difference := difference_from(code):
        raise RayError(f"{socket.gethostname()} {difference}")
    internal_kv._internal_kv_put(f"{prefix}{key}", ray.get_runtime_context().get_node_id())
