"""GPUs, platforms and clusters that let a run down, each played by a stand-in."""

import errno
import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

import omicsbench
from omicsbench import InputError
from omicsbench.core.errors import RayError
from omicsbench.models.gnn import attention
from omicsbench.models.gnn.shared_graph import shared_graph
from omicsbench.runner import devices, study_run
from omicsbench.runner.devices import Hardware, choose_hardware
from omicsbench.runner.ray.supervisor import private_environment
from omicsgraph import Graph, GraphStore
from omicsgraph.storage import layout
from support import TESTS, make_tables, omicsbench_command, program, write_study


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """Has nvidia-smi list a card in each of the given modes."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda *modes: program(tmp_path, "nvidia-smi", "\n".join(f"echo {m}" for m in modes))


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda gpu: SimpleNamespace(total_memory=9 - gpu)
    )
    monkeypatch.setattr(devices, "_SMALL_KERNEL", "pass")


@pytest.mark.parametrize(("mode", "shared"), [("Default", True), ("Exclusive_Process", False)])
def test_auto_takes_the_gpus_that_work_and_shares_those_that_allow_it(
    driver, two_cards, mode, shared
):
    driver("Default", mode)
    expected = Hardware(gpus=2, precision="mixed", gpu_bytes=8, gpus_are_shared=shared)
    assert (choose_hardware("auto"), choose_hardware("cpu")) == (expected, Hardware())


def test_a_card_on_which_kernels_fail_is_not_trusted(driver, two_cards, monkeypatch):
    driver("Default")
    fault = "CUDA error: no kernel image is available for execution on the device"
    monkeypatch.setattr(devices, "_SMALL_KERNEL", f"raise RuntimeError('{fault}\\nadvice')")
    hardware = choose_hardware("auto")
    assert hardware.gpus == 0
    assert fault in hardware.why_no_gpu
    with pytest.raises(InputError, match=fault):
        choose_hardware("cuda")


@pytest.mark.parametrize(("build", "cause"), [(None, "built without CUDA"), ("13.0", "too old")])
def test_a_gpu_that_torch_cannot_use_is_never_passed_over_in_silence(
    driver, tmp_path, monkeypatch, trained, build, cause
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    driver()
    assert choose_hardware("auto") == Hardware()
    driver("Default")
    study = write_study(tmp_path, models=["mlp"])
    assert cause in omicsbench_command("run", study, "-o", tmp_path / "out").stdout
    with pytest.warns(UserWarning, match=f"runs on CPUs, since .*{cause}"):
        omicsbench.run(study, tmp_path / "out")


def test_a_broken_driver_is_named_and_one_without_a_card_is_not(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    after_an_update = "Failed to initialize NVML: Driver/library version mismatch"
    program(tmp_path, "nvidia-smi", f"echo {after_an_update}; echo NVML version: 580.95; exit 18")
    assert choose_hardware("auto").why_no_gpu.endswith(f"nvidia-smi fails ({after_an_update})")
    program(tmp_path, "nvidia-smi", "echo No devices were found; exit 6")
    assert choose_hardware("auto") == Hardware()


def test_a_passing_lack_of_memory_does_not_disable_the_fused_kernel(monkeypatch):
    outcomes = [torch.OutOfMemoryError("CUDA out of memory"), None]

    def check(*_):
        if fault := outcomes.pop(0):
            raise fault

    monkeypatch.setattr(attention, "check_kernels", check)
    monkeypatch.setattr(attention, "import_module", lambda name: "the kernels")
    where = torch.device("cuda:7"), torch.float32, 3
    with pytest.raises(torch.OutOfMemoryError):
        attention.kernels_for(*where)
    assert attention.kernels_for(*where) == "the kernels"
    attention.kernels_for.cache_clear()


def test_no_graph_stays_on_a_card_after_its_trial():
    graph = Graph.from_pairs([*"ab"], np.array([0]), np.array([1]))
    assert shared_graph(graph, "cpu") is shared_graph(graph, "cpu")
    assert shared_graph(graph, "cuda") is not shared_graph(graph, "cuda")


def test_workers_get_one_thread_on_a_mac_and_need_no_compiler():
    wanted = {"VECLIB_MAXIMUM_THREADS": "1", "TORCH_DISABLE_NATIVE_JIT": "1"}
    assert private_environment().items() >= wanted.items()


@pytest.mark.skipif(not torch.__version__.startswith("2.13."), reason="it uses torch's internals")
def test_in_a_workers_environment_torch_sends_no_product_to_triton(monkeypatch):
    from torch._native import triton_utils
    from torch._native.ops.bmm_outer_product import register_to_dispatch

    # A CUDA build, which registers its Triton kernels as it is imported.
    sent, asks_anew = [], triton_utils.check_native_jit_disabled.__wrapped__
    monkeypatch.setattr(triton_utils, "_check_runtime_available", lambda: (True, None))
    monkeypatch.setattr(triton_utils, "_version_is_sufficient", lambda: True)
    monkeypatch.setattr(triton_utils, "check_native_jit_disabled", asks_anew)
    monkeypatch.setattr(triton_utils, "_register_op_override_impl", lambda *a, **_: sent.append(a))
    for environment, expected in (({}, ["bmm"]), (private_environment(), [])):
        sent.clear()
        with mock.patch.dict(os.environ, environment, clear=True):
            register_to_dispatch()
        assert [operation for _, _, operation, *_ in sent] == expected


def test_the_allowed_releases_leave_out_those_that_are_known_to_fail():
    project = tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]
    allowed = {one.name: one.specifier for one in map(Requirement, project["dependencies"])}
    assert "3.15" not in SpecifierSet(project["requires-python"])  # Ray has no wheel for it
    assert "2.16" not in allowed["torch"]
    assert "0.11.4" not in allowed["anndata"]  # it cannot be imported beside zarr 3
    # Installed alone, boto3 would take a botocore that the library under s3fs refuses.
    aws = {Requirement(one).name for one in project["optional-dependencies"]["aws"]}
    assert aws == {"omicsbench", "boto3"}
    for name in ("docs/cluster.md", "scripts/install_node.sh"):
        text = (TESTS.parent / name).read_text()
        assert ("'.[aws]'" in text, "install boto3" in text) == (True, False)


def test_windows_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    study = write_study(tmp_path)
    monkeypatch.setattr("omicsbench.runner.ray.processes.sys", SimpleNamespace(platform="win32"))
    done = omicsbench_command("run", study, "-o", tmp_path / "out")
    assert (done.exit_code, "WSL" in done.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_a_run_that_gets_no_worker_stops_and_can_be_resumed(tmp_path, trained):
    study, usual = write_study(tmp_path, models=["ridge"]), study_run.run_job

    def loses_its_workers(job, *, on_events, **options):
        usual(replace(job, packs=job.packs[:1]), on_events=on_events, **options)
        while True:
            on_events([])

    cluster = SimpleNamespace(
        hardware=lambda *_: Hardware(), check_workers=lambda _: None, scheduler="threads"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(study_run, "joined", lambda *_: nullcontext(cluster))
        patch.setattr(study_run, "run_job", loses_its_workers)
        with pytest.raises(RayError, match="no worker came in 1 s"):
            omicsbench.run(study, tmp_path / "out", address="auto", wait=0.01)
    assert omicsbench.run(study, tmp_path / "out").complete
    assert len(trained) == len({trial.id for trial in trained}) == 3


@pytest.mark.parametrize("shared", [False, True])
def test_no_file_holds_readable_measurements_while_a_run_lasts(tmp_path, monkeypatch, shared):
    """So a `kill -9` can leave none."""
    usual, seen = study_run.cache_folder, []

    def look(job, **_):
        values = job.workspace.load_data(job.packs[0][0].data).parts["train"].values
        files = [*(tmp_path / "out").rglob("*"), *job.workspace.cache.rglob("*")]
        secrets = values[0, :4].tobytes(), job.workspace.key
        seen.extend(s in file.read_bytes() for file in files if file.is_file() for s in secrets)
        assert job.workspace.cache.is_relative_to(tmp_path / "out") == shared
        raise KeyboardInterrupt

    monkeypatch.setattr(study_run, "cache_folder", lambda folder, **_: usual(folder, shared=shared))
    monkeypatch.setattr(study_run, "run_job", look)
    with pytest.raises(KeyboardInterrupt):
        omicsbench.run(write_study(tmp_path, models=["ridge"]), tmp_path / "out")
    assert set(seen) == {False}


def test_a_store_works_on_a_disk_without_hard_links(tmp_path, monkeypatch):
    def link(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", link)
    monkeypatch.setattr("pathlib.Path.hardlink_to", link)
    GraphStore(tmp_path / "s").add_graph("g", make_tables()[0], kind="knn", k=2)
    assert GraphStore(tmp_path / "s").graph("g").edge_count >= 20


def test_without_hard_links_a_reader_waits_for_the_description_that_is_being_written(
    tmp_path, monkeypatch
):
    """As when splits that are prepared side by side store the same graph."""
    (file := tmp_path / layout.METADATA).touch()
    writer = SimpleNamespace(sleep=lambda _: file.write_text('{"attributes": {"k": 2}}'))
    monkeypatch.setattr(layout, "time", writer)
    assert layout.read_attributes(tmp_path) == {"k": 2}
    file.write_text("")
    writer.sleep = lambda _: None  # it was killed
    with pytest.raises(InputError, match="is damaged"):
        layout.read_attributes(tmp_path)


def test_a_conflict_on_a_conditional_write_is_tried_again(s3):
    from botocore.exceptions import ClientError
    from s3fs.errors import translate_boto_error

    from omicsbase.paths import create_object, located

    path = located(s3) / "lock"
    answer = {"Error": {"Code": "ConditionalRequestConflict", "Message": "In progress."}}
    faults, write = [translate_boto_error(ClientError(answer, "PutObject"))] * 2, path.fs.pipe_file

    def conflicting(*arguments, **options):
        if faults:
            raise faults.pop()
        write(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(path.fs, "pipe_file", conflicting)
        assert (create_object(path, b"one"), create_object(path, b"two")) == (True, False)
    assert path.read_bytes() == b"one"


@pytest.mark.parametrize(
    ("system", "said"),
    [("Linux", "Python 3.11 to 3.14 is needed"), ("Darwin", "Intel Macs"), ("MINGW64_NT", "WSL")],
)
def test_make_says_in_one_line_what_a_machine_lacks(tmp_path, system, said):
    program(tmp_path, "uname", f'[ "$1" = -s ] && echo {system} || echo x86_64')
    program(tmp_path, "python3", "exit 1")  # as one that is too old answers
    command = ["/bin/sh", TESTS.parent / "scripts/make_venv.sh", tmp_path / "venv"]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), said in done.stderr) == (1, 1, True)


def make_venv_on_a_mac(folder, release):
    program(folder, "uname", '[ "$1" = -s ] && echo Darwin || echo arm64')
    program(folder, "sw_vers", f'[ "$1" = -productVersion ] && echo {release}')
    (folder / "cut").symlink_to(shutil.which("cut"))
    command = ["/bin/sh", TESTS.parent / "scripts/make_venv.sh", folder / "venv"]
    return subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize(("release", "status"), [("13.7.8", 1), ("14.0", 0), ("26.1", 0)])
def test_make_needs_macos_14(tmp_path, release, status):
    program(tmp_path, "python3", "true")
    done = make_venv_on_a_mac(tmp_path, release)
    assert done.returncode == status
    assert done.stderr == ("error: torch needs macOS 14 or later\n" if status else "")


@pytest.mark.parametrize(("machine", "status"), [("x86_64", 1), ("arm64", 0)])
def test_make_takes_no_intel_python_on_apple_silicon(tmp_path, machine, status):
    """As an older Anaconda is, which runs under Rosetta."""
    played = f"import platform as p; p.system = lambda: 'Darwin'; p.machine = lambda: '{machine}'"
    program(tmp_path, "python3", f'[ "$1" != -c ] || "{sys.executable}" -c "{played}; $2"')
    done = make_venv_on_a_mac(tmp_path, "15.1")
    assert (done.returncode, "Apple silicon" in done.stderr) == (status, bool(status))


@pytest.mark.parametrize("is_environment", [True, False])
@pytest.mark.parametrize("maker", ["uv", "python3.12"])
def test_make_gets_past_an_old_python_and_clears_only_an_environment(
    tmp_path, maker, is_environment
):
    program(tmp_path, "uname", "echo Linux")
    program(tmp_path, "python3", "exit 1")
    program(tmp_path, maker, f'echo "$*" > "{tmp_path}/asked"')
    (venv := tmp_path / "venv").mkdir()
    (venv / ("pyvenv.cfg" if is_environment else "thesis.tex")).touch()
    command = ["/bin/sh", TESTS.parent / "scripts/make_venv.sh", venv]
    subprocess.run(command, env={"PATH": str(tmp_path)}, check=True)
    asked = (tmp_path / "asked").read_text()
    assert (asked.endswith(f" {venv}\n"), "--clear" in asked) == (True, is_environment)


@pytest.mark.slow
def test_make_replaces_an_environment_of_too_old_a_python(tmp_path):
    (venv := tmp_path / "venv/bin").mkdir(parents=True)
    program(venv, "python", "exit 1")
    (venv.parent / "pyvenv.cfg").touch()
    script = TESTS.parent / "scripts/make_venv.sh"
    subprocess.run(["sh", script, venv.parent, sys.executable], check=True)
    assert subprocess.run([venv / "python", "-m", "pip", "--version"]).returncode == 0
