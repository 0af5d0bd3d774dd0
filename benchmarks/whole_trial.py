"""Where a whole trial's time goes, and its memory at genome scale. Exits 1 on a missed target."""

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from unittest import mock

import numpy as np
import torch

from omicsbench.core.features import Features
from omicsbench.core.tasks import Classification
from omicsbench.models.data import Labelled, TrainingData
from omicsbench.models.training.learner import Learner
from omicsbench.models.training.loop import Schedule, train
from omicsgraph.graphs.graph import Graph
from pyg_reference import REFERENCES, build
from training_step import resident_peak_gb

LARGE_NODES, LARGE_EDGES, LARGE_GB = 20_000, 200_000, 4


def skewed_edges(nodes, count):
    """As in STRING, a few hubs and many genes with few neighbours."""
    rng = np.random.default_rng(0)
    appeal = rng.lognormal(sigma=1.2, size=nodes)
    ends = np.sort(rng.choice(nodes, (2, 4 * count), p=appeal / appeal.sum()), axis=0)
    return rng.permutation(np.unique(ends[:, ends[0] != ends[1]], axis=1), axis=1)[:, :count]


def trial(name, nodes, edges, patients, epochs, **settings):
    """Its seconds: in all, in training steps, and in predicting."""
    torch.set_num_threads(1)
    rng, spent = np.random.default_rng(0), {"step": 0.0, "logits": 0.0}
    training, validation = (
        Labelled(rng.normal(size=(count, nodes)).astype(np.float32), np.arange(count) % 2)
        for count in (patients, patients // 4)
    )
    edge_index = skewed_edges(nodes, edges)

    def timed(method):
        def call(*arguments):
            started = time.perf_counter()
            result = method(*arguments)
            spent[method.__name__] += time.perf_counter() - started
            return result

        return call

    with ExitStack() as patches:
        for method in spent:
            patches.enter_context(
                mock.patch.object(Learner, method, timed(getattr(Learner, method)))
            )
        started = time.perf_counter()
        model = partial(build, name, nodes, 2, **settings)
        graph = Graph.from_pairs([f"{name} {gene}" for gene in range(nodes)], *edge_index)
        features = Features.of_one_layer(graph.node)
        data = TrainingData(Classification(("a", "b")), features, training, validation, graph)
        schedule = Schedule(1e-3, epochs, epochs, epochs, 16)
        train(model, data, schedule).predict(validation.values)
    return time.perf_counter() - started, *spent.values()


def large_trial(name):
    return trial(name, LARGE_NODES, LARGE_EDGES, 64, 2, hidden=64)[1] / 8, resident_peak_gb()


def main():
    print("defaults with the flatten readout; 300 genes, 10% density, 160 + 40 patients, 20 epochs")
    for name in ("mlp", *REFERENCES):
        trial(name, 300, 4485, 16, 1)  # imports and compiles, as a worker does once
        total, steps, predicting = trial(name, 300, 4485, 160, 20)
        shares = f"steps {steps / total:4.0%}, validation {predicting / total:4.0%}"
        print(
            f"{name:7} {total:6.2f} s: {shares}, the rest {1 - (steps + predicting) / total:4.0%}"
        )

    print(
        f"\n{LARGE_NODES:,} genes, {LARGE_EDGES:,} edges, 2 layers of 64, flatten; 2 epochs of 64"
    )
    met = True
    for name in ("gcn", "gatv2"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            seconds, memory = fresh.submit(large_trial, name).result()
        print(f"{name:7} {seconds:5.1f} s a step, peak {memory:.2f} GB")
        met &= memory < LARGE_GB
    print(f"target, under {LARGE_GB} GB: {'met' if met else 'MISSED'}")
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
