"""Packs, GPU shares, records and the status of a run, without Ray."""

import errno
import os
import threading
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import dask
import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbase import limits
from omicsbench.core.splits import Split
from omicsbench.fitting.spec import FitSpec
from omicsbench.models.catalog import MODELS
from omicsbench.results import folder as folder_module
from omicsbench.results import lock, records
from omicsbench.results.status import read_status
from omicsbench.runner import planning, study_run
from omicsbench.runner.devices import Hardware
from omicsbench.runner.ray.autoscaling import can_add_gpus, most_at_once
from omicsbench.runner.ray.joined import Cluster, joined
from omicsbench.runner.scheduling import gpu_shares, make_packs
from omicsbench.runner.split_work import SplitWork
from omicsbench.runner.trial import Trial
from omicsbench.runner.watch import Watch
from omicsbench.runner.worker import run_pack
from omicsbench.steps.selection import GeneSelection
from omicsbench.study.tracking import MLflow
from support import TESTS, omicsbench_command, same_predictions, wait_for, write_study

SPEC = FitSpec(Split(0, *[np.arange(0)] * 3), GeneSelection("anova", 12), {}, seed=0)
GCN = Trial("id", "toy", None, "gcn", MODELS["gcn"], SPEC, "data", None)


@pytest.mark.parametrize(
    ("gigabytes", "share"), [(1, 1 / 8), (3, 1 / 4), (9, 1 / 2), (10, 1), (99, 1)]
)
def test_a_trial_gets_the_share_of_a_gpu_that_its_memory_needs(gigabytes, share):
    hardware, trial = Hardware(8, 1, "mixed", 24 * 10**9), replace(GCN, memory=gigabytes * 10**9)
    packs = [[GCN, trial], [replace(trial, model=MODELS["graphlinear"])]]
    assert gpu_shares(packs, hardware) == [share, 0]


def test_trials_spread_over_all_gpus_and_have_an_exclusive_one_to_themselves():
    four = Hardware(8, 4, "mixed", 24 * 10**9)
    assert set(gpu_shares([[GCN]] * 99, four)) == {1 / 2}
    assert set(gpu_shares([[GCN]] * 99, replace(four, gpus_are_shared=False))) == {1}


@pytest.mark.parametrize(("packs", "share"), [(99, 1 / 8), (16, 1 / 4), (8, 1 / 2), (4, 1)])
def test_few_trials_spread_over_all_gpus_too(packs, share):
    assert set(gpu_shares([[GCN]] * packs, Hardware(64, 4, "mixed", 24 * 10**9))) == {share}


def test_the_cores_of_hosts_without_a_gpu_do_not_crowd_trials_onto_one(monkeypatch):
    hosts = [{"CPU": 64}, {"CPU": 8, "GPU": 4}]
    monkeypatch.setattr("ray.nodes", lambda: [{"Alive": True, "Resources": one} for one in hosts])
    monkeypatch.setattr("ray.cluster_resources", lambda: {"CPU": 72, "GPU": 4})
    monkeypatch.setattr(Cluster, "_gpu_hosts", lambda *_: {"b": Hardware(8, 1, "mixed", 10**10)})
    assert set(gpu_shares([[GCN]] * 99, Cluster(1).hardware("auto", print))) == {1 / 2}


def test_quick_trials_travel_together_and_long_ones_alone():
    seeded = [replace(GCN, spec=replace(SPEC, seed=n)) for n in range(1000)]
    quick = [replace(seeded[n], id=f"q{n}", model_name="quick", seconds=0.1) for n in range(1000)]
    long = [replace(seeded[n], id=f"l{n}", seconds=600) for n in range(5)]
    packs = make_packs(quick + long, workers=2)
    assert [trial for pack in packs for trial in pack] == quick + long
    assert len(packs) in (10, 11)


