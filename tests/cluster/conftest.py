import os
import subprocess

import pytest


@pytest.fixture(scope="session", autouse=True)
def isolated():
    """`ray up` runs `ray stop`, which kills by name, so the tests need their own namespaces."""
    if os.getpid() > 100 or subprocess.check_output(["ip", "route"]):
        pytest.exit("run these with make test-cluster", returncode=1)
    subprocess.run("ip link set lo up && mount -t tmpfs tmpfs /mnt", shell=True, check=True)
