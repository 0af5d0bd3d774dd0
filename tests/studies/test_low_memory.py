"""Ray's own monitor kills the workers here, at a threshold that is lowered for it."""

from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

import omicsbench
from omicsbench.core.errors import LowMemoryError
from omicsbench.report.progress import Progress
from omicsbench.runner import low_memory, study_run
from omicsbench.runner.devices import Hardware
from omicsbench.runner.ray import supervisor
from support import omicsbench_command, run_here, same_predictions, write_study

THRESHOLD = "RAY_memory_usage_threshold"  # a share of the machine's memory
GIB = 2**30
HUNGRY = """
import time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Hungry(GaussianNB):
    def fit(self, x, y):
        if not Path({mark!r}).exists():
            Path({mark!r}).touch()
            held = [b"x" * 2**30 for _ in range(5) if not time.sleep(1)]
            time.sleep(30)
        return super().fit(x, y)
"""


class Warnings(Progress):
    def __init__(self):
        self.lines = []

    def warn(self, line):
        self.lines.append(line)


@pytest.fixture(autouse=True)
def two_cores_and_no_pause(monkeypatch):
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(cpus=2))
    monkeypatch.setattr(low_memory, "_PAUSE_SECONDS", 0)


def test_a_study_goes_on_with_fewer_workers_when_the_memory_is_back(tmp_path, monkeypatch):
    study = write_study(tmp_path, models=["ridge"])
    monkeypatch.setitem(supervisor._PRIVATE, THRESHOLD, "0.001")
    monkeypatch.setattr(
        low_memory,
        "time",
        SimpleNamespace(sleep=lambda _: supervisor._PRIVATE.update({THRESHOLD: "0.99"})),
    )
    results = omicsbench.run(study, tmp_path / "out", progress=(warnings := Warnings()))
    assert warnings.lines == ["The memory ran low, so the study goes on with 1 worker."]
    assert results.complete
    with run_here():
        assert same_predictions(results, omicsbench.run(study, tmp_path / "undisturbed"))


@pytest.mark.slow
def test_it_also_goes_on_if_a_worker_is_killed_while_it_trains(tmp_path, monkeypatch):
    memory = psutil.virtual_memory()
    if memory.available < 10 * GIB:
        pytest.skip("it takes up to 5 GiB, and leaves as much free")
    share = (memory.total - memory.available + 3 * GIB) / memory.total
    monkeypatch.setitem(supervisor._PRIVATE, THRESHOLD, str(share))
    (tmp_path / "mine.py").write_text(HUNGRY.format(mark=str(tmp_path / "mark")))
    study = write_study(tmp_path, models={"mine": {"class": "mine.py:Hungry"}})
    results = omicsbench.run(study, tmp_path / "out", progress=(warnings := Warnings()))
    assert warnings.lines == ["The memory ran low, so the study goes on with 1 worker."]
    assert results.complete


@pytest.mark.slow
def test_memory_that_stays_full_is_called_so(tmp_path, monkeypatch):
    monkeypatch.setitem(supervisor._PRIVATE, THRESHOLD, "0.001")
    study = write_study(tmp_path, models=["ridge"])
    done = omicsbench_command("run", study, "-o", tmp_path / "out")
    assert done.exit_code == 1
    assert "out of memory" in done.stderr


def test_the_workers_are_halved_and_the_finished_trials_kept(tmp_path, monkeypatch, trained):
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(cpus=8))
    run_job = study_run.run_job
    workers = []

    def one_pack_and_then_none(job, **options):
        workers.append(job.workers)
        run_job(replace(job, packs=job.packs[: len(workers) == 1]), **options)
        raise LowMemoryError

    study = write_study(tmp_path, models=["ridge"], splits={"folds": 5, "repeats": 2})
    with monkeypatch.context() as failing:
        failing.setattr(study_run, "run_job", one_pack_and_then_none)
        done = omicsbench_command("run", study, "-o", tmp_path / "out")
    assert (done.exit_code, workers) == (1, [8, 4, 2, 1, 1, 1])
    assert "out of memory" in done.stderr
    assert omicsbench.run(study, tmp_path / "out").complete
    assert len(trained) == 10