def test_the_time_left_follows_each_models_pace_but_not_its_warm_up():
    slow = [replace(GCN, id=f"s{n}", seconds=10) for n in range(5)]
    quick = [replace(GCN, id=f"q{n}", model_name="quick", seconds=0.1) for n in range(101)]
    watch = Watch(slow + quick)
    for pack in (slow, quick):
        watch.hear({"pack": pack[0].id, "trials": [trial.id for trial in pack]})
    assert watch.seconds_left() is None
    watch.hear({"trial_id": "q0", "seconds": 4, "error": None})
    assert watch.seconds_left() == pytest.approx((50 + 10) / 2)
    for trial in slow[:2]:
        watch.hear({"trial_id": trial.id, "seconds": 100, "error": None})
    assert watch.seconds_left() == pytest.approx((300 + 10) / 2, 0.1)


def test_a_model_that_hangs_is_named(tmp_path, monkeypatch):
    def hang(job, *, on_events, **_):
        pack = job.packs[0]
        on_events([{"pack": pack[0].id, "trials": [trial.id for trial in pack]}])
        with mock.patch("omicsbench.runner.watch.time") as clock:
            for minutes in (0.5, 5, 6):
                clock.monotonic.return_value = time.monotonic() + 60 * minutes
                on_events([])
        raise KeyboardInterrupt

    monkeypatch.setattr(study_run, "run_job", hang)
    said = omicsbench_command("run", write_study(tmp_path, models=["mlp"]), "-o", tmp_path / "out")
    assert said.stdout.count("may hang") == 1
    assert "mlp on toy, split 0, has run for 5 min where 1 s was expected" in said.stdout


def test_splits_are_prepared_side_by_side(tmp_path, trained, monkeypatch):
    both, prepare = threading.Barrier(2, timeout=30), SplitWork.prepare

    def in_pairs(work, number):
        both.wait()
        return prepare(work, number)

    monkeypatch.setattr(SplitWork, "prepare", in_pairs)
    study = write_study(tmp_path, models=["ridge"], splits={"folds": 2, "repeats": 1})
    with dask.config.set(num_workers=2):
        assert omicsbench.run(study, tmp_path / "out").complete


@pytest.mark.parametrize(("gigabytes", "side_by_side"), [(4, True), (3, False)])
def test_the_jobs_memory_and_not_the_clusters_size_says_whether_they_are(
    tmp_path, trained, monkeypatch, gigabytes, side_by_side
):
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(cpus=10**6))
    monkeypatch.setattr(planning, "CPU_COUNT", 2)
    monkeypatch.setattr(planning, "preparation_bytes", lambda cells: 10**9)
    monkeypatch.setattr(limits, "memory_limit", lambda: gigabytes * 10**9)
    with mock.patch.object(planning, "compute", wraps=planning.compute) as compute:
        assert omicsbench.run(write_study(tmp_path, models=["ridge"]), tmp_path / "out").complete
    assert compute.called == side_by_side


def test_a_cluster_can_add_the_gpus_that_its_file_allows(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert not can_add_gpus()
    text = (TESTS.parent / "cluster.yaml").read_text()
    for config, expected in (
        (text, True),
        (text.replace("max_workers: 8", "max_workers: 0"), False),
    ):
        (tmp_path / "ray_bootstrap_config.yaml").write_text(config)
        assert can_add_gpus() == expected
        assert most_at_once(6) == (6 + 4 * 8 if expected else None)


@pytest.mark.parametrize("error", [PermissionError("expired"), TimeoutError("slow"), OSError("no")])
def test_a_store_that_fails_to_answer_does_not_make_trials_unfinished(tmp_path, monkeypatch, error):
    records.save_records(tmp_path, [records.new_record("a")])

    def fail(path):
        raise error from ConnectionError()

    monkeypatch.setattr(Path, "read_bytes", fail)
    with pytest.raises(type(error)):
        records.Records(tmp_path)


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("sqlite:///runs.db", "sqlite:////study/runs.db"),
        ("sqlite:////runs.db", "sqlite:////runs.db"),
        ("mlruns", "/study/mlruns"),
        ("file:mlruns", "file:/study/mlruns"),
        ("file:///runs", "file:///runs"),
        ("https://example.org", "https://example.org"),
    ],
)
def test_a_relative_mlflow_uri_starts_at_the_study(given, used):
    assert MLflow.model_validate({"uri": given}, context=Path("/study")).uri == used


