"""Runs packs as Ray Tune trials, on the Ray that this process is connected to."""

import shutil
from pathlib import Path
from typing import Any

import ray
from ray import tune

from omicsbench.results.records import RecordWatcher, save_record
from omicsbench.trials.trial import Pack, Workspace, is_neural
from omicsbench.trials.worker import run_pack

# Tune keeps files and state for every trial of a run, so long studies go in waves.
_PACKS_PER_WAVE = 400
_GPU_SHARE = 0.25


def run_packs(packs: list[Pack], workspace: Workspace, *, gpu: bool, scratch: Path) -> None:
    """Return when every trial has a record, also those whose worker process died."""
    watcher = RecordWatcher(workspace.records, workspace.attempt)
    broken = _run_waves(packs, workspace, gpu, scratch)
    watcher.poll()
    # Alone in its pack, the trial that killed a worker takes no other with it.
    alone = [[trial] for pack, _ in broken for trial in pack if trial.id not in watcher.seen]
    for (trial,), cause in _run_waves(alone, workspace, gpu, scratch):
        save_record(workspace.records, workspace.attempt, trial.id, error=cause)


def _run_waves(
    packs: list[Pack], workspace: Workspace, gpu: bool, scratch: Path
) -> list[tuple[Pack, str]]:
    """The packs that did not run to their end, each with the cause."""
    broken = []
    for start in range(0, len(packs), _PACKS_PER_WAVE):
        wave = packs[start : start + _PACKS_PER_WAVE]
        grid = _tuner(wave, workspace, gpu, scratch).fit()
        results = (grid[index] for index in range(len(grid)))
        errors = {result.config["pack"]: result.error for result in results if result.config}
        for index, pack in enumerate(wave):
            if error := errors.get(index, RuntimeError("Tune did not start it")):
                broken.append((pack, _cause(error)))
        shutil.rmtree(scratch, ignore_errors=True)
    return broken


def _tuner(wave: list[Pack], workspace: Workspace, gpu: bool, scratch: Path) -> tune.Tuner:
    def resources(config: dict[str, Any]) -> tune.PlacementGroupFactory:
        share = _GPU_SHARE if gpu and is_neural(wave[config["pack"]][0]) else 0
        return tune.PlacementGroupFactory([{"CPU": 1, "GPU": share}])

    trainable = tune.with_parameters(_run_one, wave=wave, workspace=workspace)
    return tune.Tuner(
        tune.with_resources(trainable, resources),
        param_space={"pack": tune.grid_search(list(range(len(wave))))},
        tune_config=tune.TuneConfig(reuse_actors=True),
        run_config=tune.RunConfig(storage_path=str(scratch), verbose=0),
    )


def _run_one(config: dict[str, Any], wave: list[Pack], workspace: Workspace) -> None:
    # A worker without a GPU share still sees the GPUs, so the assignment decides.
    run_pack(wave[config["pack"]], workspace, "cuda" if ray.get_gpu_ids() else "cpu")


def _cause(error: BaseException) -> str:
    if isinstance(error, ray.exceptions.RayTaskError):
        return f"{type(error.cause).__name__}: {error.cause}"
    return f"its worker process died, perhaps out of memory\n{error}"
