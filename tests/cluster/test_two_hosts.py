"""A real `ray up`. The tests share one cluster, and the last ones take it apart."""

from pathlib import Path

import boto3
import pandas as pd
import pytest
import yaml
from lab import BRIDGE, ENVIRONMENT, SHARED, Lab
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

import omicsbench
from omicsbench.results.status import read_status
from outcomes import layered_study, layered_tables
from support import make_tables, same_predictions, wait_for, write_study

pytestmark = pytest.mark.cluster

STUDY = {
    "splits": {"folds": 4, "repeats": 2},
    "graphs": ["wgcna", {"kind": "knn", "measure": "dcor", "k": 2}],
    "training": {"min_epochs": 40, "max_epochs": 40},
}


@pytest.fixture(scope="module")
def lab():
    lab = Lab()
    status, output = lab.ray("up", "-y")
    assert status == 0, output
    wait_for(lambda: lab.live_nodes() == 2, seconds=300)
    yield lab
    for host in lab.hosts:
        lab.switch_off(host)


@pytest.fixture(scope="module")
def local(lab, tmp_path_factory):
    """The study's results on one machine. Its files go to the head as a user's would."""
    folder = tmp_path_factory.mktemp("local")
    study = write_study(folder / "study", make_tables(patients=80, effect=1), **STUDY)
    assert lab.ray("rsync-up", f"{study.parent}/", "~/study/")[0] == 0
    return omicsbench.run(study, folder / "out")


def run_on_head(out, *options):
    return " ".join(["omicsbench run ~/study/study.yaml --address auto -o", str(out), *options])


def hosts_with(work):
    return {path.stem for path in (SHARED / "tiles").glob(f"*.{work}")}


def test_trials_and_tiles_run_on_both_hosts_and_equal_a_local_run(lab, local):
    status, output = lab.ray("exec", run_on_head(SHARED / "both"))
    assert status == 0, output
    results = omicsbench.load_results(SHARED / "both")
    assert set(results.trials["host"]) == {"head", "worker"}
    assert hosts_with("tile") == hosts_with("split") == {"head", "worker"}
    assert same_predictions(results, local)
    pd.testing.assert_frame_equal(results.verdicts, omicsbench.load_results(local.path).verdicts)


