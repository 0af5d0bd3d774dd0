"""What a GPU gains on a whole trial, and whether the memory that is planned for it suffices.

Exits 1 if a trial takes more than its plan.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest import mock

import numpy as np
import torch

from harness import verdict
from omicsbench.core.features import Features
from omicsbench.core.tasks import Classification
from omicsbench.models.catalog import MODELS
from omicsbench.models.data import Labelled, TrainingData
from omicsbench.models.model import TrialSize
from omicsbench.models.training.replay import Replay
from omicsbench.runner.scheduling import bytes_on_a_gpu
from omicsgraph import Graph
from pyg_reference import REFERENCES
from whole_trial import skewed_edges

NETWORKS = ("mlp", "resgcn", *REFERENCES)
USUAL = TrialSize(patients=170, genes=300, edges=4485)
LARGE = TrialSize(patients=170, genes=5000, edges=200_000)


def settings_of(name, epochs, width=None):
    """The defaults, with the flatten readout."""
    given = {} if name == "resgcn" else {"min_epochs": epochs, "max_epochs": epochs}
    if width:
        given |= {"hidden": width // 4, "heads": 4} if name == "mlagnn" else {"hidden": width}
    return MODELS[name].grid.model_validate(given).configurations()[-1]


def trial_seconds(name, size, settings, device):
    torch.set_num_threads(1)
    rng, model = np.random.default_rng(0), MODELS[name]
    training, validation = (
        Labelled(rng.normal(size=(count, size.genes)).astype(np.float32), np.arange(count) % 2)
        for count in (size.patients, size.patients // 4)
    )
    genes = [f"g{gene}" for gene in range(size.genes)]
    graph = Graph.from_pairs(genes, *skewed_edges(size.genes, size.edges))
    task, features = Classification(("a", "b")), Features.of_one_layer(genes)
    data = TrainingData(
        task, features, training, validation, graph if model.prior else None, device=device
    )
    started = time.perf_counter()
    model.fit_one(data, settings).predict(validation.values)
    return time.perf_counter() - started


def warm_seconds(name, device):
    trial_seconds(name, USUAL, settings_of(name, 1), device)  # compiles, as a worker does once
    turns = 1 if device == "cpu" else 3
    return np.median(
        [trial_seconds(name, USUAL, settings_of(name, 20), device) for _ in range(turns)]
    )


def gigabytes(name, size, settings):
    """Planned, and taken: the peak of torch's own, and what the process holds beside that."""
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    trial_seconds(name, size, settings, "cuda")
    free, total = torch.cuda.mem_get_info()
    beside = total - free - torch.cuda.memory_reserved()
    taken = beside + torch.cuda.max_memory_reserved()
    return bytes_on_a_gpu(MODELS[name].memory(size, settings)) / 1e9, taken / 1e9


def main():
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        on_a_core = [*pool.map(warm_seconds, NETWORKS, ["cpu"] * len(NETWORKS))]
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; seconds of 20 epochs")
    print(f"{'':7} {'a core':>7} {'launched':>9} {'replayed':>9}   GB planned / taken, by size")
    fits = True
    for name, core in zip(NETWORKS, on_a_core, strict=True):
        replayed = warm_seconds(name, "cuda")
        with mock.patch.object(Replay, "run", lambda _, step, x, labels: step(x, labels)):
            launched = warm_seconds(name, "cuda")
        memory = [
            gigabytes(name, USUAL, settings_of(name, 2)),
            gigabytes(name, LARGE, settings_of(name, 2, width=64)),
        ]
        fits &= all(taken <= planned for planned, taken in memory)
        pairs = ", ".join(f"{planned:.2f} / {taken:.2f}" for planned, taken in memory)
        print(f"{name:7} {core:7.2f} {launched:9.3f} {replayed:9.3f}   {pairs}", flush=True)
    raise SystemExit(not verdict("no trial takes more memory than planned", fits))


if __name__ == "__main__":
    main()
