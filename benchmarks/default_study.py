"""Whole default studies, from the command's start to its report, one after another."""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import omicsbench
from earlier_release import run_earlier
from harness import command, describe_machine, seconds, verdict

TURNS = 3  # of brca_er and of the same in 0.3.0, since a shared machine changes its speed


def timed(name, out, work):
    taken, results = seconds(work), omicsbench.load_results(out)
    splits = results.splits["split"].nunique()
    print(
        f"{name}: {taken:.0f} s for {results.trial_count:,} trials on {splits} splits", flush=True
    )
    return taken, splits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("brca_er", type=Path, help="the folder of that cohort")
    parser.add_argument("tcga_blca", type=Path, help="likewise")
    breast, bladder = vars(parser.parse_args()).values()
    describe_machine()

    def files(folder, *layers):
        data = [word for one in layers for word in ("--data", folder / f"{one}.csv.gz")]
        return [*data, "--samples", folder / "samples.csv"]

    receptor = [*files(breast, "expression"), "--label", "er_status"]
    survival = [*files(bladder, "expression", "cnv", "mutation"), "--time", "os_months"]
    survival += [
        "--event",
        "os_event",
        "--clinical",
        "age",
        "--clinical",
        "sex",
        "--clinical",
        "stage",
    ]
    studies = {
        "demo": ["demo"],
        "brca_er without graphs": [*receptor, "--no-graphs"],
        "tcga_blca, stage": [*files(bladder, "expression"), "--label", "stage_group"],
        "tcga_blca, survival": survival,
    }
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, options in studies.items():
            line = ["run", *options, "-o", out := Path(folder, name)]
            found[name] = timed(name, out, lambda line=line: command(*line))
        run_earlier("0.3.0", folder, "--version")  # unpacks it
        releases = {"today": command, "0.3.0": partial(run_earlier, "0.3.0", folder)}
        turns = {release: [] for release in releases}
        for turn, (release, run) in product(range(TURNS), releases.items()):
            out = Path(folder, f"{release}-{turn}")
            work = partial(run, "run", *receptor, "-o", out)
            turns[release].append(timed(f"brca_er, {release}", out, work))
    today, earlier = (median(taken for taken, _ in timings) for timings in turns.values())
    splits, earlier_splits = (timings[0][1] for timings in turns.values())
    slower = found["tcga_blca, survival"][0] / found["tcga_blca, stage"][0]
    met = [
        verdict("the demo in 90 s", found["demo"][0] < 90),
        verdict(
            f"brca_er takes {today / earlier:.2f} times as long as in 0.3.0",
            today <= earlier and splits >= earlier_splits,
        ),
        verdict(f"survival with layers takes {slower:.1f} times as long", slower <= 5),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
