"""The files that start clusters. tests/cluster runs the one for a lab's own hosts."""

import os
import re
import shutil
import subprocess
import sys

import boto3
import pytest
import yaml
from moto import mock_aws

from omicsbench.runner.ray.code import fingerprint
from support import TESTS, program, run_python

ROOT = TESTS.parent


@pytest.mark.parametrize("name", ["cluster.yaml", "cluster-local.yaml"])
def test_ray_accepts_the_file_and_adds_none_of_its_defaults(name):
    prepared = run_python(
        "import sys, yaml, pathlib\n"
        "from ray.autoscaler._private.util import prepare_config, validate_config\n"
        "config = prepare_config(yaml.safe_load(pathlib.Path(sys.argv[1]).read_text()))\n"
        "validate_config(config)\n"
        "print('---', yaml.safe_dump(config), sep='\\n')",
        ROOT / name,
    ).partition("---\n")[2]
    assert not re.search(r"0\.0\.0\.0|ray-wheels|security_group|ray\.worker\.default", prepared)
    assert all(
        (ROOT / source).exists() for source in yaml.safe_load(prepared)["file_mounts"].values()
    )


def test_the_aws_fields_are_ones_that_ray_reads_and_ec2_takes(aws_credentials):
    """Ray's own validation looks neither into `provider` nor into `node_config`."""
    from importlib.util import find_spec
    from pathlib import Path

    from botocore.validate import validate_parameters

    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    folder = Path(find_spec("ray").origin).with_name("autoscaler") / "_private/aws"
    source = "".join(path.read_text() for path in folder.glob("*.py"))
    read = re.findall(r'(?:provider_config|config\["provider"\])(?:\[|\.get\()"(\w+)"', source)
    assert config["provider"].keys() <= {"type", *read}
    with mock_aws():
        launch = boto3.client("ec2", "us-east-1").meta.service_model.operation_model("RunInstances")
    kinds = launch.input_shape.members["InstanceType"].enum
    for node in config["available_node_types"].values():
        validate_parameters(
            node["node_config"] | {"MinCount": 1, "MaxCount": 1}, launch.input_shape
        )
        assert node["node_config"]["InstanceType"] in kinds
        assert node.get("min_workers", 0) == 0


def test_every_library_that_workers_must_share_is_pinned():
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "cluster-constraints.txt").read_text(), re.M)
    assert fingerprint().keys() - {"Python", "omicsbench"} | {"ray"} <= set(pinned)


@pytest.mark.parametrize("name", ["cluster.slurm", "scripts/install_node.sh"])
def test_the_scripts_parse(name):
    assert subprocess.run(["bash", "-n", ROOT / name]).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="a Mac's bash is older than any cluster's")
@pytest.mark.parametrize(
    ("given", "megabytes"),
    [
        ({"SLURM_MEM_PER_CPU": "1000"}, [3200, 800]),
        ({"SLURM_MEM_PER_NODE": "500"}, [400, 100]),
        ({"SLURM_MEM_PER_NODE": "0"}, []),  # all of it
        ({}, []),  # a site that does not ration memory
    ],
)
def test_slurm_starts_ray_within_the_jobs_memory_and_on_free_ports(tmp_path, given, megabytes):
    """No Ray starts here, and nothing is connected to."""
    stand_ins = {"scontrol": "echo a; echo b", "getent": "echo 127.0.1.1 STREAM a"}
    stand_ins |= {"hostname": "echo 192.0.2.1", "srun": 'echo "$HOME $*"'}
    stand_ins |= dict.fromkeys(("python", "bash", "mkdir", "omicsbench"), "true")
    for name, script in stand_ins.items():
        program(tmp_path, name, script)
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NODELIST": "a,b", "SLURM_CPUS_PER_TASK": "4", **given}
    head, worker = sorted(
        subprocess.check_output(
            [shutil.which("bash"), ROOT / "cluster.slurm", "study.yaml", "out"],
            env=job | {"PATH": f"{tmp_path}:{os.defpath}", "HOME": "/home/user"},
            text=True,
        ).splitlines()
    )
    assert "--node-ip-address=192.0.2.1 --port=20007" in head
    assert worker.endswith("--address=192.0.2.1:20007")
    for line in (head, worker):
        assert line.startswith("/home/user ")
        assert "--min-worker-port=0 --max-worker-port=0" in line
        assert [int(size) / 2**20 for size in re.findall(r"memory=(\d+)", line)] == megabytes
