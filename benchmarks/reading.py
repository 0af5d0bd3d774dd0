"""Reads and checks a CSV file of 500 x 20,000, either way round, and one of ten times that."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import describe_machine, expression, verdict

# In a process of its own, after the imports.
MEASURE = """
import sys, time, pandas
from pathlib import Path
from omicsbench.study.cohorts import CohortSpec
from omicsbench.inputs.cohorts import load_cohort
def peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e6
data, *samples = sys.argv[1:]
before, started = peak(), time.perf_counter()
{}
print(time.perf_counter() - started, peak() - before)
"""
READERS = {
    "ours": "load_cohort(CohortSpec(name='large', data=data, samples=samples, label='label'))",
    "pandas": "pandas.read_csv(data, index_col=0)",
}


def measure(files, shape, repeats):
    """Each reader's median seconds and gigabytes. They take turns."""
    runs = {name: [] for name in READERS}
    for _ in range(repeats):
        for name, call in READERS.items():
            said = subprocess.check_output([sys.executable, "-c", MEASURE.format(call), *files])
            runs[name].append([*map(float, said.split())])
    medians = {name: np.median(own, axis=0) for name, own in runs.items()}
    for name, (seconds, gigabytes) in medians.items():
        print(f"{shape:>15} {name:7} {seconds:5.1f} s {gigabytes:5.2f} GB")
    return medians


def main():
    describe_machine()
    with tempfile.TemporaryDirectory() as folder:
        file, table = Path(folder, "data.csv"), expression(500, 20_000)
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.01)
        labels = ["case", "control"] * 250
        table.assign(label=labels).to_csv(file)
        small = measure([file], "500 x 20,000", 5)
        header, *rows = file.read_text().splitlines(True)
        file.write_text(header + "".join(f"c{n}{row}" for n in range(10) for row in rows))
        large = measure([file], "5,000 x 20,000", 1)
        samples = Path(folder, "samples.csv")
        pd.DataFrame({"label": labels}, table.index).to_csv(samples)
        table.T.to_csv(file)
        turned = measure([file, samples], "20,000 x 500", 5)
    print(f"with genes in rows, {turned['ours'][0] / turned['pandas'][0]:.2f} times pandas' time")
    ratio = small["ours"][0] / small["pandas"][0]
    met = [
        verdict(f"{ratio:.2f} times pandas' time, and at most 1.5", ratio <= 1.5),
        verdict(
            "time and memory grow at most 15-fold", (large["ours"] <= 15 * small["ours"]).all()
        ),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
