"""How many real samples are grouped, and how many planted replicates are found.

python benchmarks/found_groups.py TABLE...   Each is a CSV of logged samples by genes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from harness import verdict
from omicsbench.core.similarity import Similarity
from omicsbench.io.keys import Layout
from omicsbench.io.unlabelled import read_measurements

REPLICATES = 20


def rates(values, rng):
    """The real samples that are near-duplicates, and the share of replicates that are found."""
    grouped = len(np.unique(Similarity(values).near_duplicates()))
    # Half of each gene's SD, which extreme outliers must not set.
    low, high = np.nanquantile(values, [0.16, 0.84], axis=0)
    noise = np.minimum(np.nanstd(values, axis=0), high - low) / 2
    originals = rng.choice(len(values), REPLICATES, replace=False)
    copies = values[originals] + noise * rng.normal(size=(REPLICATES, values.shape[1]))
    pairs = {*map(tuple, Similarity(np.r_[values, copies]).near_duplicates())}
    return grouped, np.mean([(one, len(values) + n) in pairs for n, one in enumerate(originals)])


def main():
    rng, rows = np.random.default_rng(1), {}
    for file in map(Path, sys.argv[1:]):
        values = read_measurements(Layout(data=file, features="columns"))[0].values
        rows[f"{file.parent.name}/{file.name}"] = (len(values), *rates(values, rng))
    table = pd.DataFrame(rows.values(), [*rows], ["samples", "grouped", "replicates found"])
    print(table.to_string())
    share = (table["grouped"] / table["samples"]).median()
    found = table["replicates found"].mean()
    print(f"A median {share:.1%} of real samples are grouped; {found:.1%} of replicates are found.")
    raise SystemExit(
        not verdict("at least 90% found, at most 2% grouped", found >= 0.9 and share <= 0.02)
    )


if __name__ == "__main__":
    main()
