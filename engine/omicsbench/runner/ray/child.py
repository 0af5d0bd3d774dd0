"""The child process of `supervisor`: starts or joins Ray, and runs the job."""

import json
import os
import pickle
import shutil
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from omicsbase.paths import remove_folder
from omicsbench.runner.ray.job import Job
from omicsbench.runner.ray.processes import kill_session
from omicsbench.runner.ray.start import without_api_server
from omicsbench.runner.ray.supervisor import EVENTS, WORKER_ENVIRONMENT
from omicsbench.runner.worker import Event

_OBJECT_STORE_BYTES = 100 * 2**20  # only lists of trials pass through it


def main(scratch: Path) -> None:
    parent = sys.stdin.buffer
    job, workers = pickle.load(parent)
    packs: Future[bytes] = Future()
    threading.Thread(target=_listen, args=(parent, packs, scratch, job), daemon=True).start()

    import ray

    from omicsbench.runner.ray.tune import run_packs

    if job.address:
        for_workers = {"env_vars": WORKER_ENVIRONMENT}
        ray.init(address=job.address, log_to_driver=False, runtime_env=for_workers)
    else:
        _have_workers_ready(workers)
        start_private_ray(scratch, cpus=workers, gpus=job.hardware.gpus)

    def tell(event: Event) -> None:  # Tune pickles it, so it holds no open file
        with (scratch / EVENTS).open("a") as events:
            events.write(json.dumps(event) + "\n")

    job = replace(job, packs=pickle.loads(packs.result()))
    run_packs(job, scratch / "tune", tell)
    if not (job.address or job.tracking):
        os._exit(0)  # The supervisor ends a private Ray at once, where Ray itself takes seconds.
    ray.shutdown(wait_for_processes=True)


def start_private_ray(scratch: Path, *, cpus: int, gpus: int) -> str:
    """Returns its address. The process must have been started in `private_environment()`."""
    import ray

    with without_api_server():
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=gpus,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _node_ip_address="127.0.0.1",
            _temp_dir=str(scratch),
        )
    return ray.get_runtime_context().gcs_address


def _have_workers_ready(count: int) -> None:
    """Those that Ray starts with load what trials need, while the splits are still prepared."""
    from ray.tune.execution import class_cache

    os.environ.update(
        RAY_preload_python_modules="omicsbench.runner.ray.tune",
        RAY_num_workers_soft_limit=str(count),  # or Ray ends them as Tune reserves their cores
    )
    # To set any variable, Tune would start workers of its own. These inherit all of ours.
    class_cache.DEFAULT_ENV_VARS.clear()
    class_cache.ENV_VARS_TO_PROPAGATE.clear()


def _listen(parent: BinaryIO, packs: Future[bytes], scratch: Path, job: Job) -> None:
    """Passes on the packs, and stops everything when the parent is gone."""
    with suppress(EOFError, pickle.UnpicklingError):
        packs.set_result(pickle.load(parent))
        os.read(parent.fileno(), 1)
    kill_session(os.getpid())
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        remove_folder(job.workspace.cache)
    os._exit(1)


if __name__ == "__main__":
    main(Path.cwd())
