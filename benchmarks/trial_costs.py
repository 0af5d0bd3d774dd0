"""Times training steps over a range of sizes, and fits the rates behind `omicsbench plan`.

Prints how far the present rates are off, and new ones for models/gnn/models.py.
"""

import time
from itertools import product

import numpy as np
import torch
from scipy.optimize import nnls

from omicsbench.models.catalog import MODELS
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.model import TrialSize
from omicsbench.models.training.learner import Learner, precomputed
from omicsbench.models.training.losses import BalancedCrossEntropy

SHAPES = {
    "mlp": [{"hidden": [16, 32, 8]}, {"hidden": [64, 32]}],
    "mlagnn": [{"hidden": [8, 8], "heads": [2, 2]}, {"hidden": [16, 32], "heads": [4, 4]}],
}
STACKS = [{"hidden": 16, "layers": 2}, {"hidden": 64, "layers": 2}, {"hidden": 16, "layers": 4}]
GRAPHS = [(100, 0.1), (300, 0.02), (300, 0.1), (800, 0.1)]


def step_seconds(model, size, settings):
    rng = np.random.default_rng(0)
    pairs = np.array(np.triu_indices(size.genes, 1))
    graph = SharedGraph(size.genes, pairs[:, rng.choice(pairs.shape[1], size.edges, replace=False)])
    own = {key: one for key, one in settings.items() if key not in model.schedule}
    network = model.build(size.genes, 2, own)
    learner = Learner(network, graph, BalancedCrossEntropy(torch.arange(2)), lr=0.001)
    batch = settings["batch_size"]
    x, labels = precomputed(network, torch.randn(batch, size.genes), graph), torch.arange(batch) % 2
    times = []
    while len(times) < 2 or (sum(times[1:]) < 0.1 and len(times) < 20):
        started = time.thread_time()
        learner.step(x, labels)
        times.append(time.thread_time() - started)
    return np.median(times[1:])


def main():
    torch.set_num_threads(1)
    for name, model in MODELS.items():
        if not model.neural:
            continue
        sizes = [
            (TrialSize(16, genes, int(density * genes * (genes - 1) / 2)), defaults | shape)
            for defaults, shape, (genes, density) in product(
                model.grid().configurations(), SHAPES.get(name, STACKS), GRAPHS
            )
        ]
        measured = np.array([step_seconds(model, *one) for one in sizes])
        relative = np.array([model.step_terms(*one) for one in sizes]) / measured[:, None]
        scale = np.maximum(relative.max(axis=0), 1e-30)
        fitted = nnls(relative / scale, np.ones(len(sizes)))[0] / scale
        ratios = relative @ model.rates()
        print(
            f"{name}: step_rates = ({', '.join(f'{rate:.2g}' for rate in fitted)})"
            f"  # present estimate over measured: {ratios.min():.2f} to {ratios.max():.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
