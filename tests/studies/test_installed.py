"""The demo as a user gets it: installed outside the checkout, and run with no network."""

import site
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import omicsbench
from support import TESTS

pytestmark = pytest.mark.slow

CHECKOUT = TESTS.parent
# A network namespace holds only a loopback interface, which SIOCSIFFLAGS brings up.
LOOPBACK_UP_THEN_RUN = (
    "import fcntl, os, socket, struct, sys;"
    "fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH14x', b'lo', 0x49));"
    "os.execv(sys.argv[1], sys.argv[1:])"
)
OFFLINE = ["unshare", "--map-root-user", "--net", sys.executable, "-c", LOOPBACK_UP_THEN_RUN]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_demo_gives_its_answers_offline(tmp_path, origin):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(sys.executable, "-m", "venv", "env")
    python = tmp_path / "env/bin/python"
    # Dependencies come from the test environment. Its editable checkout does not come along,
    # because .pth files are not read in a folder that a .pth file adds.
    packages = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "env"}))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    source = f"git+file://{CHECKOUT}"
    if origin == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", CHECKOUT)
        (source,) = tmp_path.glob("*.whl")
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", source)
    assert run(python, "-c", "import omicsbench as o; print(o.__file__)").startswith(str(tmp_path))

    assert "true_graph helps resgcn" in run(
        *OFFLINE, tmp_path / "env/bin/omicsbench", "run", "demo"
    )
    results = omicsbench.load_results(tmp_path / "results/demo")
    scores = results.leaderboard.query("control == 'real'").set_index(["cohort", "model"])
    assert scores.loc[("leukemia", "elastic_net"), "f1_macro"] >= 0.82
    planted = results.verdicts.query("cohort == 'planted'").set_index("model")
    assert planted["verdict"].to_dict() == {"resgcn": "helps", "graphridge": "helps"}
