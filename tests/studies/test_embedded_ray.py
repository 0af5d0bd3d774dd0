"""These start the real Ray, so each takes some twenty seconds."""

import ipaddress
import json
import os
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import omicsbench
from omicsbench.results.records import Records
from omicsbench.runner import study_run
from omicsbench.runner.devices import Hardware
from support import COMMAND, same_predictions, wait_for, write_study

ENDLESS = {"models": {"mlp": {"min_epochs": [1, 10**6], "max_epochs": 10**6, "patience": 1}}}


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


@pytest.fixture
def start(tmp_path):
    started = []

    def start(study, prefix=(), **environment):
        command = [*prefix, COMMAND, "run", study, "-o", tmp_path / "out"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A test run in the background would pass on that it ignores Ctrl-C.
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(psutil.Popen(command, cwd=tmp_path, env=os.environ | environment, **options))
        return started[-1]

    yield start
    for process in alive(started):
        process.kill()
    for process in started:
        process.communicate()


@pytest.mark.skipif(not shutil.which("strace"), reason="watching system calls needs strace")
def test_a_run_touches_only_loopback_and_leaves_nothing(tmp_path, start, trained):
    study, trace = write_study(tmp_path), tmp_path / "trace"
    home, deep = tmp_path / "home", tmp_path / ("deep" * 30)
    home.mkdir()
    deep.mkdir()
    (tmp_path / "ray.py").write_text("raise SystemExit('a file of the user was imported')")
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    # strace ends only when every process that it follows has ended.
    run = start(
        study,
        ["strace", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", trace],
        HOME=str(home),
        TMPDIR=str(deep),
        RAY_ADDRESS="127.0.0.1:9",
        http_proxy="http://127.0.0.1:9",
    )
    stdout, stderr = run.communicate(timeout=240)
    assert (run.returncode, stderr) == (0, "")
    assert not re.search(r"\b(ray|tune|pid)\b", stdout.replace(str(tmp_path), ""), re.IGNORECASE)

    text = trace.read_text()
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', text)
    addresses = {ipaddress.ip_address(address.removeprefix("::ffff:")) for address in found}
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
    assert not re.search(r"htons\((9|53)\)", text), "a proxy, a usage report or a name look-up"
    (scratch,) = set(re.findall(r'sun_path="(/tmp/ob[^/]+)/', text))
    assert not Path(scratch).exists()
    assert not [path for path in home.rglob("*") if "ray" in path.name]

    without_ray = omicsbench.run(study, tmp_path / "here")
    with_ray = omicsbench.load_results(tmp_path / "out")
    assert same_predictions(with_ray, without_ray)


@pytest.mark.parametrize(
    "stop",
    [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)],
    ids=["ctrl-c", "kill-9"],
)
def test_a_stopped_run_leaves_no_process_and_keeps_its_trials(tmp_path, start, trained, stop):
    run = start(write_study(tmp_path, **ENDLESS))
    wait_for(lambda: Records(tmp_path / "out/records").finished_ids())
    family = run.children(recursive=True)
    scratch = Path(run.children()[0].cwd())
    assert any(process.name() == "raylet" for process in alive(family))
    run.send_signal(stop)
    _, stderr = run.communicate(timeout=120)
    wait_for(lambda: not alive(family) and not scratch.exists())
    if stop == signal.SIGINT:
        assert run.returncode == 130
        assert "the same command goes on" in stderr

    short = {"mlp": ENDLESS["models"]["mlp"] | {"min_epochs": 1}}
    results = omicsbench.run(write_study(tmp_path, models=short), tmp_path / "out")
    assert results.complete
    assert len(trained) < len(results.trials)


def test_no_file_of_rays_holds_the_key_to_the_measurements(tmp_path, monkeypatch):
    """A scheduler or a container kills all processes at once, and then none cleans up."""
    usual, others, found = study_run.run_job, psutil.Process().children(), {}

    def run_job(job, *, log, on_events, started):
        def look(events):
            if any("trial_id" in event for event in events):
                (child,) = set(psutil.Process().children()).difference(others)
                for file in filter(Path.is_file, Path(child.cwd()).rglob("*")):
                    with suppress(FileNotFoundError):
                        found[file] = job.workspace.key in file.read_bytes()
                raise KeyboardInterrupt

        usual(job, log=log, on_events=look, started=started)

    monkeypatch.setattr(study_run, "run_job", run_job)
    with pytest.raises(KeyboardInterrupt):
        omicsbench.run(write_study(tmp_path, **ENDLESS), tmp_path / "out")
    assert len(found) > 2
    assert [file for file, has_key in found.items() if has_key] == []


def run_with_hook(tmp_path, monkeypatch, hook, **keys):
    """Runs a study whose workers first run the lines of `hook`."""
    (tmp_path / "hook").mkdir()
    (tmp_path / "hook/sitecustomize.py").write_text(
        "import sys\n"
        "if sys.orig_argv[1].endswith('default_worker.py'):\n"
        "    from omicsbench.models.linear.elastic_net import ElasticNet\n"
        "    from omicsbench.models.model import Model\n"
        "    ElasticNet.fit_one = lambda m, d, one, fit=ElasticNet.fit: next(fit(m, d, [one]))\n"
        "    def fit(model, data, configurations):\n"
        "        return (fit_one(model, data, settings) for settings in configurations)\n"
        "    Model.fit = ElasticNet.fit = fit\n" + "".join(f"    {line}\n" for line in hook)
    )
    paths = filter(None, [str(tmp_path / "hook"), os.environ.get("PYTHONPATH")])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    return omicsbench.run(write_study(tmp_path, **keys), tmp_path / "out")


def test_a_trial_that_kills_its_worker_fails_alone(tmp_path, monkeypatch):
    hook = [
        "import os",
        "def fit_one(model, data, settings):",
        "    if settings['C'] == 0.5: os.kill(os.getpid(), 9)",
        "    return model.fit_one(data, settings)",
    ]
    models = {"elastic_net": {"C": [0.1, 0.5, 1], "l1_ratio": 0}}
    results = run_with_hook(tmp_path, monkeypatch, hook, models=models, splits={"column": "part"})
    assert results.trials["status"].tolist() == ["ok", "failed", "ok"]
    assert "worker process died" in results.failed["error"].item()


def test_trials_run_in_the_workers_that_ray_started_meanwhile(tmp_path, monkeypatch):
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(cpus=1))
    hook = [
        "import os, pathlib",
        f"pathlib.Path({str(tmp_path)!r}, f'worker-{{os.getpid()}}').touch()",
        "def fit_one(model, data, settings): return model.fit_one(data, settings)",
    ]
    results = run_with_hook(tmp_path, monkeypatch, hook, models=["ridge"])
    assert results.complete
    assert len([*tmp_path.glob("worker-*")]) == 1


