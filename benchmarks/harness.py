"""What the benchmarks share: data, clocks, and this machine's matrix-product peak."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_info

COMMAND = Path(sys.executable).with_name("omicsbench")


def expression(patients, genes):
    """Twenty modules, which genes follow more or less closely."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(patients, 20))[:, rng.integers(20, size=genes)]
    values = 8 + factors * rng.normal(size=genes) + rng.normal(size=(patients, genes))
    return pd.DataFrame(values.round(4)).add_prefix("g").rename(index="s{}".format)


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments):
    """Runs omicsbench. Returns its seconds, and its peak resident memory in GB."""
    # Through a small process, because a child's peak starts from the size of its parent.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    kilobytes = subprocess.check_output(
        [sys.executable, "-c", measure, COMMAND, *map(str, arguments)]
    )
    return time.perf_counter() - started, int(kilobytes) * 1024 / 1e9


def peak_gflops(dtype):
    a, b = np.ones((2, 3000, 3000), dtype)
    return 2 * 3000**3 / min(seconds(lambda: a @ b) for _ in range(5)) / 1e9


def describe_machine():
    kernels = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    forced = " (forced by OPENBLAS_CORETYPE)" if "OPENBLAS_CORETYPE" in os.environ else ""
    print(f"{CPU_COUNT} cores, BLAS kernels {', '.join(map(str, kernels))}{forced}")


def verdict(name, met):
    print(f"target, {name}: {'met' if met else 'MISSED'}")
    return met
