"""Times a training step of each model beside its best peer, on one thread.

A step is forward, loss, backward, clipping and Adam. All sides have the same weights and dropout.
Whatever a peer can prepare beforehand is outside its time. On a GPU, a peer's step is replayed as
ours is, unless it waits for the host. Exits 1 on a missed target.
"""

import argparse
import gc
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor

from omicsbench.models.gnn.aggregation import Aggregation
from omicsbench.models.gnn.gatv2 import GATv2Layer
from omicsbench.models.gnn.shared_graph import SharedGraph
from omicsbench.models.training.learner import Learner, precomputed
from omicsbench.models.training.losses import BalancedCrossEntropy
from omicsbench.models.training.optimisers import GRADIENT_NORM
from omicsbench.models.training.replay import Replay
from pyg_dense import DENSE
from pyg_reference import REFERENCES, build, pyg_batch, pyg_graph

NODES, PATIENTS, WIDTH, HEADS = 900, 16, 64, 4
DENSITIES = (0.1, 0.015)
# How many times faster than its best peer each must be, with either readout and at either density.
# Each is about two thirds of the measured lead, since ratios vary by a third, and at least 1.
TARGETS = {"gcn": 1.5, "gin": 1.3, "sage": 1.2, "cheb": 1.4, "gatv2": 6, "mlagnn": 7}
TARGETS |= {"sagn": 1, "gps": 1}
# Beside PyG's usual batch, which has a copy of the graph for each patient.
FURTHER_PEERS = {
    "dense layers": DENSE,
    "sparse tensor": ("gcn", "gin", "sage", "gps"),
    "precomputed": ("sagn",),
}
# Per edge and channel, the forward and backward passes add, multiply and select about this often.
ATTENTION_FLOPS = 20
CALLS_TIMED_TOGETHER = {"cpu": 1, "cuda": 10}


def random_edges(density):
    pairs = np.array(np.triu_indices(NODES, 1))
    count = round(density * pairs.shape[1])
    return pairs[:, np.random.default_rng(0).choice(pairs.shape[1], count, replace=False)]


def make_model(name, readout):
    torch.manual_seed(0)
    shape = {"hidden": WIDTH // HEADS, "heads": HEADS} if name == "mlagnn" else {"hidden": WIDTH}
    return build(name, NODES, 2, readout=readout, **shape)


def make_peer(side, name, model, x, edges):
    """The peer, and the arguments of its `forward`."""
    options = {"normalize": False} if (side, name) == ("sparse tensor", "gcn") else {}
    peer = (DENSE if side == "dense layers" else REFERENCES)[name](model, **options).to(x.device)
    graph = peer.prepare(pyg_graph(NODES, edges))
    batch = pyg_batch(x, graph)
    if side == "dense layers":
        return peer, [batch, peer.adjacency(graph).to(x.device)]
    if side == "sparse tensor":  # block-diagonal, and normalised only once
        index = batch.edge_index
        return peer, [batch, to_torch_csr_tensor(*gcn_norm(index) if name == "gcn" else [index])]
    return peer, [batch, peer.hop_features(batch)] if side == "precomputed" else [batch]


def make_step(side, name, readout, edges, device):
    model = make_model(name, readout)
    x, labels = (
        torch.randn(PATIENTS, NODES, device=device),
        torch.arange(PATIENTS, device=device) % 2,
    )
    class_weights = torch.ones(2, device=device)
    if side == "ours":
        graph = SharedGraph(NODES, edges, device=device)
        learner = Learner(model, graph, BalancedCrossEntropy(labels), lr=1e-3, device=device)
        x = precomputed(model, x, graph)
        return lambda: learner.step(x, labels)

    peer, inputs = make_peer(side, name, model, x, edges)
    optimiser = torch.optim.Adam(peer.parameters(), lr=1e-3, fused=True, capturable=x.is_cuda)

    def step(*_):
        optimiser.zero_grad()
        loss = functional.cross_entropy(peer(*inputs), labels, weight=class_weights)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(peer.parameters(), GRADIENT_NORM)
        optimiser.step()
        return loss.detach()

    if device == "cpu" or waits_for_the_host(step):
        return step
    return partial(Replay().run, step, x, labels)


def waits_for_the_host(step):
    step()
    try:
        torch.cuda.set_sync_debug_mode("error")
        step()
    except RuntimeError:
        return True
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return False


def median_milliseconds(contenders, rounds, device):
    """Contenders take turns, so that a busy spell of the machine slows them all."""

    def timed(run):
        started, calls = time.perf_counter(), CALLS_TIMED_TOGETHER[device]
        for _ in range(calls):
            run()
        if device == "cuda":
            torch.cuda.synchronize()
        return 1000 * (time.perf_counter() - started) / calls

    times = {name: [] for name in contenders}
    for turn in range(rounds):
        for name, run in contenders.items():
            # A first call compiles and allocates, and a short one finds its caches emptied.
            first = timed(run)
            is_long = first > 1000 and (turn or name != "ours")
            times[name].append(first if is_long else timed(run))
    return {name: statistics.median(taken) for name, taken in times.items()}


def count_flops(name, readout, edges, device):
    """Of our step: its dense and sparse products, and its attention."""
    aten, step = torch.ops.aten, make_step("ours", name, readout, edges, device)

    def fused(passes):
        return lambda q, *_, **__: passes * 2 * np.prod(q) * q[2]

    more = {
        aten._embedding_bag_forward_only: lambda x, columns, *_, **__: 2 * columns[0] * x[1],
        aten._scaled_dot_product_flash_attention_for_cpu: fused(2),
        aten._scaled_dot_product_flash_attention_for_cpu_backward: fused(5),
    }
    with FlopCounterMode(display=False, custom_mapping=more) as counter:
        step()
    layers = sum(isinstance(module, GATv2Layer) for module in make_model(name, "mean").modules())
    per_layer = ATTENTION_FLOPS * (2 * edges.shape[1] + NODES) * PATIENTS * WIDTH
    return counter.get_total_flops() + layers * per_layer


def peak_gb(side, name, edges, device):
    """Over a few steps: what torch reserves on a GPU, or else all of a fresh process."""
    if device == "cuda":
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        return _peak_gb(side, name, edges, device)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_peak_gb, side, name, edges, device).result()


