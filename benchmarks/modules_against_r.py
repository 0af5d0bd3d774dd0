"""Compares modules with those of R's `blockwiseModules` in one block, on real cohorts.

Each argument is a CSV of patients by genes. Both get the power that our scan chose. R then computes
eigengenes and kME for our modules. Exits 1 if a target is missed.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from harness import verdict
from omicsgraph import GraphStore

LEAST_RAND_INDEX, TOLERANCE = 0.9, 1e-4

IN_R = """
suppressMessages(library(WGCNA))
given <- commandArgs(TRUE)
x <- as.matrix(read.csv("genes.csv"))
found <- blockwiseModules(
  x, power = as.integer(given[2]), networkType = given[1], TOMType = given[3],
  maxBlockSize = ncol(x), numericLabels = TRUE, verbose = 0
)
eigengenes <- moduleEigengenes(x, scan("ours.txt"), excludeGrey = TRUE)$eigengenes
save <- function(values, name) write.table(values, name, row.names = FALSE, col.names = FALSE)
save(found$colors, "labels.txt")
save(eigengenes, "eigengenes.txt")
save(cor(x, eigengenes, use = "p"), "kme.txt")
save(cor(eigengenes, scan("trait.txt")), "r.txt")
"""


def compare(genes, network, tom_type):
    trait = pd.DataFrame({"trait": genes.mean(axis=1)})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        modules = GraphStore(folder / "store").add_modules(
            "m", genes, network=network, tom_type=tom_type
        )
        labels, power = modules.arrays["module"], modules.attrs["power"]
        genes.to_csv(folder / "genes.csv", index=False)
        np.savetxt(folder / "ours.txt", labels, "%d")
        np.savetxt(folder / "trait.txt", trait)
        (folder / "modules.R").write_text(IN_R)
        command = ["Rscript", "modules.R", network, str(power), tom_type]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        ours = {"eigengenes": modules.eigengenes(genes), "kme": modules.arrays["kme"]}
        ours["r"] = modules.traits(genes, trait)["estimate"]
        theirs = {key: np.loadtxt(folder / f"{key}.txt").ravel() for key in ("labels", *ours)}
    return {
        "power": power,
        "modules": labels.max(),
        "rand_index": adjusted_rand_score(labels, theirs["labels"]),
        "same_number": (labels == theirs["labels"]).mean(),
        "gap": max(np.nanmax(np.abs(np.ravel(own) - theirs[key])) for key, own in ours.items()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--tom-type", default="unsigned", choices=["unsigned", "signed"])
    arguments, rows = parser.parse_args(), []
    for table in arguments.tables:
        genes = pd.read_csv(table, index_col=0)
        for network in ("signed", "unsigned"):
            rows.append(compare(genes, network, arguments.tom_type))
            print(
                table.parent.name,
                network,
                *(f"{k} {v:.4g}" for k, v in rows[-1].items()),
                flush=True,
            )
    found = pd.DataFrame(rows)
    worst, gap = found["rand_index"].min(), found["gap"].max()
    met = [
        verdict(f"adjusted Rand index, at worst {worst:.3f}", worst >= LEAST_RAND_INDEX),
        verdict(f"eigengenes, kME and trait correlations within {gap:.1g}", gap <= TOLERANCE),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
