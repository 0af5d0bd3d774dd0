"""Time and memory of the store's commands as genes and patients grow. Exits 1 on a missed target.

Commands start from a CSV file. It needs 4 GB of temporary disk.
"""

import tempfile
from pathlib import Path

import numpy as np

from harness import command, describe_machine, expression, peak_gflops, seconds, verdict
from omicsgraph import GraphStore

MOST_GB, MOST_MILLISECONDS = 2, 50


def run(folder, what, patients, genes, *options):
    file, store = folder / "x.csv", folder / f"{what}-{patients}-{genes}"
    expression(patients, genes).to_csv(file)
    arguments = (file, "--features", "columns", "--store", store, "--name", "x", *options)
    time, memory = command("store", what, *arguments)
    label = " ".join([what, *options])
    print(f"{label:36} {patients:5,} x {genes:6,} {time:7.1f} s {memory:6.2f} GB")
    return store, memory


def slowest_query(store, name):
    """Milliseconds for the first call on an open store, and for the slowest of a hundred more."""
    opened = GraphStore(store)
    genes = np.random.default_rng(0).integers(20_000, size=101)
    first, *rest = (1000 * seconds(lambda g=g: opened.neighbors(name, f"g{g}")) for g in genes)
    print(f"neighbours in {name[:8]}: first {first:.1f} ms, then at most {max(rest):.1f} ms")
    return max(rest)


def kernel_shares(folder):
    table, peak = expression(500, 10_000), peak_gflops(np.float64)
    for measure in ("pearson", "spearman", "bicor"):
        store = GraphStore(folder / measure)
        store.add_matrix("warm", table.iloc[:, :9], measure=measure)
        time = seconds(lambda s=store, m=measure: s.add_matrix("m", table, measure=m))
        print(
            f"{measure:9} 500 x 10,000 {time:5.1f} s, {50 / time / peak:4.0%} of the float64 peak"
        )
    matrix = store.add_matrix("half", table.iloc[:, :5000])
    plain = seconds(lambda: store.add_graph("plain", matrix, power=6))
    time = seconds(lambda: store.add_graph("overlap", matrix, power=6, overlap=True)) - plain
    share = 125 / time / peak_gflops(np.float32)
    print(f"overlap   of 5,000     {time:5.1f} s, {share:4.0%} of the float32 peak")


def main():
    describe_machine()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder, "graph", 500, 2000, "--kind", "wgcna", "--density", "0.1")
        store, memory = run(folder, "graph", 500, 20_000, "--kind", "wgcna", "--density", "0.1")
        for patients in (200, 2000):
            run(folder, "matrix", patients, 2000, "--measure", "dcor")
        (matrix,) = GraphStore(store).matrices()
        slowest = max(slowest_query(store, name) for name in (f"matrices/{matrix}", "graphs/x"))
        kernel_shares(folder)
    met = [
        verdict(f"20,000 genes in under {MOST_GB} GB", memory < MOST_GB),
        verdict(f"neighbours in under {MOST_MILLISECONDS} ms", slowest < MOST_MILLISECONDS),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
