"""The store's commands on real dask.distributed and Ray clusters, both on loopback."""

import os
import shutil
import subprocess
import sys
import tempfile

import numpy as np
import pytest

from omicsbench.runner.ray.processes import kill_session
from omicsbench.runner.ray.supervisor import private_environment
from omicsgraph import InputError
from support import COMMAND, make_tables

TABLE = make_tables(patients=30, genes=40)[0]

DASK = """
import sys
from distributed import LocalCluster
if __name__ == "__main__":
    options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", threads_per_worker=1)
    with LocalCluster(n_workers=2, **options) as cluster:
        print("address:", cluster.scheduler_address, flush=True)
        sys.stdin.readline()
        print("work:", cluster.scheduler.n_tasks, flush=True)
"""
RAY = """
import sys
from pathlib import Path
from omicsbench.runner.ray.child import start_private_ray
print("address:", start_private_ray(Path.cwd(), cpus=2, gpus=0), flush=True)
sys.stdin.readline()
import ray
print("work:", len(ray._private.state.jobs()) - 1, flush=True)
"""


def line_after(mark, output):
    """Ray prints tips of its own among a script's lines, whenever it likes."""
    return next(line.removeprefix(mark).strip() for line in output if line.startswith(mark))


@pytest.fixture(params=["--scheduler", "--address"], ids=["dask", "ray"])
def cluster(request):
    """Runs a command on the cluster. At the end, the cluster must have seen work."""
    environment, scratch = private_environment(), tempfile.mkdtemp(dir="/tmp")
    with subprocess.Popen(
        [sys.executable, "-c", DASK if request.param == "--scheduler" else RAY],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=scratch,
        env=environment,
        start_new_session=True,
    ) as head:
        try:
            address = line_after("address:", head.stdout)
            assert "127.0.0.1:" in address
            option = [request.param, address]
            yield lambda *arguments: subprocess.run(
                [COMMAND, "store", *arguments, *option],
                env=environment,
                capture_output=True,
                text=True,
            )
            print(file=head.stdin, flush=True)
            assert int(line_after("work:", head.stdout)) > 0
        finally:
            kill_session(head.pid)
            shutil.rmtree(scratch, ignore_errors=True)


def test_a_cluster_gives_the_results_of_threads(cluster, store, tmp_path):
    TABLE.to_csv(tmp_path / "x.csv")
    where = ("--store", store.path, "--name", "there")
    file = (tmp_path / "x.csv", "--features", "columns")
    for done in (
        cluster("matrix", *file, "--measure", "dcor", "--tile", "14", *where),
        cluster("graph", "--matrix", "there", "--overlap", "--weighted", *where),
    ):
        assert (done.returncode, done.stderr) == (0, "")
    store.remove(store.graph("there").attrs["overlap_matrix"])
    here = store.add_matrix("here", TABLE, measure="dcor", tile=14)
    np.testing.assert_array_equal(store.matrix("there").values[...], here.values[...])
    graph = store.add_graph("here", here, overlap=True, weighted=True)
    assert graph.content_hash == store.graph("there").content_hash


THROTTLED = """
import sys, time
from pathlib import Path
import dask
from omicsbench.core.errors import RayError
from omicsbench.runner.ray import joined
from omicsbench.runner.ray.child import start_private_ray

start_private_ray(Path.cwd(), cpus=int(sys.argv[1]), gpus=0)
joined.most_at_once = lambda present: 1

def span():
    started = time.time()
    time.sleep(0.5)
    return started, time.time()

cluster = joined.Cluster(minutes_to_wait=0.02)
try:
    tasks = [dask.delayed(span)() for _ in range(6)]
    spans = sorted(dask.compute(*tasks, scheduler=cluster.scheduler))
    said = f"overlaps: {sum(one[1] > other[0] for one, other in zip(spans, spans[1:]))}"
except RayError as error:
    said = error
print("outcome:", said, flush=True)
"""


@pytest.mark.parametrize(("cores", "said"), [(2, "overlaps: 0"), (0, "no worker came in 1 s")])
def test_dask_tasks_keep_within_the_cap_and_do_not_wait_for_ever(cores, said):
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch,
        subprocess.Popen(
            [sys.executable, "-c", THROTTLED, str(cores)],
            stdout=subprocess.PIPE,
            text=True,
            cwd=scratch,
            env=private_environment(),
            start_new_session=True,
        ) as head,
    ):
        outcome = line_after("outcome:", head.stdout)
        kill_session(head.pid)
    assert outcome.startswith(said)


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
        timeout=30,
    )
    assert done.returncode != 0
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
