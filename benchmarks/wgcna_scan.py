"""Times the power scan plus adjacency beside PyWGCNA. Exits 1 if the target is missed.

Both go from a DataFrame to a signed hybrid adjacency over the same 15 powers. Ours also writes the
correlations to the store, and cuts and stores a weighted graph. PyWGCNA needs an older pandas, so
it runs in the Python given as the argument.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from harness import describe_machine, expression, seconds, verdict
from omicsgraph import GraphStore
from omicsgraph.wgcna.soft_threshold import POWERS

PATIENTS, GENES, TARGET, ROUNDS = 450, 5000, 5, 7

PEER = f"""
import contextlib, io, sys, time
import numpy, pandas
from PyWGCNA import WGCNA

table = pandas.DataFrame(numpy.load(sys.argv[1]))
for _ in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()):
        started = time.perf_counter()
        power, _ = WGCNA.pickSoftThreshold(
            table, RsquaredCut=0.85, MeanCut={GENES}, powerVector={list(POWERS)},
            networkType="signed hybrid",
        )
        WGCNA.adjacency(table, adjacencyType="signed hybrid", power=power)
    print(time.perf_counter() - started, power, flush=True)
"""


def main(peer_python):
    describe_machine()
    table, theirs, ours = expression(PATIENTS, GENES), [], []
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "x.npy"), table.to_numpy())
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([peer_python, "-c", PEER, file], **pipes) as peer:
            for turn in range(1 + ROUNDS):  # the first warms up
                print(file=peer.stdin, flush=True)
                time, their_power = peer.stdout.readline().split()
                theirs.append(float(time))
                store = GraphStore(Path(folder, f"s{turn}"))
                ours.append(seconds(lambda s=store: s.add_graph("g", table, weighted=True)))
        our_power = store.info("g")["power"]

    peer_time, our_time = statistics.median(theirs[1:]), statistics.median(ours[1:])
    print(f"{PATIENTS} patients x {GENES:,} genes")
    print(f"PyWGCNA    {peer_time:6.2f} s, power {their_power}")
    print(f"omicsgraph {our_time:6.2f} s, power {our_power}, {peer_time / our_time:.1f}x")
    raise SystemExit(not verdict(f"{TARGET}x", peer_time / our_time >= TARGET))


if __name__ == "__main__":
    main(sys.argv[1])