def _peak_gb(side, name, edges, device):
    torch.set_num_threads(1)
    step = make_step(side, name, "flatten", edges, device)
    for _ in range(3 if side == "ours" else 1):
        step()
    return torch.cuda.max_memory_reserved() / 1e9 if device == "cuda" else resident_peak_gb()


def resident_peak_gb():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def compare(name, readout, density, peak, options):
    """Prints a row, and returns how many times faster than the best peer we are."""
    edges, peers = (
        random_edges(density),
        [one for one in FURTHER_PEERS if name in FURTHER_PEERS[one]],
    )
    sides = ["ours", *peers, "usual batch"]
    steps = {side: make_step(side, name, readout, edges, options.device) for side in sides}
    ms = median_milliseconds(steps, options.rounds, options.device)
    share = count_flops(name, readout, edges, options.device) / ms["ours"] / peak
    best_first = sorted(sides[1:], key=ms.get)
    how = {side: " (replayed)" if isinstance(steps[side], partial) else "" for side in sides}
    ratios = (f"{side}{how[side]} {ms[side] / ms['ours']:.1f}x" for side in best_first)
    row = f"{name:7} {readout:8} {density:7.1%} {ms['ours']:8.2f} ms {share:8.0%}  "
    print(row + ", ".join(ratios), flush=True)
    return ms[best_first[0]] / ms["ours"]


def print_crossover(options):
    print(f"\none aggregation\n{'density':8} {'sparse':>11} {'dense':>11}")
    h = torch.randn(NODES, PATIENTS * WIDTH, device=options.device)
    for density in (0.005, 0.015, 0.1, 0.25, 0.4):
        matrix = SharedGraph(NODES, random_edges(density)).adjacency
        ways = {
            way: Aggregation(matrix, h.device, dense=way == "dense") for way in ("sparse", "dense")
        }
        ms = median_milliseconds(
            {way: lambda a=a: a(h) for way, a in ways.items()}, 9, options.device
        )
        print(f"{density:<8.1%} {ms['sparse']:8.2f} ms {ms['dense']:8.2f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(REFERENCES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse|Synchronization debug|.*capturable=True")
    torch.set_num_threads(1)

    square = torch.randn(2048, 2048, device=options.device)
    peak = 2 * 2048**3 / median_milliseconds({0: lambda: square @ square}, 5, options.device)[0]
    print(f"{NODES} nodes, {PATIENTS} patients, 2 x {WIDTH}; peak {peak / 1e6:.0f} GFLOP/s")
    print(f"{'':17}density  omicsbench  of peak  peers, the best first")
    missed = []
    for name in options.models:
        cases = product(DENSITIES, ("mean", "flatten"))
        ratios = [compare(name, readout, density, peak, options) for density, readout in cases]
        missed += [name] if min(ratios) < TARGETS[name] else []

    print("\npeak memory at 10% density, with the flatten readout")
    for name in options.models:
        peer = next((one for one in FURTHER_PEERS if name in FURTHER_PEERS[one]), "usual batch")
        ours, theirs = (
            peak_gb(side, name, random_edges(0.1), options.device) for side in ("ours", peer)
        )
        print(f"{name:7} {ours:5.2f} GB, {peer} {theirs:5.2f} GB", flush=True)
    print_crossover(options)
    print(f"\ntargets {TARGETS}: {f'MISSED by {missed}' if missed else 'met'}")
    # The targets are for CPUs. On a GPU the figures are reported only.
    raise SystemExit(bool(missed) and options.device == "cpu")


if __name__ == "__main__":
    main()
