"""What only a GPU can show. `make test-gpu` runs these."""

import gc

import numpy as np
import pytest
import torch

from model_support import fit_model, patients
from omicsbench.models.catalog import MODELS
from omicsbench.models.gnn.aggregation import DENSE_ABOVE
from omicsbench.models.gnn.attention import attend
from omicsbench.models.gnn.dropout import Dropout
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.training.replay import Replay

NEURAL = [name for name in MODELS if MODELS[name].neural and not name.endswith("_all_genes")]


@pytest.fixture(autouse=True)
def _on_a_gpu(device):
    if device != "cuda":
        pytest.skip("needs --device cuda")


def predictions(name, **settings):
    # 50 patients make batches of two sizes, and the rate of resgcn changes with every step.
    fitted = fit_model(
        name, patients(50, 0), patients(9, 1), max_epochs=4, device="cuda", **settings
    )
    return fitted.predict(patients(20, 2).values)


@pytest.mark.parametrize("dense_above", [0, 1], ids=["dense", "sparse"])
@pytest.mark.parametrize("name", NEURAL)
def test_replayed_steps_train_as_launched_ones_do(name, dense_above, monkeypatch):
    monkeypatch.setitem(DENSE_ABOVE, "cuda", dense_above)
    replayed = predictions(name)
    monkeypatch.setattr(Replay, "run", lambda _, step, x, labels: step(x, labels))
    np.testing.assert_allclose(replayed, predictions(name), atol=1e-4)


@pytest.mark.parametrize("name", NEURAL)
def test_a_seed_reproduces_a_gpu_trial(name):
    np.testing.assert_array_equal(predictions(name, seed=1), predictions(name, seed=1))
    assert not np.array_equal(predictions(name, seed=1), predictions(name, seed=2))


@pytest.mark.parametrize("of", ["values", "attention"])
def test_every_replay_drops_anew(of):
    graph = SharedGraph(500, np.zeros((2, 0), int), device="cuda")
    ones, replay = torch.ones(500, 8, 4, device="cuda"), Replay()

    def step(x, _):
        return Dropout(0.3)(x) if of == "values" else attend(x, x, x[0, 0, :, None], graph, 0.3)

    *_, first, second = (replay.run(step, ones, ones) == 0 for _ in range(4))
    assert (first & second).float().mean().item() == pytest.approx(0.09, abs=0.01)


def test_trials_leave_nothing_on_the_card():
    def left():
        predictions("gatv2")
        torch.cuda.empty_cache()
        return torch.cuda.memory_reserved()

    after_one = left()
    assert max(left() for _ in range(5)) <= after_one


def test_a_full_card_says_so_and_the_next_trial_runs():
    """Shares grow on those words. The limits fall before, within and after a recording."""
    expected, outcomes = predictions("gcn", hidden=1024), []
    total = torch.cuda.get_device_properties(0).total_memory
    try:
        for megabytes in range(0, 400, 10):
            gc.collect()
            torch.cuda.empty_cache()
            limit = torch.cuda.memory_reserved() + megabytes * 2**20
            torch.cuda.set_per_process_memory_fraction(limit / total)
            try:
                outcomes.append(np.array_equal(predictions("gcn", hidden=1024), expected))
            except RuntimeError as error:
                outcomes.append("full" if "out of memory" in str(error) else str(error))
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert set(outcomes) == {"full", True}
