import pytest
from typer.testing import CliRunner

import omicsbench
from omicsbench.cli import app
from support import TESTS, make_tables, omicsbench_command, write_study


def test_the_answer_is_printed_and_report_repeats_it(tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    ran = omicsbench_command("run", write_study(tmp_path, cohort={"name": "[/bold]toy"}))
    assert ran.exit_code == 0
    assert "[/bold]toy: 48 patients (24 case, 24 control), 20 genes" in ran.stdout
    assert "Use elastic_net." in ran.stdout
    assert ran.stdout.endswith(f"Report: {tmp_path / 'results/study/report.html'}\n")
    assert ran.stdout.endswith(omicsbench_command("report", "results/study").stdout)


def test_labels_cannot_steer_the_terminal_or_break_an_ascii_one(tmp_path, trained):
    tables = make_tables(classes=("\x1b[2Jcase", "témoin"))
    study = write_study(tmp_path, tables, models=["elastic_net"])
    ran = CliRunner(charset="ascii").invoke(app, ["run", str(study), "-o", str(tmp_path / "out")])
    assert ran.exit_code == 0
    assert "(24  [2Jcase, 24 t\\xe9moin)" in ran.stdout


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cohort": {"label": "state"}}, "has no column 'state'; did you mean 'status'?"),
        ({"splits": {"column": "fold"}}, "has no column 'fold'"),
        ({"graphs": [{"kind": "edges", "path": "gone.tsv"}]}, "gone.tsv: No such file"),
        ({"seed": 1}, "did you mean 'seeds'?"),
    ],
)
def test_bad_input_gets_one_line_before_any_work(tmp_path, trained, keys, message):
    ran = omicsbench_command("run", write_study(tmp_path, **keys), "-o", tmp_path / "out")
    assert (ran.exit_code, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert message in ran.stderr
    assert not (tmp_path / "out").exists()


def test_a_failed_trial_is_recorded_while_the_others_go_on(tmp_path, trained):
    models = {"gcn": {"hidden": 4, "lr": 1e30}, "mlp": {"hidden": [8, 10**15]}}
    arguments = ("run", write_study(tmp_path, models=models), "-o", tmp_path / "out")
    ran = omicsbench_command(*arguments)
    assert ran.exit_code == 1
    assert "18 trials of gcn on toy failed: FloatingPointError: training diverged" in ran.stdout
    assert "3 trials of mlp on toy failed: RuntimeError" in ran.stdout
    results = omicsbench.load_results(tmp_path / "out")
    assert results.trials["status"].value_counts().to_dict() == {"failed": 21, "ok": 3}
    assert results.leaderboard.dropna(subset="f1_macro")["model"].tolist() == ["mlp"]
    assert results.verdicts["verdict"].tolist() == ["inconclusive"]

    planted = results.planted["trial_id"]  # which are of gcn, and so failed too
    assert results.positive_controls["error"].str.contains("training diverged").all()
    trained.clear()
    assert omicsbench_command(*arguments).exit_code == 1
    assert {trial.id for trial in trained} == {*results.failed["trial_id"], *planted}


def test_the_version_is_that_of_the_changelog():
    assert omicsbench_command("--version").stdout == f"omicsbench {omicsbench.__version__}\n"
    assert f"\n## {omicsbench.__version__}" in (TESTS.parent / "CHANGELOG.md").read_text()
