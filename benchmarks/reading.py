"""Reads a cohort from a CSV file, at 500 x 20,000 and at ten times that, beside pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from harness import describe_machine, expression, verdict

# In a process of its own, after the imports.
MEASURE = """
import sys, time, pandas
from pathlib import Path
from omicsbench.study.cohorts import CohortSpec, load_cohort
def peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1e6
before, started = peak(), time.perf_counter()
{}
print(time.perf_counter() - started, peak() - before)
"""
READERS = {
    "ours": "load_cohort(CohortSpec(name='large', data=sys.argv[1], label='label'))",
    "pandas": "pandas.read_csv(sys.argv[1], index_col=0)",
}


def main():
    describe_machine()
    ours = []
    with tempfile.TemporaryDirectory() as folder:
        file, table = Path(folder, "data.csv"), expression(500, 20_000)
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.01)
        header, *rows = table.assign(label=["case", "control"] * 250).to_csv().splitlines(True)
        for copies in (1, 10):
            file.write_text(header + "".join(f"c{n}{row}" for n in range(copies) for row in rows))
            for name, call in READERS.items():
                said = subprocess.check_output([sys.executable, "-c", MEASURE.format(call), file])
                seconds, gigabytes = map(float, said.split())
                print(f"{500 * copies:5,} x 20,000 {name:7} {seconds:5.1f} s {gigabytes:5.2f} GB")
                ours += [(seconds, gigabytes)] * (name == "ours")
    growth = np.divide(ours[1], ours[0])
    raise SystemExit(not verdict("time and memory grow at most 15-fold", (growth <= 15).all()))


if __name__ == "__main__":
    main()
