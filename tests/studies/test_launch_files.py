"""The files that start clusters. tests/cluster runs the one for a lab's own hosts."""

import re
import subprocess

import boto3
import pytest
import yaml
from moto import mock_aws

from omicsbench.runner.ray.code import fingerprint
from support import TESTS, run_python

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
