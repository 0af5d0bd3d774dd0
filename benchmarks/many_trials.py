"""10,000 trials that do nothing, beside plain Tune: overhead, the driver's memory, and files."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import yaml

import omicsbench
from harness import COMMAND, describe_machine, expression, verdict
from omicsbench.results.status import read_status
from omicsbench.runner.ray.supervisor import private_environment

TRIALS, PEER_TRIALS = 10_000, 300
PLAIN_TUNE = f"""
import time
from pathlib import Path
from dask.system import CPU_COUNT
from ray import tune
from omicsbench.runner.ray.child import start_private_ray

start_private_ray(Path.cwd(), cpus=CPU_COUNT, gpus=0)
started = time.perf_counter()
tune.Tuner(
    lambda config: None,
    tune_config=tune.TuneConfig(num_samples={PEER_TRIALS}, reuse_actors=True),
    run_config=tune.RunConfig(storage_path=str(Path.cwd() / "tune"), verbose=0),
).fit()
print((time.perf_counter() - started) / {PEER_TRIALS})
"""


def write_study(folder):
    expression(60, 20).assign(label=["a", "b"] * 30).to_csv(folder / "data.csv")
    model = {"class": "sklearn.dummy:DummyClassifier", "random_state": [*range(TRIALS // 10)]}
    cohort = {"name": "toy", "data": "data.csv", "label": "label"}
    study = {"cohorts": [cohort], "splits": {"repeats": 2}, "models": {"nothing": model}}
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    return folder / "study.yaml"


def watched_run(study, out):
    """Seconds, and the memory of the driver with its Tune process against the trials done."""
    started, samples = time.perf_counter(), []
    with psutil.Popen([COMMAND, "run", study, "-o", out], stdout=subprocess.DEVNULL) as driver:
        while driver.poll() is None:
            time.sleep(1)
            with suppress(omicsbench.InputError, psutil.Error):
                if (out / "status.json").exists() and (now := read_status(out)).state == "training":
                    sizes = [one.memory_info().rss for one in (driver, *driver.children())]
                    samples.append((now.done, sum(sizes) / 1e9))
    return time.perf_counter() - started, np.array(samples)


def main():
    describe_machine()
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        peer = subprocess.run(
            [sys.executable, "-c", PLAIN_TUNE],
            cwd=folder,
            env=private_environment(),
            capture_output=True,
            check=True,
        )
        theirs = 1000 * float(peer.stdout.split()[-1])
        seconds, samples = watched_run(write_study(folder), folder / "out")
        assert len(omicsbench.load_results(folder / "out").trials) == TRIALS
        files = [
            p for p in (folder / "out").rglob("*") if p.is_file() and "store.zarr" not in p.parts
        ]
    ours = 1000 * seconds / TRIALS
    print(
        f"ours {ours:.1f} ms a trial, from start to report; plain Tune {theirs:.0f} ms, "
        f"{theirs / ours:.1f} times that"
    )
    fifths = [samples[samples[:, 0] * 5 // (TRIALS + 1) == n, 1].max() for n in range(5)]
    print("driver's peak GB in each fifth of the trials:", *(f"{one:.2f}" for one in fifths))
    print(f"{len(files)} files beside the store")
    met = [
        verdict("under 100 ms a trial", ours < 100),
        verdict(
            "memory within a tenth from the second fifth on", max(fifths[1:]) < 1.1 * fifths[1]
        ),
        verdict("under 100 files", len(files) < 100),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