def test_records_merged_during_a_run_give_the_same_results(tmp_path, trained, monkeypatch):
    study = write_study(tmp_path, models=["elastic_net"])
    plain = omicsbench.run(study, tmp_path / "plain")
    monkeypatch.setattr(study_run, "_RECORDS_BETWEEN_MERGES", 7)
    for name, size in {"_TRIALS_PER_ROW_GROUP": 3, "_PARTS_OF_A_STUDY": 5}.items():
        monkeypatch.setattr(records, name, size)
    monkeypatch.setattr("omicsbench.results.derived._MOST_TRIALS_PER_BATCH", 7)
    monkeypatch.setattr(folder_module, "_LARGEST_READ_AT_ONCE", 0)
    merged = omicsbench.run(study, tmp_path / "merged")
    assert same_predictions(merged, plain)
    assert merged.leaderboard.equals(plain.leaderboard)
    assert 5 <= len(list((tmp_path / "merged/records").iterdir())) <= 10


def test_status_follows_a_run_and_explains_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "_SECONDS_BETWEEN_BEATS", 0.02)
    out, seen = tmp_path / "out", []

    def run_some(job, *, on_events, **_):
        on_events([{"pack": pack[0].id, "trials": [pack[0].id]} for pack in job.packs[2:4]])
        for pack in job.packs[:2]:
            run_pack(pack, job.workspace, "cpu", lambda events, _: on_events(events))
        wait_for(lambda: read_status(out).done + read_status(out).failed == 2)
        seen.append(omicsbench_command("status", out).stdout)
        raise KeyboardInterrupt

    monkeypatch.setattr(study_run, "run_job", run_some)
    monkeypatch.setattr(study_run, "make_packs", lambda trials, workers: [[one] for one in trials])
    with pytest.raises(KeyboardInterrupt):
        omicsbench.run(write_study(tmp_path, models={"mlp": {"lr": [0.01, 1e30]}}), out)
    after = omicsbench_command("status", out).stdout
    assert "6 trials: 1 done, 2 running, 1 failed, 2 waiting.\nAbout" in seen[0]
    assert after.startswith("Stopped.\n6 trials: 1 done, 0 running, 1 failed, 4 waiting.")
    assert all("1 failed, of mlp on toy: FloatingPointError" in said for said in (seen[0], after))


@pytest.mark.parametrize("changed", [{}, {"seeds": [0, 1]}], ids=["results", "plan"])
def test_a_disk_that_fills_replaces_nothing(tmp_path, trained, monkeypatch, changed):
    def contents():
        return {
            path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*") if path.is_file()
        }

    def fill(stage, tables, write=folder_module._stage_tables):
        write(stage, tables)
        if ("plan.parquet" in tables) == bool(changed):
            raise OSError(errno.ENOSPC, "No space left on device")

    omicsbench.run(write_study(tmp_path, models=["mlp"]), tmp_path / "out")
    before = contents()
    monkeypatch.setattr(folder_module, "_stage_tables", fill)
    ran = omicsbench_command(
        "run", write_study(tmp_path, models=["mlp"], **changed), "-o", tmp_path / "out"
    )
    assert (ran.exit_code, ran.stderr.count("\n")) == (1, 1)
    assert "a disk is full" in ran.stderr
    assert contents() == before


def test_joining_under_uv_uploads_no_working_folder(monkeypatch):
    from ray._private import ray_constants, worker

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", True)
    monkeypatch.setattr(
        "ray._private.runtime_env.uv_runtime_env_hook._get_uv_run_cmdline",
        lambda: ["uv", "run", "omicsbench"],
    )
    assert "working_dir" in worker._maybe_modify_runtime_env({}, False)
    with mock.patch("ray.init"), mock.patch("ray.shutdown"), joined("auto"):
        assert worker._maybe_modify_runtime_env({}, False) == {}


def test_a_report_that_lacks_finished_trials_is_not_called_finished(tmp_path, trained):
    out = omicsbench.run(write_study(tmp_path, models=["svm"]), tmp_path / "out").path
    assert read_status(out).state == "finished"
    pd.read_parquet(out / "trials.parquet")[1:].to_parquet(out / "trials.parquet")
    assert read_status(out).state == "stopped"
