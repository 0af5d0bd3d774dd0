"""The answers of whole studies: batches, sites, graphs that go unused, and several cohorts."""

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.report import sentences
from omicsbench.report.headlines import headlines
from omicsbench.report.words import BATCH_CAVEAT
from omicsbench.runner.reporting import redo_report
from outcomes import layered_study, layered_tables
from support import make_tables, omicsbench_command, write_study

pytestmark = pytest.mark.usefixtures("trained")

RIDGE = {"C": 1, "l1_ratio": 0}


@pytest.mark.parametrize("heading", ["batch", "Site", "plate"])
@pytest.mark.parametrize(("effect", "answer"), [(0, "confounded"), (2, "yes")])
def test_a_batch_effect_is_told_from_a_signal(tmp_path, heading, effect, answer):
    data, samples = make_tables(patients=160, genes=40, effect=effect)
    is_first = (samples["status"] == "case") ^ (np.arange(160) < 24)
    data.iloc[:, 10:20] += 2 * is_first.to_numpy()[:, None]
    samples[heading] = np.where(is_first, "first", "second")
    study = write_study(tmp_path, (data, samples), models={"elastic_net": RIDGE})
    assert repr(heading) in omicsbench_command("run", study, "-o", tmp_path / "out").stdout
    redo_report(tmp_path / "out")
    results = omicsbench.load_results(tmp_path / "out")
    assert results.answers["answer"].tolist() == [answer]
    assert results.recommendations["model"].notna().item() == (answer == "yes")


@pytest.mark.parametrize(("exceptions", "is_in_doubt"), [(2, True), (24, False)])
def test_a_recommendation_says_if_a_batch_is_not_ruled_out(tmp_path, exceptions, is_in_doubt):
    data, samples = make_tables(patients=160, genes=40, effect=2)
    samples["batch"] = (samples["status"] == "case") ^ (np.arange(160) < exceptions)
    study = write_study(tmp_path, (data, samples), models={"elastic_net": RIDGE})
    results = omicsbench.run(study, tmp_path / "out")
    assert results.recommendations["model"].item() == "elastic_net"
    assert results.answers["reason_code"].item() == ("may_be_batch" if is_in_doubt else "ahead")
    assert (BATCH_CAVEAT in results.recommendations["reason"].item()) == is_in_doubt
    assert (BATCH_CAVEAT in headlines(results, "toy")[-1].detail) == is_in_doubt


def test_a_colon_in_a_name_does_not_cut_the_conclusion(tmp_path):
    layers, samples = layered_tables()
    tables = {"RNA: day 1": layers["rna"], "cnv": layers["cnv"]}, samples
    study = layered_study("classification", tables, models=["ridge"])
    stated = sentences.questions(omicsbench.run(study, tmp_path / "out"), "toy")["layer:RNA: day 1"]
    assert ("RNA: day 1" in stated.headline, "day" in stated.detail) == (True, False)


def test_a_study_of_the_clinical_variables_alone_leaves_the_signal_open(tmp_path):
    layers, samples = layered_tables(age=2)
    tables = layers["rna"], samples
    study = layered_study("classification", tables, {"clinical": ["age"]}, models=["clinical"])
    results = omicsbench.run(study, tmp_path / "out")
    assert results.answers[["question", "answer"]].to_numpy().tolist() == [
        ["signal", "inconclusive"]
    ]
    assert results.recommendations["reason_code"].item() == "only_model"


def test_sites_weigh_by_their_size_and_each_has_a_row(tmp_path):
    data, samples = make_tables(patients=124, effect=0.7)
    samples["site"] = np.repeat(["a", "b", "tiny"], [70, 50, 4])
    keys = {"models": {"elastic_net": RIDGE}, "splits": {"leave_out": "site"}}
    results = omicsbench.run(write_study(tmp_path, (data, samples), **keys), tmp_path / "out")
    sites, scores = results.analyses["sites"], results.trials.sort_values("split")["test_auroc"]
    assert sites["samples"].tolist() == [70, 50, 4]
    assert sites["auroc"].tolist() == pytest.approx(scores.tolist())
    assert results.leaderboard["auroc"].item() == pytest.approx(scores @ [70, 50, 4] / 124)


def test_a_model_that_ignored_the_graph_says_nothing_about_it(tmp_path):
    models = {"elastic_net": RIDGE, "graphlinear": RIDGE}
    study = write_study(tmp_path, make_tables(effect=4), models=models)
    results = omicsbench.run(study, tmp_path / "out")
    assert results.verdicts["verdict"].tolist() == ["not_used"]
    assert results.answers["reason_code"].tolist() == ["ahead", "missed_planted"]


def test_cohorts_are_pooled_and_shared_patients_count_once(tmp_path):
    tables = {name: make_tables(effect=1, seed=seed) for seed, name in enumerate("abc")}
    tables["part of a"] = [one[:40] for one in tables["a"]]
    cohorts = []
    for name, (data, samples) in tables.items():
        data.join(samples["status"]).to_csv(tmp_path / f"{name}.csv")
        cohorts.append({"name": name, "data": f"{name}.csv", "label": "status"})
    models = {"elastic_net": RIDGE, "gcn": {"hidden": 4, "readout": "flatten", "lr": 0.05}}
    study = write_study(tmp_path, cohorts=cohorts, models=models, controls=["empty"])
    results = omicsbench.run(study, tmp_path / "out")
    pooled = pd.read_csv(tmp_path / "out/pooled.csv").set_index("model")
    gains = results.verdicts.set_index("cohort")["vs_empty"][[*"abc"]]
    assert pooled.loc["gcn", "cohorts"] == 3
    assert gains.min() < pooled.loc["gcn", "difference"] < gains.max()
    assert pooled["mean_rank"].sum() == pytest.approx(3)
    assert "Over 3 cohorts" in (tmp_path / "out/report.html").read_text()
    drawn = {
        one["row"]: one["kind"] for one in results.figures["pooled-auroc"].spec["data"]["values"]
    }
    assert (drawn["a"], drawn["part of a"]) == ("one cohort", "not counted")
