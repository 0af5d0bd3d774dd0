"""cluster.slurm with a real Ray, and stand-ins for Slurm's commands. Two jobs share one node."""

import os
import shutil
import subprocess

import pytest
from lab import ENVIRONMENT, ROOT, shell

import omicsbench
from omicsbench.runner.ray.processes import kill_session
from support import TESTS, write_study

pytestmark = pytest.mark.cluster

ADDRESS = "198.51.100.1"
STAND_INS = {
    "scontrol": "echo node",
    "srun": 'while [[ $1 == --* ]]; do shift; done; echo "$HOME $*" >> "$0.log"; exec "$@"',
    "getent": "echo '127.0.1.1 STREAM node'",  # as on Debian
    "hostname": f"echo {ADDRESS}",
}


def test_two_jobs_run_on_one_node_within_their_memory_and_with_their_home():
    (folder := ROOT / "slurm").mkdir()
    shell(f"ip link add job type bridge; ip address add {ADDRESS}/24 dev job; ip link set job up")
    for name, script in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/bash\n{script}\n")
        (folder / name).chmod(0o755)
    environment = ENVIRONMENT | {"PATH": f"{folder}:{ENVIRONMENT['PATH']}", "HOME": str(folder)}
    environment |= {"LAB_BRIDGE": ADDRESS, "LAB_TILES": str(folder), "SLURM_JOB_NODELIST": "node"}
    environment |= {"SLURM_CPUS_PER_TASK": "1", "SLURM_MEM_PER_CPU": "2000"}
    study = write_study(folder, models=["ridge"])
    jobs = {
        number: subprocess.Popen(
            ["bash", TESTS.parent / "cluster.slurm", study, folder / f"out{number}"],
            env=environment | {"SLURM_JOB_ID": str(number)},
            start_new_session=True,
        )
        for number in (os.getpid() + 7000, os.getpid() + 7001)
    }
    try:
        assert [job.wait(400) for job in jobs.values()] == [0, 0]
    finally:
        for number, job in jobs.items():
            kill_session(job.pid)  # as Slurm does
            shutil.rmtree(f"/tmp/ob{number}", ignore_errors=True)
    assert all(omicsbench.load_results(folder / f"out{number}").complete for number in jobs)
    started = (folder / "srun.log").read_text().splitlines()
    assert len(started) == 2
    for line in started:
        assert line.startswith(f"{folder} python")
        assert f"--node-ip-address={ADDRESS} " in line
        assert f"--memory={1600 * 2**20} " in line
