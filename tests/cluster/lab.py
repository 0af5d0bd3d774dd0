"""Two hosts on one machine: each has its own network, processes, /tmp and home, and a real sshd.

They share a bridge without a route to anywhere else, and the folder SHARED.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import yaml

from support import TESTS, wait_for

ROOT = Path("/mnt")  # a file system of the suite's own
SHARED = ROOT / "shared"
BRIDGE, ADDRESSES = "192.0.2.254", {"head": "192.0.2.1", "worker": "192.0.2.2"}
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
    "PYTHONPATH": str(TESTS / "cluster/hooks"),
    "LAB_BRIDGE": BRIDGE,
    "LAB_TILES": str(SHARED / "tiles"),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    # The object store of the tests is on the bridge.
    "AWS_ENDPOINT_URL": f"http://{BRIDGE}:5555",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
}
# The kernels that a machine's BLAS is told to use are part of its kind of CPU.
ENVIRONMENT |= {
    n: v
    for n, v in os.environ.items()
    if n.startswith(("OPENBLAS", "MKL", "ATEN", "NPY", "ONEDNN"))
}


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True)


class Lab:
    def __init__(self):
        (SHARED / "tiles").mkdir(parents=True)
        (ROOT / "laptop").mkdir()
        shell(f"""
            ip link add lab type bridge; ip address add {BRIDGE}/24 dev lab; ip link set lab up
            ssh-keygen -q -t ed25519 -N '' -f {ROOT}/key
        """)
        self.hosts = {name: self._start(name, address) for name, address in ADDRESSES.items()}
        # The file that users get. Only the installation is left out: the hosts share ours.
        config = yaml.safe_load((TESTS.parent / "cluster-local.yaml").read_text())
        config["auth"] = {"ssh_user": "root", "ssh_private_key": str(ROOT / "key")}
        config["setup_commands"] = ["test -f ~/.omicsbench-node/scripts/install_node.sh"]
        for commands in (config["head_start_ray_commands"], config["worker_start_ray_commands"]):
            commands[-1] += " --num-cpus=1 --object-store-memory=100000000"
        self.config = ROOT / "cluster.yaml"
        self.config.write_text(yaml.safe_dump(config))

    def ray(self, command, *arguments):
        """Runs a command of Ray's launcher as on the user's laptop, and returns its output."""
        environment = ENVIRONMENT | {
            "HOME": str(ROOT / "laptop"),
            "TMPDIR": str(ROOT / "laptop"),
        }
        done = subprocess.run(
            ["ray", command, self.config, *map(str, arguments)],
            cwd=TESTS.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        return done.returncode, done.stdout

    def on(self, host, command):
        ssh = [
            "ssh",
            "-qi",
            ROOT / "key",
            "-oStrictHostKeyChecking=no",
            "-oUserKnownHostsFile=/dev/null",
        ]
        return subprocess.run(
            [*ssh, f"root@{ADDRESSES[host]}", command], capture_output=True, text=True
        )

    def live_nodes(self):
        count = "import ray; ray.init('auto'); print(sum(node['Alive'] for node in ray.nodes()))"
        return int(self.on("head", f'python -c "{count}"').stdout.partition("\n")[0] or 0)

    def switch_off(self, host):
        self.hosts[host].kill()
        self.hosts[host].wait()

    def _start(self, name, address):
        home = ROOT / name
        home.mkdir()
        exports = "".join(
            f"export {key}={shlex.quote(value)}\n" for key, value in ENVIRONMENT.items()
        )
        (home / ".bashrc").write_text(exports)
        (home / "hosts").write_text(
            "127.0.0.1 localhost\n" + "".join(f"{a} {n}\n" for n, a in ADDRESSES.items())
        )
        users = Path("/etc/passwd").read_text().splitlines()[1:]
        (home / "passwd").write_text("\n".join([f"root:x:0:0::{home}:/bin/bash", *users, ""]))
        options = (
            f"-oAuthorizedKeysFile={ROOT}/key.pub -oStrictModes=no -oPidFile=none -oUsePAM=yes"
        )
        boot = f"""
            hostname {name}
            for folder in /tmp /run /dev/shm; do mount -t tmpfs tmpfs $folder; done; mkdir /run/sshd
            mount --bind {home}/passwd /etc/passwd; mount --bind {home}/hosts /etc/hosts
            touch {home}/booted
            until ip link set to-{name} up 2>/dev/null; do sleep 0.1; done
            ip link set lo up; ip address add {address}/24 dev to-{name}
            /usr/sbin/sshd -D -f /dev/null -h {ROOT}/key {options} & wait
        """
        isolated = [
            "unshare",
            "--net",
            "--pid",
            "--mount",
            "--uts",
            "--fork",
            "--kill-child",
            "--mount-proc",
        ]
        host = subprocess.Popen([*isolated, "bash", "-ec", boot])
        wait_for((home / "booted").exists)
        shell(f"""
            ip link add {name} type veth peer name to-{name} netns {host.pid}
            ip link set {name} master lab up
        """)
        wait_for(lambda: self.on(name, "true").returncode == 0)
        return host
