"""Times one `gcn` training step beside stock PyG, on one thread. Exits 1 if the target is missed.

A step is forward, loss, backward, clipping and Adam. All sides have the same weights and dropout,
and PyG's batch is collated beforehand, outside its time.
"""

import argparse
import statistics
import time
import warnings

import numpy as np
import torch
from torch.nn import functional
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from omicsbench.models.aggregation import Aggregation
from omicsbench.models.gcn import GCN
from omicsbench.models.learner import GRADIENT_NORM, Learner
from omicsbench.models.shared_graph import SharedGraph
from pyg_reference import PygGCN, pyg_batch

NODES, DENSITY, PATIENTS, LAYERS, WIDTH = 900, 0.1, 16, 2, 64
TARGET = 30


def random_edges(density):
    pairs = np.array(np.triu_indices(NODES, 1))
    count = round(density * pairs.shape[1])
    return pairs[:, np.random.default_rng(0).choice(pairs.shape[1], count, replace=False)]


def median_milliseconds(contenders, rounds):
    """Contenders take turns, so that a busy spell of the machine slows them all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            run()  # warms the caches that the one before emptied
            started = time.perf_counter()
            run()
            times[name].append(1000 * (time.perf_counter() - started))
    return {name: statistics.median(taken) for name, taken in times.items()}


def pyg_step(model, labels, *inputs):
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, fused=True)

    def step():
        optimiser.zero_grad()
        functional.cross_entropy(model(*inputs), labels, weight=torch.ones(2)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), GRADIENT_NORM)
        optimiser.step()

    return step


def time_steps(readout, rounds):
    edges, x = random_edges(DENSITY), torch.randn(PATIENTS, NODES)
    labels, batch = torch.arange(PATIENTS) % 2, pyg_batch(x, edges)
    ours = GCN(
        NODES,
        2,
        hidden=WIDTH,
        layers=LAYERS,
        readout=readout,
        dropout=0.1,
        head=[32],
        head_norm=True,
    )
    # PyG at its best: one block-diagonal sparse tensor, normalised once and not in every step.
    adjacency = to_torch_csr_tensor(*gcn_norm(batch.edge_index, num_nodes=batch.num_nodes))
    usual = pyg_step(PygGCN(ours), labels, batch, batch.edge_index)
    sparse = pyg_step(PygGCN(ours, normalize=False), labels, batch, adjacency)
    learner = Learner(ours, SharedGraph(NODES, edges), torch.ones(2), lr=1e-3)
    steps = {"ours": lambda: learner.step(x, labels), "usual": usual, "sparse": sparse}
    return median_milliseconds(steps, rounds)


def time_products(density, rounds):
    matrix, h = SharedGraph(NODES, random_edges(density)).adjacency, torch.randn(NODES, 1024)
    ways = {way: Aggregation(matrix, h.device, dense=way == "dense") for way in ("sparse", "dense")}
    return median_milliseconds({way: lambda a=a: a(h) for way, a in ways.items()}, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    warnings.filterwarnings("ignore", "Sparse")
    torch.set_num_threads(1)
    torch.manual_seed(0)

    print(f"{NODES} nodes, {DENSITY:.0%} density, {PATIENTS} patients, {LAYERS} x {WIDTH}")
    print(f"{'readout':8} {'omicsbench':>12} {'PyG, usual batch':>20} {'PyG, sparse tensor':>20}")
    ratios = []
    for readout in ("mean", "flatten"):
        ms = time_steps(readout, rounds)
        peers = (
            f"{ms[peer]:9.1f} ms {ms[peer] / ms['ours']:6.1f}x" for peer in ("usual", "sparse")
        )
        print(f"{readout:8} {ms['ours']:9.1f} ms", *peers)
        ratios.append(ms["usual"] / ms["ours"])

    print(f"\none aggregation\n{'density':8} {'sparse':>12} {'dense':>12}")
    for density in (0.015, 0.1, 0.25, 0.4, 0.6):
        ms = time_products(density, rounds)
        print(f"{density:<8.1%} {ms['sparse']:9.1f} ms {ms['dense']:9.1f} ms")

    met = min(ratios) >= TARGET
    print(f"\ntarget of {TARGET}x over the usual batch: {'met' if met else 'MISSED'}")
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
