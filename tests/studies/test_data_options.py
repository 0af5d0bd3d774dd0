"""The options that stand for a study file's keys."""

import pytest
import typer
import yaml

from omicsbench.cli import app
from omicsbench.io.keys import Layout
from omicsbench.runner import default_study as default
from omicsbench.study.cohorts import CohortFiles
from support import make_tables, omicsbench_command

DATA, SAMPLES = make_tables()
COHORT = ["--data", "data.csv", "--samples", "samples.csv", "--label", "status"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.to_csv("data.csv")
    SAMPLES.assign(plate=[*"aabb"] * 12, age=range(48), **{"status?": [*"xxyy"] * 12}).to_csv(
        "samples.csv"
    )


def options_of(*names):
    command = typer.main.get_command(app)
    for name in names:
        command = command.commands[name]
    return {one.name for one in command.params}


def test_every_key_that_an_error_may_name_is_an_option_of_the_command():
    of_the_study = {"covariates", "batch", "clinical"}
    of_samples = {"samples", "samples_sheet", "label", "group", "group_pattern", "sample_pattern"}
    of_samples |= {"time", "event_value"}
    for name in ("run", "plan"):
        assert options_of(name) >= {*CohortFiles.model_fields, "columns", "max_size"} - {"layers"}
    assert options_of("predict") >= Layout.model_fields.keys() - of_the_study
    for name in ("matrix", "graph"):
        wanted = Layout.model_fields.keys() - of_the_study - of_samples - {"data"}
        assert options_of("store", name) >= wanted | {"transform"}


def test_options_become_the_keys_of_a_study(tmp_path):
    (tmp_path / "ppi.csv").write_text("kind,a,b\nx,g0000,g0001\ny,g0001,g0002\n")
    (tmp_path / "more.sif").write_text("pp g0003 g0004\n")
    (tmp_path / "sets.txt").write_text("one\tna\tg0000\tg0001\ntwo\tna\tg0002\tg0003\tg0004\n")
    networks = [
        word for name in ("ppi.csv", "more.sif", "sets.txt") for word in ("--network", name)
    ]
    adjusted = ["--batch", "plate", "--covariates", "age", "--columns", "2,3"]
    ran = omicsbench_command("plan", *COHORT, *networks, *adjusted, "--save", "study.yaml")
    assert ran.exit_code == 0, ran.output
    for said in ("ppi.csv has 2 edges", "more.sif has 1 edge", "pathways has 4 edges"):
        assert said in ran.stdout
    (cohort,) = yaml.safe_load((tmp_path / "study.yaml").read_text())["cohorts"]
    assert (cohort["batch"], cohort["covariates"]) == ("plate", ["age"])
    assert "no given --network" in omicsbench_command("plan", *COHORT, "--max-size", 9).stderr


@pytest.mark.parametrize(
    "line",
    [
        ["plan", *COHORT, "--transform=none", "--transform=log2"],
        ["run", *COHORT, "--label", "part"],
        ["predict", "out", "-o", "p.csv", "--model", "a", "--model", "b"],
        ["store", "graph", "--store", "s", "--name", "g", "--path", "a", "--path", "b"],
    ],
)
def test_a_second_value_never_replaces_the_first(line):
    ran = omicsbench_command(*line)
    assert (ran.exit_code, "was given twice" in ran.stderr) == (2, True)


def test_each_question_gets_a_folder_of_its_own(tmp_path, trained, monkeypatch):
    def quick_study(cohort, *_, **__):
        return {
            "cohorts": [cohort],
            "splits": {"folds": 2, "repeats": 1},
            "models": {"svm": {"C": 1}},
        }

    monkeypatch.setattr(default, "default_study", quick_study)
    for label in ("status", "plate", "status?", "status", "status?"):
        assert omicsbench_command("run", *COHORT[:-1], label).exit_code == 0
    folders = sorted(path.parent.name for path in tmp_path.glob("results/*/report.html"))
    assert [name[:12] for name in folders] == ["data-plate", "data-status", "data-status-"]


def test_running_out_of_memory_gets_one_line(monkeypatch):
    monkeypatch.setattr(default, "default_study", lambda *_, **__: bytearray(2**60))
    ran = omicsbench_command("plan", *COHORT)
    assert (ran.exit_code, ran.stderr.count("\n"), "memory" in ran.stderr) == (1, 1, True)
