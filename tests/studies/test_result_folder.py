import json
import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import omicsbench
from omicsbench import InputError
from omicsbench.results.folder import ResultFolder
from omicsbench.runner import study_run
from omicsbench.runner.reporting import redo_report
from omicsbench.runner.worker import run_pack
from support import make_tables, write_study

pytestmark = pytest.mark.usefixtures("trained")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_the_leaderboard_follows_from_the_stored_predictions(tmp_path):
    data, samples = make_tables(patients=60, effect=1, classes=("b", "c", "a"))
    omicsbench.run(write_study(tmp_path, (data, samples), seeds=[0, 1]), tmp_path / "out")
    trials = pd.read_parquet(tmp_path / "out/trials.parquet")
    predictions = pd.read_parquet(tmp_path / "out/predictions.parquet")
    assert predictions["label"].tolist() == samples["status"][predictions["sample"]].tolist()
    assert not {"host", "finished_at", "seconds"} & set(predictions)
    assert str(trials["finished_at"].dt.tz) == "UTC"

    mlp = trials.query("model == 'mlp'")
    tested = predictions[predictions["trial_id"].isin(mlp["trial_id"])].query("part == 'test'")
    scores = tested.groupby(["split", "trial_id"])[["label", "predicted"]].apply(
        lambda rows: f1_score(rows["label"], rows["predicted"], average="macro")
    )
    per_split = scores.groupby("split").mean()
    row = pd.read_csv(tmp_path / "out/leaderboard.csv").query("model == 'mlp'").iloc[0]
    assert (row["graph"], row["control"]) == ("none", "real")
    assert row["f1_macro"] == pytest.approx(per_split.mean())
    for metric in ("auroc", "f1_macro", "accuracy", "recall_macro"):
        assert row[f"{metric}_low"] < row[metric] < row[f"{metric}_high"]
    assert mlp["epochs"].tolist() == [4] * 6
    assert not (tmp_path / "out/.omicsbench-cache").exists()


def test_a_fixed_split_gets_intervals_for_its_one_training_set(tmp_path):
    study = write_study(tmp_path, make_tables(200, effect=0.6), splits={"column": "part"})
    results = omicsbench.run(study, tmp_path / "out")
    board = results.leaderboard
    assert (board["f1_macro_low"] < board["f1_macro"] - 0.05).all()
    assert (board["f1_macro_high"] > board["f1_macro"] + 0.05).all()
    mlp = results.trials.query("model == 'mlp'")["test_f1_macro"].item()
    assert board.query("model == 'mlp'")["f1_macro"].item() == pytest.approx(mlp)
    assert "one training set" in Page(tmp_path / "out/report.html").text


@pytest.mark.parametrize("name", ["=1+1 <script>alert(1)</script> {{7*7}}", "NA", "007", "'a"])
def test_names_stay_text_in_the_page_and_in_spreadsheets(tmp_path, name):
    study = write_study(
        tmp_path,
        make_tables(classes=(name, "other")),
        cohort={"name": name, "classes": [name, "other"]},
        graphs=[{"kind": "wgcna", "name": name}],
    )
    omicsbench.run(study, tmp_path / "out")
    page = Page(tmp_path / "out/report.html")
    assert f"the graph {name} " in page.text.replace("The graph", "the graph")
    assert "svg" in page.tags
    assert "<script>alert" not in (tmp_path / "out/report.html").read_text()
    assert "src" not in page.attributes
    assert "s000" not in page.text
    for file in (tmp_path / "out").rglob("*.csv"):
        cells = pd.read_csv(file, dtype=str, keep_default_na=False).to_numpy().ravel()
        assert not any(cell.startswith("=") for cell in cells)
    verdicts = omicsbench.load_results(tmp_path / "out").verdicts
    assert verdicts[["cohort", "graph"]].to_numpy().tolist() == [[name, name]]


def test_a_study_without_graph_models_has_no_verdicts(tmp_path):
    omicsbench.run(write_study(tmp_path, models=["elastic_net"]), tmp_path / "out")
    results = omicsbench.load_results(tmp_path / "out")
    assert results.verdicts.empty
    assert results.recommendations["model"].tolist() == ["elastic_net"]
    assert "one_class" in set(results.trials["flags"])


@pytest.mark.parametrize("splits", [{"folds": 3, "repeats": 1}, {"column": "part"}])
@pytest.mark.parametrize("packs", [0, 2])
def test_an_interrupted_run_keeps_the_report_and_mixes_no_tables(
    tmp_path, monkeypatch, packs, splits
):
    out = tmp_path / "out"
    omicsbench.run(write_study(tmp_path), out)
    answers = {name: (out / name).read_bytes() for name in ("report.html", "leaderboard.csv")}

    def interrupt(job, **_):
        for pack in job.packs[:packs]:
            run_pack(pack, job.workspace, "cpu", lambda *_: None)
        raise KeyboardInterrupt

    monkeypatch.setattr(study_run, "run_job", interrupt)
    with pytest.raises(KeyboardInterrupt):
        omicsbench.run(write_study(tmp_path, make_tables(seed=1), splits=splits), out)
    assert {name: (out / name).read_bytes() for name in answers} == answers
    assert not (out / "predictions.parquet").exists()
    with pytest.raises(InputError, match="unfinished"):
        omicsbench.load_results(out)
    results = redo_report(out)
    assert not results.complete
    assert results.verdicts["verdict"].tolist() == ["inconclusive"]
    assert "The study is unfinished" in Page(out / "report.html").text


def test_other_peoples_files_are_not_replaced(tmp_path):
    study = write_study(tmp_path)
    (tmp_path / "manifest.json").write_text("[1]")
    (tmp_path / "records").mkdir()
    with pytest.raises(InputError, match=r"would replace its 'records', 'manifest\.json'"):
        omicsbench.run(study, tmp_path)
    assert (tmp_path / "manifest.json").read_text() == "[1]"
    with pytest.raises(InputError, match="is a file, and results need a folder"):
        omicsbench.run(study, study / "out")


def test_a_report_without_the_records_is_refused_and_harms_nothing(tmp_path):
    before = omicsbench.run(write_study(tmp_path, models=["elastic_net"]), tmp_path / "out")
    shutil.rmtree(tmp_path / "out/records")
    with pytest.raises(InputError, match="lacks 60 trials"):
        redo_report(tmp_path / "out")
    assert len(omicsbench.load_results(tmp_path / "out").predictions) == len(before.predictions)


def test_a_tiny_fixed_test_set_settles_nothing(tmp_path):
    results = omicsbench.run(write_study(tmp_path, splits={"column": "part"}), tmp_path / "out")
    assert set(results.leaderboard["f1_macro_high"] - results.leaderboard["f1_macro_low"]) == {1}
    assert results.verdicts["verdict"].tolist() == ["inconclusive"]
    for answer in (results.verdicts, results.recommendations):
        assert answer["reason"].item().startswith("a test needs 20 test patients")


def test_a_second_writer_and_a_newer_format_are_refused(tmp_path):
    study, out = write_study(tmp_path), tmp_path / "out"
    with ResultFolder(out).writing(), pytest.raises(InputError, match="another run"):
        omicsbench.run(study, out)
    (out / "manifest.json").write_text(json.dumps({"format": "omicsbench", "format_version": 99}))
    with pytest.raises(InputError, match="newer omicsbench"):
        omicsbench.load_results(out)
