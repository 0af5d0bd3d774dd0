"""`omicsbench report` on 100,000 trials: time, memory and the size of the page.

The study is planned for real. Its trials' predictions and learning curves are random numbers.
"""

import tempfile
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness import command, describe_machine, expression, verdict
from omicsbench.results.records import EPOCH, PREDICTION, RECORD
from omicsbench.runner import study_run

PATIENTS, CLASSES, EPOCHS = 600, 4, 100
GRID = {"hidden": [16, 64], "layers": [2, 4]}


def study():
    data = expression(PATIENTS, 200).assign(label=np.arange(PATIENTS) % CLASSES)
    return {
        "cohorts": [
            {
                "name": f"cohort {n}",
                "data": data.sample(frac=0.99, random_state=n),
                "label": "label",
            }
            for n in (1, 2)
        ],
        "splits": {"repeats": 2},
        "nodes": {"select": ["variance", "anova"], "count": [50, 100]},
        "graphs": ["wgcna", "knn"],
        "training": {"lr": [1e-4, 1e-3]},
        "models": dict.fromkeys(("gcn", "gin", "sage", "cheb", "gatv2"), GRID)
        | {"mlp": {"hidden": [8, 16, 32], "batch_norm": [True, False]}, "elastic_net": {}},
        "seeds": [0, 1, 2],
        "positive_controls": False,
    }


def nested(fields, kind, trials):
    rows = pa.StructArray.from_arrays(fields, fields=list(kind))
    return pa.ListArray.from_arrays(np.arange(0, len(rows) + 1, len(rows) // trials), rows)


def invent_records(job, **_):
    rng, by_data = np.random.default_rng(0), {}
    for trial in (trial for pack in job.packs for trial in pack):
        by_data.setdefault(trial.data, []).append(trial.id)
    for key, ids in by_data.items():
        data, held_out = job.workspace.load_data(key), ("validation", "test")
        samples = [sample for part in held_out for sample in data.samples[part]] * len(ids)
        parts = [part for part in held_out for _ in data.samples[part]] * len(ids)
        labels = np.tile(np.concatenate([data.parts[part].labels for part in held_out]), len(ids))
        odds = rng.random((len(labels), CLASSES)) + 0.4 * np.eye(CLASSES)[labels]
        flat = (odds / odds.sum(axis=1, keepdims=True)).ravel()
        probabilities = pa.ListArray.from_arrays(np.arange(0, len(flat) + 1, CLASSES), flat)
        no_outcomes = pa.nulls(len(labels), pa.float64())
        same = {
            "status": "ok",
            "flags": [],
            "best_epoch": 50,
            "seconds": 1,
            "finished_at": datetime.now(UTC),
        }
        table = pa.Table.from_pylist([{"trial_id": one, **same} for one in ids], RECORD).to_pydict()
        table["predictions"] = nested(
            [samples, parts, labels.astype("i"), probabilities, no_outcomes], PREDICTION, len(ids)
        )
        table["curve"] = nested(
            list(rng.random((len(EPOCH), EPOCHS * len(ids)), np.float32)), EPOCH, len(ids)
        )
        pq.write_table(
            pa.table(table, RECORD), job.workspace.records / f"{key}.parquet", row_group_size=200
        )


def main():
    describe_machine()
    with tempfile.TemporaryDirectory() as name:
        out = Path(name, "out")
        no_report = dict.fromkeys(("write_report", "replace"), mock.DEFAULT)
        no_ray = {"run_job": invent_records, "start_ray": nullcontext}
        with mock.patch.multiple(study_run, **no_ray, **no_report):
            study_run.run(study(), out, device="cpu")
        seconds, gigabytes = command("report", out)
        trials, predictions = (
            pq.read_metadata(out / f"{t}.parquet").num_rows for t in ("trials", "predictions")
        )
        megabytes = (out / "report.html").stat().st_size / 1e6
    print(
        f"{trials:,} trials, {predictions:,} predictions: {seconds:.0f} s, {gigabytes:.2f} GB, a "
        f"page of {megabytes:.1f} MB"
    )
    met = [
        verdict("100,000 trials in under 2 minutes", trials >= 100_000 and seconds < 120),
        verdict("under 2 GB", gigabytes < 2),
        verdict("a page under 15 MB", megabytes < 15),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
