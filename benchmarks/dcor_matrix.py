"""Times the distance-correlation matrix beside the `dcor` package. Exits 1 if the target is missed.

The peer takes minutes, so it is timed on a sample of pairs and scaled to all of them. It gets every
core, and computes covariances only, as if the variances were free.
"""

import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import dcor
import numpy as np

from harness import CPU_COUNT, command, describe_machine, expression, peak_gflops, seconds, verdict
from omicsgraph import GraphStore

PATIENTS, GENES, TARGET = 450, 3000, 100
PAIRS, SAMPLED_PAIRS, ROUNDS = GENES * (GENES - 1) // 2, 12_000, 5


def pair_by_pair(method, left, right):
    return [
        dcor.distance_covariance_sqr(x, y, method=method) for x, y in zip(left, right, strict=True)
    ]


def main():
    describe_machine()
    table = expression(PATIENTS, GENES)
    left, right = table.to_numpy().T[
        np.random.default_rng(0).integers(GENES, size=(2, SAMPLED_PAIRS))
    ]
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(CPU_COUNT, get_context("spawn")) as pool,
    ):
        file, store, names = Path(folder, "x.csv"), GraphStore(Path(folder, "s")), count()
        table.to_csv(file)

        def in_processes(method):
            shares = (np.array_split(side, CPU_COUNT) for side in (left, right))
            return list(pool.map(partial(pair_by_pair, method), *shares))

        parallel = dcor.CompileMode.COMPILE_PARALLEL
        peers = {
            "dcor, AVL, a process per core": partial(in_processes, "avl"),
            "dcor, mergesort, a process per core": partial(in_processes, "mergesort"),
            "dcor, rowwise, parallel": partial(
                dcor.rowwise, dcor.distance_covariance_sqr, left, right, compile_mode=parallel
            ),
        }
        arguments = ("store", "matrix", file, "--features", "columns", "--measure", "dcor")
        ours = {
            "omicsgraph, from Python": lambda: store.add_matrix(
                f"m{next(names)}", table, measure="dcor"
            ),
            "omicsbench store matrix": lambda: command(
                *arguments, "--store", store.path, "--name", f"m{next(names)}"
            ),
        }
        # Contenders take turns, and the first round, which compiles and warms up, is not counted.
        rounds = [{n: seconds(run) for n, run in (peers | ours).items()} for _ in range(1 + ROUNDS)]
        expected = [dcor.distance_correlation(table["g0"], table[gene]) for gene in table]
        error = np.abs(store.matrix("m0").values[0] - expected).max()

    taken = {name: statistics.median(one[name] for one in rounds[1:]) for name in rounds[0]}
    taken |= {name: taken[name] * PAIRS / SAMPLED_PAIRS for name in peers}
    best = min(taken[name] for name in peers)
    print(f"{PATIENTS} patients x {GENES:,} genes; largest difference on one row {error:.1e}")
    for name, time in taken.items():
        print(f"{name:38} {time:7.1f} s {best / time:7.1f}x")
    useful = 2 * PAIRS * (PATIENTS * (PATIENTS + 1) // 2) / taken["omicsgraph, from Python"] / 1e9
    peak = peak_gflops(np.float32)
    print(f"{useful:.0f} GFLOP/s, {useful / peak:.0%} of the float32 peak of {peak:.0f}")
    raise SystemExit(not verdict(f"{TARGET}x", best / max(taken[name] for name in ours) >= TARGET))


if __name__ == "__main__":
    main()
