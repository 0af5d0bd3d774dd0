"""Runs a study from its inputs to its report."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from omicsbase.errors import InputError, counted
from omicsbase.paths import PathName
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.report.progress import Progress, default_progress
from omicsbench.report.results import Results
from omicsbench.results.data_files import forget_outdated
from omicsbench.results.folder import ResultFolder
from omicsbench.results.records import compact
from omicsbench.results.status import Status, announced
from omicsbench.runner.default_folder import folder_of_call
from omicsbench.runner.default_study import study_of_call
from omicsbench.runner.devices import Hardware, choose_hardware
from omicsbench.runner.low_memory import run_within_memory
from omicsbench.runner.manifest import describe_run
from omicsbench.runner.patience import DEFAULT_MINUTES, Patience
from omicsbench.runner.planning import plan_study
from omicsbench.runner.ray.job import Job
from omicsbench.runner.ray.joined import joined
from omicsbench.runner.ray.processes import require_supported_platform
from omicsbench.runner.ray.supervisor import RayProcess, run_job, start_ray
from omicsbench.runner.reporting import write_report
from omicsbench.runner.scheduling import make_packs
from omicsbench.runner.watch import Watch
from omicsbench.runner.worker import Event
from omicsbench.runner.workspace import Resources, Workspace, cache_folder
from omicsbench.study.load import StudySource, load_study
from omicsgraph.store.graph_store import GraphStore

_RECORDS_BETWEEN_MERGES = 2000  # trials that end before their records are merged during a run


def run(
    study: StudySource | Any = None,
    out: PathName | None = None,
    *,
    device: str = "auto",
    store: PathName | None = None,
    address: str | None = None,
    wait: float = DEFAULT_MINUTES,
    progress: Progress | None = None,
    **keys: Any,
) -> Results:
    """Run the trials of a study that have no result yet, and write its results.

    Bad input raises `InputError` before anything is written. Failed trials raise nothing: see
    `Results.failed`.

    Parameters
    ----------
    study
        A YAML file, a preset's name, or a mapping with a study file's keys. In a mapping, `data`
        and `samples` may be DataFrames or AnnData. Given such a table itself, or `data` as a
        keyword, it runs the default study.
    out
        The result folder, as a path or a URL. Trials that it has already are not trained again.
        By default it is in `results`, and named after the study's file or its cohorts' content.
    device
        "auto", "cpu" or "cuda".
    store
        A graph store to share between studies. By default the folder has its own.
    address
        A Ray cluster to run on. By default a private Ray is started on this machine.
    wait
        The minutes after which a run stops if the cluster gives it no worker.
    progress
        What is told how far the run is. By default a notebook shows it, and a script does not.
    **keys
        With a table: its cohort's keys, such as `label`, `samples` and `clinical`, and any of a
        study's, such as `models`.

    Returns
    -------
    Results
        The folder's tables.

    Examples
    --------
    >>> import omicsbench
    >>> study = {
    ...     "cohorts": [{"name": "planted", "graphs": ["true_graph"]}],
    ...     "splits": {"folds": 5, "repeats": 1},
    ...     "models": ["graphridge"],
    ... }
    >>> omicsbench.run(study, "results/planted").verdicts["verdict"].tolist()
    ['helps']
    """
    require_supported_platform()
    progress = progress or default_progress()
    if not wait > 0:
        raise InputError(f"wait takes a number of minutes above 0, not {wait}")
    if address and "://" in address:
        raise InputError(f"a study cannot go through {address}; run it on the head, with auto")
    study = study_of_call(study, keys)
    resolved = load_study(study)
    if device == "auto" and not any(spec.model.neural for spec in resolved.models.values()):
        device = "cpu"  # so that no GPU is tested, or started, for nothing
    hardware = None if address else choose_hardware(device)
    inputs = read_inputs(resolved)
    folder = ResultFolder(out or folder_of_call(study, inputs))
    store_path = GraphStore(store or folder.store).path
    with ExitStack() as stack:
        cluster = None
        if address:
            cluster = stack.enter_context(joined(address, wait))
            hardware = cluster.hardware(device, progress.say)
        assert hardware is not None
        if hardware.why_no_gpu:
            progress.warn(f"The study runs on CPUs, since {hardware.why_no_gpu}.")
        stack.enter_context(folder.writing())
        status = stack.enter_context(announced(folder))
        try:
            with cache_folder(folder, shared=bool(cluster)) as cache, ExitStack() as ray:
                if cluster:
                    cluster.check_workers([folder.records, store_path])
                workspace = Workspace(cache, store_path, folder.records)
                scheduler = cluster.scheduler if cluster else "threads"
                resources = Resources(workspace, hardware, scheduler)
                outdated = forget_outdated(folder.records)
                if outdated:
                    progress.say(
                        f"{counted(outdated, 'trial')} read a file that has changed since."
                    )
                job = Job([], workspace, hardware, address, resolved.tracking)
                started = None
                if not (cluster or folder.has_plan()):  # else there may be nothing to train
                    started = ray.enter_context(start_ray(job))  # while the splits are prepared
                tables, pending = plan_study(resolved, inputs, resources, progress)
                folder.write_plan(describe_run(resolved, inputs, resources, folder), tables)
                status.total = tables.trial_count
                status.done = status.total - len(pending)
                progress.say(_what_is_left(status, hardware))
                del inputs, tables
                if pending:
                    packs = make_packs(pending, hardware.cpus)
                    if resolved.tracking:  # a tracker shows Tune's trials, so each of ours is one
                        packs = [[trial] for trial in pending]
                    job = replace(job, packs=packs)
                    _train(job, started, folder, status, progress, Patience(wait))
        finally:
            progress.end()
        status.state = "reporting"
        status.running = 0
        folder.require_ours()
        compact(folder.records, status.total)
        in_memory = study if resolved._source is None and isinstance(study, Mapping) else None
        return replace(write_report(folder), _study=in_memory)


def _what_is_left(status: Status, hardware: Hardware) -> str:
    done = f"{counted(status.total, 'trial')}: {status.done:,} already done"
    if status.done >= status.total:
        return f"{done}, nothing to train"
    devices = counted(hardware.cpus, "core")
    if hardware.gpus:
        devices += f" and {counted(hardware.gpus, 'GPU')}"
    return f"{done}, {status.total - status.done:,} to run on {devices}"


def _train(
    job: Job,
    started: RayProcess | None,
    folder: ResultFolder,
    status: Status,
    progress: Progress,
    patience: Patience,
) -> None:
    watch = Watch(trial for pack in job.packs for trial in pack)
    named_as_overdue: set[str] = set()
    total = len(watch.waiting)
    left_at_last_merge = total

    def on_events(events: list[Event]) -> None:
        nonlocal left_at_last_merge
        for event in events:
            ended = watch.hear(event)
            if not ended:
                continue
            if event["error"]:
                status.add_failure(ended.cohort, ended.model_name, event["error"])
            else:
                status.done += 1
        status.running = watch.running
        status.seconds_left = watch.seconds_left()
        is_idle = not watch.running and not events
        patience.check(is_waiting=bool(job.address) and is_idle)
        overdue = watch.overdue()
        status.warnings = list(overdue.values())
        for trial_id in overdue.keys() - named_as_overdue:
            named_as_overdue.add(trial_id)
            progress.say(overdue[trial_id])
        left = len(watch.waiting)
        progress.update(total - left, failed=status.failed, seconds_left=status.seconds_left)
        if left_at_last_merge - left >= _RECORDS_BETWEEN_MERGES:
            left_at_last_merge = left
            folder.require_ours()
            compact(folder.records, status.total)

    def attempt(rest: Job) -> None:
        watch.forget_running()
        is_first = rest is job
        run_job(
            rest, log=folder.ray_log, on_events=on_events, started=started if is_first else None
        )

    status.state = "training"
    progress.begin("Training", total)
    run_within_memory(job, attempt, watch.waiting, progress.warn)
