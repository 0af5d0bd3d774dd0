"""Killed drivers, full disks and object stores, with the real command and a real Ray."""

import random
import shutil
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest

import omicsbench
from omicsbench.results.records import Records
from omicsbench.results.status import read_status
from support import COMMAND, make_tables, same_predictions, wait_for, write_study

pytestmark = pytest.mark.cluster

KILLS = 24


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    keys = {"splits": {"folds": 4, "repeats": 2}, "training": {"min_epochs": 30, "max_epochs": 30}}
    study = write_study(folder, make_tables(patients=80, effect=1), **keys)
    return study, omicsbench.run(study, folder / "out")


def run(study, out):
    return subprocess.run([COMMAND, "run", study, "-o", out], capture_output=True, text=True)


def test_kill_9_at_any_moment_repeats_no_trial_and_changes_no_prediction(unbroken, tmp_path):
    (study, expected), rng, out = unbroken, random.Random(0), tmp_path / "out"
    endings, moments = set(), []

    def parts():
        return set((out / "records").glob("*.parquet"))

    def note_every_record():
        for part in parts():
            (alone := tmp_path / "alone").mkdir()
            shutil.copy(part, alone)
            endings.update(Records(alone).facts["finished_at"].items())
            shutil.rmtree(alone)

    for kill in range(KILLS):
        before, lock = parts(), out / ".lock"
        lock.unlink(missing_ok=True)
        with subprocess.Popen(
            [COMMAND, "run", study, "-o", out], stdout=subprocess.DEVNULL
        ) as driver:
            wait_for(lock.exists)
            # A third die while planning, and the others while training or, at last, reporting.
            if kill % 3:
                wait_for(lambda: parts() != before or driver.poll() is not None or is_over(out))  # noqa: B023
            time.sleep(rng.uniform(0, 1.5))
            moments.append(read_status(out).state if (out / "manifest.json").exists() else "start")
            driver.kill()
        time.sleep(0.5)
        assert not (out / ".omicsbench-cache").exists()
        note_every_record()
    assert run(study, out).returncode == 0
    note_every_record()

    print("killed while", pd.Series(moments).value_counts().to_dict())
    assert len(endings) == len(expected.trials) + len(expected.planted)
    assert same_predictions(omicsbench.load_results(out), expected)
    assert not [path.name for path in out.glob(".omicsbench-*")]


def is_over(out):
    return (out / "manifest.json").exists() and read_status(out).state in ("reporting", "finished")


@pytest.mark.parametrize("free_kb", [0, 200, 400])
def test_a_full_disk_gives_a_clear_error_and_harms_nothing(unbroken, tmp_path, free_kb):
    (study, expected), disk = unbroken, Path(f"/mnt/disk{free_kb}")
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
    small = write_study(
        tmp_path,
        make_tables(patients=80, effect=1),
        splits={"folds": 4, "repeats": 1},
        training={"min_epochs": 30, "max_epochs": 30},
    )
    kept = set(omicsbench.run(small, disk / "out").trials["trial_id"])
    (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - free_kb * 1024))

    done = run(study, disk / "out")
    # Splits are prepared side by side, so a write fails, or the store foresees that it would.
    assert done.stderr.count("\n") == 1, done.stderr
    assert {1: "No space left on device", 2: " free; use"}[done.returncode] in done.stderr
    assert Records(disk / "out/records").finished_ids() >= kept
    print(free_kb, "KB free:", done.stderr)
    (disk / "filler").unlink()
    assert same_predictions(omicsbench.run(study, disk / "out"), expected)


def test_a_study_on_s3_is_killed_resumes_and_reports(unbroken, s3):
    (study, expected), out = unbroken, f"{s3}/results"
    with subprocess.Popen(
        [COMMAND, "run", study, "-o", out], stdout=subprocess.PIPE, text=True
    ) as driver:
        next(line for line in driver.stdout if "to run on" in line)
        wait_for(lambda: read_status(out).done > 5)
        driver.kill()
    assert read_status(out).state == "stopped"
    assert subprocess.run([COMMAND, "report", out], capture_output=True).returncode == 1
    resumed = run(study, out)
    assert resumed.returncode == 0, resumed.stderr
    assert " 0 already done" not in resumed.stdout
    assert same_predictions(omicsbench.load_results(out), expected)