def test_a_survival_study_with_layers_is_prepared_on_both_hosts_and_equals_a_local_run(lab):
    (folder := SHARED / "survival").mkdir()
    layers, samples = layered_tables(age=0.5)
    for name, table in (layers | {"samples": samples}).items():
        table.to_csv(folder / f"{name}.csv")
    files = {name: f"{name}.csv" for name in layers}, "samples.csv"
    keys = {"splits": {"folds": 4, "repeats": 2}, "models": ["resgcn", "ridge", "forest"]}
    study = layered_study("survival", files, {"clinical": ["age", "stage"]}, **keys)
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    for note in (SHARED / "tiles").iterdir():
        note.unlink()
    done = lab.on("head", f"omicsbench run {folder}/study.yaml --address auto -o {folder}/out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert hosts_with("split") == {"head", "worker"}
    results = omicsbench.load_results(folder / "out")
    assert set(results.trials["host"]) == {"head", "worker"}
    local = omicsbench.run(folder / "study.yaml", folder / "local")
    assert results.predictions["prediction"].equals(local.predictions["prediction"])
    assert results.answers["question"].tolist() == [
        "signal",
        "clinical",
        "layer:rna",
        "layer:cnv",
        "graph",
    ]


def test_a_worker_that_cannot_see_the_folder_is_named_before_any_work(lab, local):
    done = lab.on("head", run_on_head("/tmp/results"))
    assert done.returncode == 2
    assert "the worker worker (192.0.2.2) cannot read and write /tmp/results" in done.stderr
    assert "192.0.2.1" not in done.stderr
    assert "trials" not in done.stdout


def test_a_worker_with_other_code_is_named(lab, local):
    changed, package = SHARED / "changed.py", Path(omicsbench.__file__).parent / "core/metrics.py"
    changed.write_text(package.read_text() + "# changed\n")
    assert lab.on("worker", f"mount --bind {changed} {package}").returncode == 0
    done = lab.on("head", run_on_head(SHARED / "other"))
    lab.on("worker", f"umount {package}")
    assert done.returncode == 2
    assert (
        "the worker worker (192.0.2.2) runs other code than the driver (omicsbench" in done.stderr
    )


def test_cuda_is_refused_at_once_where_no_gpu_can_come(lab, local):
    done = lab.on("head", run_on_head(SHARED / "cuda", "--device cuda"))
    assert (done.returncode, (SHARED / "cuda").exists()) == (2, False)
    assert "has no GPU and can add none" in done.stderr


def test_an_object_store_serves_both_hosts_with_a_users_model(lab, monkeypatch):
    for name in (name for name in ENVIRONMENT if name.startswith("AWS")):
        monkeypatch.setenv(name, ENVIRONMENT[name])
    S3FileSystem.clear_instance_cache()  # which remembers another test's endpoint
    (server := ThreadedMotoServer(BRIDGE, 5555, verbose=False)).start()
    try:
        boto3.client("s3", "us-east-1").create_bucket(Bucket="lab")
        models = {"gcn": {"hidden": 4}, "mine": {"class": "mine.py:Mine", "k": [1, 3]}}
        study = write_study(SHARED / "on-s3", models=models, training={"max_epochs": 50})
        (study.parent / "mine.py").write_text(
            "from sklearn.neighbors import KNeighborsClassifier as Base\n"
            "class Mine(Base):\n    def __init__(self, k):\n"
            "        super().__init__(k)\n        self.k = k\n"
        )
        done = lab.on("head", f"omicsbench run {study} --address auto -o s3://lab/results")
        assert done.returncode == 0, done.stdout + done.stderr
        assert set(omicsbench.load_results("s3://lab/results").trials["host"]) == {"head", "worker"}
        assert not boto3.client("s3").list_objects_v2(Bucket="lab", Prefix="results/.omics")[
            "KeyCount"
        ]
    finally:
        server.stop()


def test_the_study_ends_whole_when_the_worker_dies(lab, local):
    out = SHARED / "loss"
    assert lab.ray("exec", "--tmux", f"{run_on_head(out)}; echo $? > {SHARED}/status")[0] == 0
    wait_for(lambda: (out / "status.json").exists() and read_status(out).done > 10, seconds=400)
    wait_for(lambda: read_status(out).running == 2)
    during = lab.on("worker", f"omicsbench status {out}").stdout
    lab.switch_off("worker")
    assert "Training, driven from head." in during
    assert "left." in during
    assert read_status(out).done < len(local.trials)

    assert (
        wait_for(lambda: (SHARED / "status").exists() and (SHARED / "status").read_text(), 900)
        == "0\n"
    )
    results = omicsbench.load_results(out)
    assert set(results.trials["host"]) == {"head", "worker"}
    assert same_predictions(results, local)
    assert lab.ray("rsync-down", out / "report.html", SHARED / "fetched.html")[0] == 0
    assert (SHARED / "fetched.html").read_bytes() == (out / "report.html").read_bytes()


def test_with_no_worker_left_a_run_stops_and_says_why(lab, local):
    """The head's one core is held by another job, and the worker is off."""
    hold = (
        "import ray, time; ray.init('auto'); ray.get(ray.remote(lambda: time.sleep(600)).remote())"
    )
    study = write_study(SHARED / "starved", models=["ridge"], splits={"column": "part"})
    lab.on("head", f'python -c "{hold}" >/dev/null 2>&1 & echo $! > {SHARED}/holder')
    free = "import ray; ray.init('auto'); print(ray.available_resources().get('CPU', 0))"
    wait_for(lambda: lab.on("head", f'python -c "{free}"').stdout.startswith("0"))
    done = lab.on("head", f"omicsbench run {study} --address auto -o {study.parent}/out --wait 0.2")
    lab.on("head", f"kill $(cat {SHARED}/holder)")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert "no worker came in 12 s" in done.stderr
    assert "the same command goes on" in done.stderr
