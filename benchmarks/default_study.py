"""Whole default studies, from the command's start to its report, one after another."""

import argparse
import tempfile
from pathlib import Path

import omicsbench
from earlier_release import run_earlier
from harness import command, describe_machine, seconds, verdict


def timed(name, out, work):
    taken, results = seconds(work), omicsbench.load_results(out)
    splits = results.splits["split"].nunique()
    print(
        f"{name}: {taken:.0f} s for {len(results.trials):,} trials on {splits} splits", flush=True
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
        "brca_er": receptor,
        "tcga_blca, stage": [*files(bladder, "expression"), "--label", "stage_group"],
        "tcga_blca, survival": survival,
    }
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, options in studies.items():
            line = ["run", *options, "-o", out := Path(folder, name)]
            found[name] = timed(name, out, lambda line=line: command(*line))
        line = ["run", *receptor, "-o", out := Path(folder, "earlier")]
        earlier, splits = timed("brca_er in 0.2.0", out, lambda: run_earlier(folder, *line))
    faster = earlier / found["brca_er"][0]
    slower = found["tcga_blca, survival"][0] / found["tcga_blca, stage"][0]
    met = [
        verdict("the demo in 90 s", found["demo"][0] < 90),
        verdict(
            f"{faster:.1f} times faster than 0.2.0", faster >= 3 and found["brca_er"][1] >= splits
        ),
        verdict(f"survival with layers takes {slower:.1f} times as long", slower <= 5),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
