"""Times `store modules` beside R's WGCNA and PyWGCNA, from a table's file to its modules.

Each is a whole process on all cores: it reads the file, scans the same powers, and finds modules in
one block of a signed hybrid network. R needs WGCNA, data.table and a tuned BLAS. PyWGCNA needs an
older pandas, so it runs in the Python that is given. Exits 1 if a target is missed.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import command, describe_machine, expression, seconds, verdict
from omicsgraph.wgcna.soft_threshold import POWERS

TARGET, ROUNDS, GENOME, MOST_GB = 5, 3, 20_000, 4

IN_R = """
suppressMessages(library(WGCNA))
enableWGCNAThreads(parallel::detectCores())
x <- data.table::fread(cmd = paste("gzip -dcf", shQuote(commandArgs(TRUE)[1])), drop = 1)
x <- as.matrix(x)
scan <- pickSoftThreshold(x, networkType = "signed hybrid", blockSize = ncol(x))
fits <- scan$fitIndices
power <- if (is.na(scan$powerEstimate)) fits$Power[which.max(fits$SFT.R.sq)] else scan$powerEstimate
found <- blockwiseModules(
  x, power = power, networkType = "signed hybrid", TOMType = "unsigned", maxBlockSize = ncol(x),
  nThreads = parallel::detectCores(), verbose = 0
)
"""
IN_PYWGCNA = f"""
import sys, PyWGCNA
PyWGCNA.WGCNA(
    geneExpPath=sys.argv[1], powers={[*POWERS]}, RsquaredCut=0.85, MeanCut=10**6,
    TOMType="unsigned", minModuleSize=20, MEDissThres=0.15,
).findModules()
"""


def ours(table):
    with tempfile.TemporaryDirectory() as store:
        options = ["--features", "columns", "--store", store, "--name", "m"]
        return command("store", "modules", table, *options)


def timed(*arguments):
    return seconds(lambda: subprocess.run(arguments, check=True, capture_output=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="one that has PyWGCNA")
    parser.add_argument("table", nargs="?", help="a CSV of patients by genes; by default made up")
    arguments = parser.parse_args()
    describe_machine()
    print("R's BLAS:", subprocess.getoutput("Rscript -e 'cat(sessionInfo()$BLAS)'"))
    with tempfile.TemporaryDirectory() as folder:
        if not (table := arguments.table):
            expression(158, 8659).to_csv(table := Path(folder, "cohort.csv"))
        (script := Path(folder, "modules.R")).write_text(IN_R)
        rounds = [(ours(table)[0], timed("Rscript", script, table)) for _ in range(ROUNDS)]
        own, in_r = map(statistics.median, zip(*rounds, strict=True))
        print(f"omicsbench {own:.1f} s, R {in_r:.1f} s", flush=True)
        in_python = timed(arguments.python, "-c", IN_PYWGCNA, table)
        print(f"PyWGCNA {in_python:.1f} s")
        expression(500, GENOME).to_csv(genome := Path(folder, "genome.csv"))
        time, peak = ours(genome)
    print(f"500 patients x {GENOME:,} genes: {time:.0f} s, {peak:.2f} GB")
    ratio = min(in_r, in_python) / own
    met = [
        verdict(f"{ratio:.1f} times faster than the faster peer, of {TARGET}", ratio >= TARGET),
        verdict(f"under {MOST_GB} GB", peak < MOST_GB),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
