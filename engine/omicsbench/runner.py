"""Runs a study from its inputs to its report."""

import os
import shutil
import time
import uuid
from itertools import count

from omicsbench.analysis import analyse
from omicsbench.cluster.embedded import Job, run_embedded
from omicsbench.devices import Hardware, choose_hardware
from omicsbench.progress import Pace, Progress
from omicsbench.results.folder import ResultFolder, Results
from omicsbench.results.manifest import describe_run
from omicsbench.results.records import RecordWatcher, compact, finished_ids
from omicsbench.study.inputs import CohortInputs, read_inputs
from omicsbench.study.load import StudySource, load_study
from omicsbench.study.schema import Study
from omicsbench.trials.plan import Planner
from omicsbench.trials.trial import Trial, Workspace, make_packs
from omicsgraph.errors import counted
from omicsgraph.store import GraphStore


def run(
    study: StudySource,
    out: str | os.PathLike[str],
    *,
    device: str = "auto",
    store: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Results:
    """Run the trials of `study` that `out` has no result for, and write its results there.

    `study` is a YAML file, a preset's name, or a mapping with a study file's keys. Bad input raises
    `InputError` before anything is written. Failed trials raise nothing: see `Results.failed`.
    """
    progress = progress or Progress()
    resolved = load_study(study)
    inputs = read_inputs(resolved)
    hardware = choose_hardware(device)
    folder = ResultFolder(out)
    graph_store = GraphStore(store or folder.store)
    workspace = Workspace(folder.cache, graph_store.path, folder.records, uuid.uuid4().hex[:8])
    with folder.writing():
        shutil.rmtree(folder.cache, ignore_errors=True)
        folder.cache.mkdir(mode=0o700)
        try:
            if pending := _plan(resolved, inputs, hardware, folder, workspace, progress):
                _train(pending, hardware, folder, workspace, progress)
        finally:
            progress.end()
            shutil.rmtree(folder.cache, ignore_errors=True)
        compact(folder.records)
        return analyse(folder)


def _plan(
    study: Study,
    inputs: list[CohortInputs],
    hardware: Hardware,
    folder: ResultFolder,
    workspace: Workspace,
    progress: Progress,
) -> list[Trial]:
    for one in inputs:
        progress.say(one.summary())
        for note in one.notes:
            progress.say(f"  {note}")

    planner = Planner(study, workspace, hardware.precision, finished_ids(folder.records))
    progress.begin("Preparing splits", sum(len(one.splits) for one in inputs))
    prepared = count(1)
    for one in inputs:
        planner.add_cohort(one, on_split=lambda: progress.update(next(prepared)))
    progress.end()

    tables = planner.tables()
    store = folder.store.name if workspace.store == folder.store else str(workspace.store)
    manifest = describe_run(study, inputs, hardware, store=store)
    folder.write_plan(manifest, tables)

    total, pending = tables.plan["trial_id"].nunique(), list(planner.pending.values())
    gpus = f" and {counted(hardware.gpus, 'GPU')}" if hardware.gpus else ""
    to_run = f"{len(pending):,} to run on {counted(hardware.cpus, 'core')}{gpus}"
    progress.say(
        f"{counted(total, 'trial')}: {total - len(pending):,} already done, "
        f"{to_run if pending else 'nothing to train'}"
    )
    return pending


def _train(
    pending: list[Trial],
    hardware: Hardware,
    folder: ResultFolder,
    workspace: Workspace,
    progress: Progress,
) -> None:
    watcher, pace = RecordWatcher(workspace.records, workspace.attempt), Pace(pending)
    failed, started = 0, None

    def report() -> None:
        nonlocal failed, started
        for record in watcher.poll():
            seconds = record["seconds"] or 0.0
            # From the first trial's start, so that Ray's start-up does not count as pace.
            started = started or time.monotonic() - seconds
            pace.add(record["trial_id"], seconds)
            failed += record["status"] == "failed"
        left = pace.seconds_left(time.monotonic() - started) if started else None
        progress.update(len(watcher.seen), failed=failed, seconds_left=left)

    progress.begin("Training", len(pending))
    job = Job(make_packs(pending, hardware.cpus), workspace, hardware)
    run_embedded(job, log=folder.ray_log, on_poll=report)
