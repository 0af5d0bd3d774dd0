"""Small cohorts and studies for the tests."""

import csv
import gzip
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from omicsbench.cli import app
from omicsbench.core.cohort import Cohort
from omicsbench.core.features import DATA
from omicsbench.core.layer import Layer
from omicsbench.core.task import LabelSource
from omicsbench.core.tasks import Classification
from omicsbench.inputs.cohorts import load_cohort
from omicsbench.runner import study_run
from omicsbench.runner.worker import run_pack
from omicsbench.steps.unlabelled import load_measurements
from omicsbench.study.cohorts import CohortSpec

TESTS = Path(__file__).parent
COMMAND = str(Path(sys.executable).with_name("omicsbench"))


def shared_data(relative):
    path = TESTS.parents[1] / "shared" / "data" / relative
    if not path.exists():
        pytest.skip(f"the real data set {relative} is not beside this checkout")
    return path


def make_tables(patients=48, genes=20, effect=2.0, classes=("case", "control"), seed=0):
    """Measurements and a sample table. Each class shifts three genes of its own by `effect`."""
    rng = np.random.default_rng(seed)
    labels = np.arange(patients) % len(classes)
    values = rng.normal(size=(patients, genes))
    for label in range(len(classes)):
        values[labels == label, 3 * label : 3 * label + 3] += effect
    ids = pd.Index([f"s{number:03}" for number in range(patients)], name="sample")
    data = pd.DataFrame(values.round(4), ids, [f"g{number:04}" for number in range(genes)])
    parts = np.array(["train", "train", "validation", "test"])
    part = parts[np.arange(patients) // len(classes) % 4]
    return data, pd.DataFrame({"status": np.array(classes)[labels], "part": part}, ids)


def write_study(folder, tables=None, cohort=None, **keys):
    """A study that runs in a few seconds; `keys` replace its own."""
    data, samples = tables or make_tables()
    folder.mkdir(parents=True, exist_ok=True)
    data.to_csv(folder / "data.csv")
    samples.to_csv(folder / "samples.csv")
    files = {"name": "toy", "data": "data.csv", "samples": "samples.csv", "label": "status"}
    study = {
        "cohorts": [files | (cohort or {})],
        "splits": {"folds": 3, "repeats": 1},
        "nodes": {"count": 12},
        "graphs": [{"kind": "wgcna", "density": 0.2}],
        "models": {
            "gcn": {"hidden": 4, "readout": "flatten"},
            "mlp": {},
            "elastic_net": {"C": [0.1, 1], "l1_ratio": 0.5},
        },
        "training": {"max_epochs": 4, "lr": 0.01},
        **keys,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


def read_files(*files, **keys):
    return load_files(*files, **keys)[0]


def load_files(data, samples=(), label="status", **keys):
    """The cohort with these keys of a study file, and its scaling."""
    keys = {"name": "toy", "data": data, "samples": samples, "label": label, **keys}
    cohort, scalings = load_cohort(CohortSpec.model_validate(keys))
    return cohort, next(iter(scalings.values()))


def read_measurements(data, features, **keys):
    """As the commands of the store read a file, but by default untransformed."""
    return load_measurements({"data": data, "features": features, "transform": "none", **keys})


def built_in(name):
    return load_cohort(CohortSpec(name=name))[0]


def cohort_from(samples, genes, values, labels, **facts):
    task, encoded = Classification.encode(labels, LabelSource("status"))
    return Cohort(samples, {DATA: Layer(tuple(genes), values)}, task, encoded, **facts).sorted()


@contextmanager
def run_here():
    """Packs run in this process, which spares Ray's start. Yields the list of trials that ran."""
    trials = []

    def run_job(job, *, log, on_events, started):
        for pack in job.packs:
            run_pack(pack, job.workspace, "cpu", lambda events, scores: on_events(events))
            trials.extend(pack)

    with mock.patch.multiple(study_run, run_job=run_job, start_ray=nullcontext):
        yield trials


def omicsbench_command(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def program(folder, name, script):
    """A stand-in for a command."""
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def torch_and_ray_after(*store_commands):
    """The output of these commands on the store `s`, and then which of the two they loaded."""
    code = (
        "import sys; from omicsbench.cli import app\n"
        "for line in sys.argv[1:]:\n"
        "    app(['store', *line.split(), '--store', 's'], standalone_mode=False)\n"
        "print({'torch', 'ray'} & set(sys.modules))"
    )
    return run_python(code, *store_commands)


def write_string_files(folder, names, links, aliases=(), species=9606):
    """Files in STRING's layout. `names` maps proteins to preferred names."""
    both_ways = [link for a, b, score in links for link in ((a, b, score), (b, a, score))]
    contents = {
        "info": ["#string_protein_id\tpreferred_name\tprotein_size\tannotation"]
        + [f"{species}.{protein}\t{name}\t100\t\"5' end" for protein, name in names.items()],
        "links": ["protein1 protein2 combined_score"]
        + [f"{species}.{a} {species}.{b} {score}" for a, b, score in both_ways],
        "aliases": ["#string_protein_id\talias\tsource"]
        + [f"{species}.{protein}\t{protein}\tEnsembl" for protein in names]
        + [f"{species}.{protein}\t{alias}\t{source}" for protein, alias, source in aliases],
    }
    for content, lines in contents.items():
        packed = gzip.compress(("\n".join(lines) + "\n").encode(), mtime=0)
        (folder / f"{species}.protein.{content}.v12.0.txt.gz").write_bytes(packed)


def edges_of(graph):
    return {frozenset(row[:2]): row[2] for row in graph.to_pandas().itertuples(index=False)}


def series_matrix(genes, samples):
    """The text of a GEO series matrix. Every other sample has its characteristics in reverse."""

    def line(field, cells):
        return "\t".join([field, *(f'"{cell}"' for cell in cells)]) + "\n"

    traits = [
        [f"{key}: {cell}" if cell else "" for key, cell in row.items()][:: (-1) ** number]
        for number, row in enumerate(samples.assign(organ="liver").to_dict("records"))
    ]
    return (
        line("!Series_title", ['A 5" title'])
        + line("!Series_supplementary_file", ["ftp://example.org/counts.csv.gz"])
        + line("\n!Sample_geo_accession", samples.index)
        + "".join(line("!Sample_characteristics_ch1", row) for row in zip(*traits, strict=True))
        + "!series_matrix_table_begin\n"
        + genes.to_csv(sep="\t", index_label="ID_REF", quoting=csv.QUOTE_NONNUMERIC)
        + "!series_matrix_table_end\n"
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def same_predictions(one, other):
    first, second = (
        results.predictions.assign(probabilities=results.predictions["probabilities"].map(tuple))
        for results in (one, other)
    )
    return len(first) > 0 and first.equals(second)
