"""Runs a study from its inputs to its report."""

import os
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from omicsbench.analysis import analyse
from omicsbench.cluster.job import Event, Job
from omicsbench.cluster.joined import joined
from omicsbench.cluster.supervisor import run_job
from omicsbench.devices import Hardware, choose_hardware
from omicsbench.progress import Pace, Progress
from omicsbench.results.folder import ResultFolder
from omicsbench.results.manifest import describe_run
from omicsbench.results.records import Records, compact
from omicsbench.results.results import Results
from omicsbench.results.status import Status, announced
from omicsbench.study.inputs import CohortInputs, read_inputs
from omicsbench.study.load import StudySource, load_study
from omicsbench.trials.packs import make_packs
from omicsbench.trials.plan import Planner
from omicsbench.trials.trial import Trial, Workspace
from omicsgraph.errors import InputError, counted
from omicsgraph.files import make_folder, remote, remove_folder
from omicsgraph.store import GraphStore

_RECORDS_BETWEEN_MERGES = 2000


def run(
    study: StudySource,
    out: str | os.PathLike[str],
    *,
    device: str = "auto",
    store: str | os.PathLike[str] | None = None,
    address: str | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run the trials of `study` that `out` has no result for, and write its results there.

    `study` is a YAML file, a preset's name, or a mapping with a study file's keys. `out` and
    `store` may be URLs, and `address` is that of a Ray cluster. Bad input raises `InputError`
    before anything is written. Failed trials raise nothing: see `Results.failed`.
    """
    progress = progress or Progress()
    if address and "://" in address:
        raise InputError(f"a study cannot go through {address}; run it on the head, with auto")
    resolved = load_study(study)
    hardware = None if address else choose_hardware(device)
    inputs = read_inputs(resolved)
    folder = ResultFolder(out)
    store_path = GraphStore(store or folder.store).path
    if address and device == "auto" and not any(m.kind.neural for m in resolved.models.values()):
        device = "cpu"  # so that no GPU worker is started for nothing
    with ExitStack() as stack:
        cluster = stack.enter_context(joined(address)) if address else None
        hardware = cluster.hardware(device, progress.say) if cluster else hardware
        assert hardware is not None
        stack.enter_context(folder.writing())
        status = stack.enter_context(announced(folder))
        try:
            with _cache(folder, shared=bool(cluster)) as cache:
                if cluster:
                    cluster.check_workers([folder.records, store_path])
                workspace = Workspace(cache, store_path, folder.records)
                finished = Records(folder.records).finished_ids()
                scheduler = cluster.scheduler if cluster else "threads"
                planner = Planner(resolved, workspace, hardware.precision, finished, scheduler)
                pending = _plan(planner, inputs, hardware, folder, status, progress)
                del planner, inputs, finished
                if pending:
                    tracked = resolved.tracking
                    # A tracker shows Tune's trials, so there each of ours must be one.
                    packs = (
                        [[t] for t in pending] if tracked else make_packs(pending, hardware.cpus)
                    )
                    job = Job(packs, workspace, hardware, address, tracked)
                    _train(job, folder, status, progress)
        finally:
            progress.end()
        status.state, status.running = "reporting", 0
        folder.require_ours()
        compact(folder.records)
        return analyse(folder)


@contextmanager
def _cache(folder: ResultFolder, *, shared: bool) -> Iterator[Path]:
    """For prepared measurements, which go to an object store only if other machines need them."""
    remove_folder(folder.cache)
    if remote(folder.path) and not shared:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    make_folder(folder.cache, 0o700)
    # A folder of its own, which the last workers of a killed run cannot reach.
    make_folder(cache := folder.cache / uuid.uuid4().hex[:8])
    try:
        yield cache
    finally:
        with suppress(OSError):
            remove_folder(cache)  # only its own, in case another run has taken the folder over
            if not remote(folder.path):
                folder.cache.rmdir()


def _plan(
    planner: Planner,
    inputs: list[CohortInputs],
    hardware: Hardware,
    folder: ResultFolder,
    status: Status,
    progress: Progress,
) -> list[Trial]:
    for one in inputs:
        progress.say(one.summary())
        for note in one.notes:
            progress.say(f"  {note}")

    progress.begin("Preparing splits", sum(len(one.splits) for one in inputs))
    prepared = count(1)
    for one in inputs:
        planner.add_cohort(one, on_split=lambda: progress.update(next(prepared)))
    progress.end()

    tables, store = planner.tables(), str(planner.workspace.store)
    store = folder.store.name if store == str(folder.store) else store
    folder.write_plan(describe_run(planner.study, inputs, hardware, store=store), tables)

    pending = list(planner.pending.values())
    status.total = int(tables.plan["trial_id"].nunique())
    status.done = status.total - len(pending)
    gpus = f" and {counted(hardware.gpus, 'GPU')}" if hardware.gpus else ""
    to_run = f"{len(pending):,} to run on {counted(hardware.cpus, 'core')}{gpus}"
    progress.say(
        f"{counted(status.total, 'trial')}: {status.done:,} already done, "
        f"{to_run if pending else 'nothing to train'}"
    )
    return pending


def _train(job: Job, folder: ResultFolder, status: Status, progress: Progress) -> None:
    waiting = {trial.id: trial for pack in job.packs for trial in pack}
    pace, total, started = Pace(waiting.values()), len(waiting), None
    merged_at = total

    def on_events(events: list[Event]) -> None:
        nonlocal started, merged_at
        for event in events:
            status.running = event.get("running", status.running)
            if trial := waiting.pop(event.get("trial_id", ""), None):
                # From the first trial's start, so that Ray's start-up does not count as pace.
                started = started or time.monotonic() - event["seconds"]
                pace.add(trial.id, event["seconds"])
                status.done += not event["error"]
                if event["error"]:
                    status.add_failure(trial.cohort, trial.model, event["error"])
        status.seconds_left = pace.seconds_left(time.monotonic() - started) if started else None
        progress.update(
            total - len(waiting), failed=status.failed, seconds_left=status.seconds_left
        )
        if merged_at - len(waiting) >= _RECORDS_BETWEEN_MERGES:
            merged_at = len(waiting)
            folder.require_ours()
            compact(folder.records)

    status.state = "training"
    progress.begin("Training", total)
    run_job(job, log=folder.ray_log, on_events=on_events)
