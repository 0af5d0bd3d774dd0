import hypothesis
import pytest
import torch

from omicsbench import runner
from omicsbench.trials.worker import run_pack
from omicsgraph import GraphStore

hypothesis.settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None)
hypothesis.settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="where the tests of models run")


@pytest.fixture
def device(request):
    name = request.config.getoption("--device")
    if name == "cuda" and not torch.cuda.is_available():
        pytest.exit("--device cuda was asked for, and torch finds no GPU", returncode=1)
    return name


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


@pytest.fixture
def trained(monkeypatch):
    """Runs packs in this process, which spares Ray's start. Lists the trials that ran."""
    trials = []

    def run_here(job, *, log, on_poll):
        for pack in job.packs:
            run_pack(pack, job.workspace, "cpu")
            trials.extend(pack)
            on_poll()

    monkeypatch.setattr(runner, "run_embedded", run_here)
    return trials


@pytest.fixture
def store(tmp_path):
    return GraphStore(tmp_path / "store.zarr")
