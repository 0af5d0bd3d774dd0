"""Times training steps over a range of sizes, and fits the rates behind `omicsbench plan`.

Prints how far the present rates are off, and new ones for models/costs.py.
"""

import pkgutil
import time
from itertools import product

import numpy as np
import torch
from scipy.optimize import nnls

from omicsbench.models.catalog import MODELS, Schedule
from omicsbench.models.costs import STEP_RATES, Size
from omicsbench.models.learner import Learner, precomputed
from omicsbench.models.shared_graph import SharedGraph

SHAPES = {
    "mlp": [{"hidden": [16, 32, 8]}, {"hidden": [64, 32]}],
    "mlagnn": [{"hidden": [8, 8], "heads": [2, 2]}, {"hidden": [16, 32], "heads": [4, 4]}],
}
STACKS = [{"hidden": 16, "layers": 2}, {"hidden": 64, "layers": 2}, {"hidden": 16, "layers": 4}]
GRAPHS = [(100, 0.1), (300, 0.02), (300, 0.1), (800, 0.1)]


def step_seconds(size):
    rng = np.random.default_rng(0)
    pairs = np.array(np.triu_indices(size.genes, 1))
    graph = SharedGraph(size.genes, pairs[:, rng.choice(pairs.shape[1], size.edges, replace=False)])
    settings = {k: v for k, v in size.settings.items() if k not in Schedule.model_fields}
    network = pkgutil.resolve_name(size.kind.entry)(size.genes, 2, **settings)
    learner = Learner(network, graph, torch.ones(2), lr=0.001)
    x, labels = precomputed(network, torch.randn(16, size.genes), graph), torch.arange(16) % 2
    times = []
    while len(times) < 2 or (sum(times[1:]) < 0.1 and len(times) < 20):
        started = time.thread_time()
        learner.step(x, labels)
        times.append(time.thread_time() - started)
    return np.median(times[1:])


def main():
    torch.set_num_threads(1)
    for name, model in MODELS.items():
        if not model.kind.neural:
            continue
        sizes = [
            Size(model.kind, defaults | shape, 16, genes, int(density * genes * (genes - 1) / 2))
            for defaults, shape, (genes, density) in product(
                model.grid().configurations(), SHAPES.get(name, STACKS), GRAPHS
            )
        ]
        measured = np.array([step_seconds(size) for size in sizes])
        relative = np.array([size.terms() for size in sizes]) / measured[:, None]
        scale = np.maximum(relative.max(axis=0), 1e-30)
        fitted = nnls(relative / scale, np.ones(len(sizes)))[0] / scale
        ratios = relative @ STEP_RATES.get(name, fitted)
        print(
            f'"{name}": ({", ".join(f"{rate:.2g}" for rate in fitted)}),'
            f"  # present estimate over measured: {ratios.min():.2f} to {ratios.max():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
