"""The store's commands on real dask.distributed and Ray clusters, both on loopback."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from omicsbench.runner.ray.processes import kill_session
from omicsbench.runner.ray.supervisor import private_environment
from omicsgraph import InputError
from support import COMMAND, make_tables, wait_for

TABLE = make_tables(patients=30, genes=40)[0]

DASK = """
import sys
from distributed import LocalCluster
if __name__ == "__main__":
    options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", threads_per_worker=1)
    with LocalCluster(n_workers=2, **options) as cluster:
        say("address", cluster.scheduler_address)
        sys.stdin.readline()
        say("work", cluster.scheduler.n_tasks)
"""
RAY = """
import sys
from pathlib import Path
from omicsbench.runner.ray.child import start_private_ray
say("address", start_private_ray(Path.cwd(), cpus=2, gpus=0))
sys.stdin.readline()
import ray
say("work", len(ray._private.state.jobs()) - 1)
"""
# Ray's threads print tips whenever they like, so a script's own lines are marked and written whole.
SAY = """
import os
def say(mark, words):
    os.write(1, f"\\n{mark}: {words}\\n".encode())
"""


@contextmanager
def running(script, environment):
    """Yields the script's process, and a function that waits for what it says under a mark."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch,
        Path(scratch, "said").open("ab") as output,
        subprocess.Popen(
            [sys.executable, "-c", SAY + script],
            stdin=subprocess.PIPE,
            stdout=output,
            text=True,
            cwd=scratch,
            env=environment,
            start_new_session=True,
        ) as head,
    ):

        def said(mark):
            has_ended = head.poll() is not None
            found = re.search(f"^{mark}: (.+)\n", Path(output.name).read_text(), re.MULTILINE)
            assert found or not has_ended, f"the script ended before it said {mark}"
            return found

        try:
            yield head, lambda mark: wait_for(lambda: said(mark), seconds=300)[1]
        finally:
            kill_session(head.pid)


@pytest.fixture(params=["--scheduler", "--address"], ids=["dask", "ray"])
def cluster(request):
    """Runs a command on the cluster. At the end, the cluster must have seen work."""
    environment = private_environment()
    with running(DASK if request.param == "--scheduler" else RAY, environment) as (head, said):
        address = said("address")
        assert "127.0.0.1:" in address
        yield lambda *arguments: subprocess.run(
            [COMMAND, "store", *arguments, request.param, address],
            env=environment,
            capture_output=True,
            text=True,
        )
        print(file=head.stdin, flush=True)
        assert int(said("work")) > 0


def test_a_cluster_gives_the_results_of_threads(cluster, store, tmp_path):
    TABLE.to_csv(tmp_path / "x.csv")
    where = ("--store", store.path, "--name", "there")
    file = (tmp_path / "x.csv", "--features", "columns")
    for done in (
        cluster("matrix", *file, "--measure", "dcor", "--tile", "14", *where),
        cluster("graph", "--matrix", "there", "--overlap", "--weighted", *where),
    ):
        # Ray passes on its nodes' complaints, such as that a busy machine starts workers slowly.
        assert done.returncode == 0, done.stderr
        assert not re.search("Traceback|Warning:", done.stderr)
    store.remove(store.graph("there").attrs["overlap_matrix"])
    here = store.add_matrix("here", TABLE, measure="dcor", tile=14)
    np.testing.assert_array_equal(store.matrix("there").values[...], here.values[...])
    graph = store.add_graph("here", here, overlap=True, weighted=True)
    assert graph.content_hash == store.graph("there").content_hash


WAITS = """
import time
from pathlib import Path
from unittest import mock
import dask
from omicsbench.core.errors import RayError
from omicsbench.runner.ray import joined
from omicsbench.runner.ray.child import start_private_ray

start_private_ray(Path.cwd(), cpus=2, gpus=0)
import ray
from omicsbench.runner.ray import throttle

def compute(task, count=1, minutes=10):
    tasks = [dask.delayed(task)() for _ in range(count)]
    return dask.compute(*tasks, scheduler=joined.Cluster(minutes).scheduler)

def outcome(call):
    try:
        return call()
    except RayError as error:
        return error

def span():
    started = time.time()
    time.sleep(0.3)
    return started, time.time()

with mock.patch.object(joined, "most_at_once", lambda present: 1):
    spans = sorted(compute(span, 6))
say("overlaps", sum(one[1] > other[0] for one, other in zip(spans, spans[1:])))

begun, enough, answers = Path.cwd() / "begun", Path.cwd() / "enough", []
def long_task():
    begun.touch()
    while not enough.exists():
        time.sleep(0.05)
def check(patience, is_waiting):
    answers.extend([is_waiting] if begun.exists() else [])
    if len(answers) == 2:  # the first may be from before it began
        enough.touch()
with mock.patch.object(joined.Patience, "check", check):
    compute(long_task)
say("a long task is a wait", answers[1])

with mock.patch.object(throttle, "fingerprint", lambda: {"numpy": "0.1"}):
    say("other code", outcome(lambda: compute(Path("touched").absolute().touch)))
say("it worked", Path("touched").exists())

with mock.patch.object(joined, "can_add_gpus", lambda: True):
    say("no gpu", outcome(lambda: joined.Cluster(0.02).hardware("auto", lambda words: None)))

ray.get((another_job := ray.util.placement_group([{"CPU": 2}])).ready())
say("no core", outcome(lambda: compute(span, minutes=0.02)))
"""


def test_a_cluster_keeps_within_the_cap_and_to_our_code_and_never_waits_for_ever():
    with running(WAITS, private_environment()) as (_, said):
        assert said("overlaps") == "0"
        assert said("a long task is a wait") == "False"
        # No check came before, as for a worker that joins late.
        assert f"other code than the driver (numpy {np.__version__}, not 0.1)" in said("other code")
        assert said("it worked") == "False"
        assert said("no gpu").startswith("no GPU worker came in 1 s")
        assert said("no core").startswith("no worker came in 1 s")


def test_tiles_that_never_arrive_do_not_make_a_complete_matrix(store):
    with pytest.raises(InputError, match="did not reach"):
        store.add_matrix("m", TABLE, scheduler=lambda graph, keys, **_: [[None] for _ in keys])
    assert store.matrices() == []


@pytest.mark.parametrize(
    ("address", "message"), [("local", "give a running cluster's"), ("127.0.0.1:9", "cannot join")]
)
def test_a_wrong_ray_address_starts_nothing(store, tmp_path, address, message):
    TABLE.to_csv(tmp_path / "x.csv")
    command = [
        COMMAND,
        "store",
        "matrix",
        tmp_path / "x.csv",
        "--features",
        "columns",
        "--name",
        "m",
    ]
    done = subprocess.run(
        [*command, "--store", store.path, "--address", address],
        env=os.environ | private_environment(),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode != 0
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
