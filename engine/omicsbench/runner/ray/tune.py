"""Runs packs as Ray Tune trials, on the Ray that this process is connected to."""

import errno
import shutil
import socket
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ray
from ray import tune

from omicsbench.results.records import new_record, save_records
from omicsbench.runner.ray.autoscaling import most_at_once
from omicsbench.runner.ray.code import difference_from
from omicsbench.runner.ray.job import Job
from omicsbench.runner.ray.tracking import callbacks, described
from omicsbench.runner.scheduling import gpu_shares
from omicsbench.runner.trial import Pack
from omicsbench.runner.worker import Event, Scores, run_pack

# Tune keeps files and state for every trial of a run, so long studies go in waves.
_PACKS_PER_WAVE, _PACKS_PER_WAVE_ON_A_CLUSTER = 400, 4000
_MOST_NODE_LOSSES = 10  # for one trial, which may itself be what brings nodes down
_UNWRITABLE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ESTALE)
# Tune passes on the words of Ray's memory monitor, but not the type of its error.
_KILLED_FOR_MEMORY = "running low on memory"


@dataclass(frozen=True)
class _Work:
    pack: Pack
    share: float  # of a GPU
    is_retry: bool = False  # after its worker died
    node_losses: int = 0


class _Listener(tune.Callback):
    def __init__(self, wave: list[_Work], tell: Callable[[Event], None]) -> None:
        self._ids, self._tell = [[trial.id for trial in work.pack] for work in wave], tell
        self.recorded: set[str | None] = set()
        self.is_memory_low = False

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        ids = self._ids[trial.config["trial"]["pack"]]
        self._tell({"pack": ids[0], "trials": ids})

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self._tell({"pack": self._ids[trial.config["trial"]["pack"]][0], "trials": []})

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self.on_trial_complete(iteration, trials, trial)
        if _KILLED_FOR_MEMORY in Path(trial.error_file).read_text():
            self.tell_of_low_memory()

    def tell_of_low_memory(self) -> None:
        self.is_memory_low = True
        self._tell({"low_memory": True})

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any
    ) -> None:
        for event in result.pop("events", ()):
            self.recorded.add(event.get("trial_id"))
            self._tell(event)


def run_packs(job: Job, scratch: Path, tell: Callable[[Event], None]) -> None:
    """Return when every trial has a record, also those whose worker process died.

    If Ray kills a worker for want of memory, the driver hears of that, and ends this process.
    """
    queue = [*map(_Work, job.packs, gpu_shares(job.packs, job.hardware))]
    size = _PACKS_PER_WAVE_ON_A_CLUSTER if job.address else _PACKS_PER_WAVE
    while queue:
        wave, queue, dead = queue[:size], queue[size:], _dead_nodes()
        listener = _Listener(wave, tell)
        try:
            grid = _tuner(wave, job, listener, scratch).fit()
        except RuntimeError as failure:  # Tune does not survive the kill of a worker that trains
            if _KILLED_FOR_MEMORY not in str(failure):
                raise
            listener.tell_of_low_memory()
        if listener.is_memory_low:  # which is no trial's failure
            return
        results = (grid[index] for index in range(len(grid)))
        errors = {one.config["trial"]["pack"]: one.error for one in results if one.config}
        shutil.rmtree(scratch, ignore_errors=True)
        lost_a_node = _dead_nodes() > dead
        for index, work in enumerate(wave):
            left = [trial for trial in work.pack if trial.id not in listener.recorded]
            error = errors.get(index, RuntimeError("Tune did not start it"))
            again = _again(work, left, error, lost_a_node) if left else []
            if again is None:
                save_records(job.workspace.records, [new_record(left[0].id, error=_cause(error))])
                tell({"trial_id": left[0].id, "seconds": 0, "error": _cause(error)})
            queue += again or []


def _again(
    work: _Work, left: Pack, error: BaseException | None, lost_a_node: bool
) -> list[_Work] | None:
    """What to run for the trials that `work` left, or None if its one trial has failed for good."""
    if error is None and 0 < work.share < 1:  # they ran out of GPU memory
        return [_Work([trial], 2 * work.share) for trial in left]
    if lost_a_node and work.node_losses < _MOST_NODE_LOSSES:
        return [_Work([trial], work.share, work.is_retry, work.node_losses + 1) for trial in left]
    # Alone in its pack, the trial that killed a worker takes no other with it.
    return None if work.is_retry else [_Work([trial], work.share, True) for trial in left]


def _dead_nodes() -> int:
    return sum(not node["Alive"] for node in ray.nodes())


def _tuner(wave: list[_Work], job: Job, listener: _Listener, scratch: Path) -> tune.Tuner:
    owners = sorted({"", *(pack[0].workers_of for pack in job.packs)})
    # Tune reuses a worker only for an equal request, so a few bytes keep the owners apart.
    requests = [
        {"CPU": 1, "GPU": work.share, "memory": owners.index(work.pack[0].workers_of)}
        for work in wave
    ]

    # Tune unpickles this for every trial, so it must not refer to the wave itself.
    def resources(config: dict[str, Any]) -> tune.PlacementGroupFactory:
        return tune.PlacementGroupFactory([requests[config["trial"]["pack"]]])

    # By reference, so that starting a pack does not unpack the whole wave.
    works = [ray.put((work.pack, work.share)) for work in wave]
    trainable = tune.with_parameters(_run_one, works=works, job=replace(job, packs=[]))
    labels = (described(work.pack[0]) if job.tracking else {} for work in wave)
    configs = [{"pack": index, **own} for index, own in enumerate(labels)]
    names = [work.pack[0].id for work in wave]
    is_capped = job.address and not job.hardware.gpus
    most_workers = job.most_workers or (most_at_once(job.hardware.cpus) if is_capped else None)
    return tune.Tuner(
        tune.with_resources(trainable, resources),
        param_space={"trial": tune.grid_search(configs)},
        tune_config=tune.TuneConfig(
            reuse_actors=True,
            max_concurrent_trials=most_workers,
            trial_name_creator=lambda trial: names[trial.config["trial"]["pack"]],
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            storage_path=str(scratch), verbose=0, callbacks=[listener, *callbacks(job.tracking)]
        ),
    )


def _run_one(config: dict[str, Any], works: list[Any], job: Job) -> None:
    # Checked again here, for the workers that joined after the study began.
    if difference := difference_from(job.code):
        return tune.report({"events": [{"fatal": f"{socket.gethostname()} {difference}"}]})
    pack, share = ray.get(works[config["trial"]["pack"]])

    def report(events: list[Event], validation: Scores) -> None:
        for scores in validation if job.tracking else []:
            tune.report(scores)
        tune.report({"events": events})

    # A worker without a GPU share still sees the GPUs, so the assignment decides.
    device = "cuda" if ray.get_gpu_ids() else "cpu"
    try:
        run_pack(pack, job.workspace, device, report, may_retry=0 < share < 1)
    except OSError as error:
        # An object store's errors have these types, but no number.
        if error.errno not in _UNWRITABLE and not isinstance(
            error, PermissionError | FileNotFoundError
        ):
            raise
        cause = f"cannot use {job.workspace.records.parent}: {error.strerror or error}"
        tune.report({"events": [{"fatal": f"{socket.gethostname()} {cause}"}]})


def _cause(error: BaseException | None) -> str:
    if isinstance(error, ray.exceptions.RayTaskError):
        return f"{type(error.cause).__name__}: {error.cause}"
    return f"its worker process died, perhaps out of memory\n{error}"