@pytest.mark.slow
def test_neural_trials_share_a_declared_gpu_and_get_more_when_it_fills(tmp_path, monkeypatch):
    hardware = Hardware(cpus=8, gpus=1, gpu_bytes=16 * 2**30)
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: hardware)
    hook = [
        "import dataclasses, json, ray, torch",
        "def fit_one(model, data, settings):",
        "    held = ray.util.get_current_placement_group().bundle_specs[0].get('GPU', 0)",
        "    needed = settings.get('dropout', 0) * 10",
        f"    print(json.dumps([needed, held]), file=open({str(tmp_path / 'shares')!r}, 'a'), "
        "flush=True)",
        "    if held < needed: raise torch.OutOfMemoryError('CUDA out of memory')",
        "    return model.fit_one(dataclasses.replace(data, device='cpu'), settings)",
    ]
    models = {"mlp": {"dropout": [0.01, 0.04, 0.2]}, "elastic_net": {"C": 1, "l1_ratio": 0}}
    results = run_with_hook(tmp_path, monkeypatch, hook, models=models, splits={"column": "part"})
    tried = sorted(map(json.loads, (tmp_path / "shares").read_text().splitlines()))
    growing = [1 / 8, 1 / 4, 1 / 2, 1]
    assert tried == [
        [0, 0],
        [0.1, 1 / 8],
        *([0.4, s] for s in growing[:3]),
        *([2, s] for s in growing),
    ]
    assert results.trials["device"].tolist() == ["cuda", "cuda", "cuda", "cpu"]
    assert results.trials["status"].tolist() == ["ok", "ok", "failed", "ok"]
    assert "out of memory" in results.failed["error"].item()


@pytest.mark.slow
def test_trackers_get_validation_scores_and_nothing_of_the_test_patients(tmp_path):
    from tensorboardX.proto.event_pb2 import Event

    study = write_study(tmp_path, models=["mlp"], tracking={"tensorboard": "board"})
    results = omicsbench.run(study, tmp_path / "out")
    for trial, curve in results.curves.groupby("trial_id"):
        content, logged = (
            next((tmp_path / "board" / trial).iterdir()).read_bytes(),
            defaultdict(list),
        )
        while content:
            size = int.from_bytes(content[:8], "little")
            for value in Event.FromString(content[12 : 12 + size]).summary.value:
                logged[value.tag].append(value.simple_value)
            content = content[16 + size :]
        assert logged["ray/tune/validation_f1_macro"][:4] == pytest.approx(
            curve["validation_f1_macro"]
        )
        assert not [tag for tag in logged if "test" in tag]
