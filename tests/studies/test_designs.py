"""Whole studies whose right answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

import omicsbench
from omicsbench.datasets.planted import planted
from omicsbench.report import sentences
from omicsbench.report.methods import methods
from omicsbench.runner import default_study as default
from support import make_tables, omicsbench_command, write_study

pytestmark = pytest.mark.usefixtures("trained")

RIDGE = {"elastic_net": {"C": 1, "l1_ratio": 0}}


def test_repeated_samples_with_random_labels_stay_at_chance_when_grouped(tmp_path):
    data, samples = make_tables(patients=80, genes=200, effect=0)
    copies = data.loc[data.index.repeat(3)]
    copies = (copies + np.random.default_rng(1).normal(0, 0.3, copies.shape)).reset_index(drop=True)
    table = samples.loc[data.index.repeat(3)].rename_axis("patient").reset_index()
    tables = [one.rename(index="r{}".format) for one in (copies, table)]
    keys = {"models": RIDGE, "nodes": {"count": 100}, "splits": {"folds": 5, "repeats": 2}}
    grouped, leaky = (
        omicsbench.run(write_study(tmp_path, tables, {"group": group}, **keys), tmp_path / group)
        for group in ("patient", "none")
    )
    assert (
        grouped.leaderboard["f1_macro_low"].item()
        < 0.5
        < grouped.leaderboard["f1_macro_high"].item()
    )
    assert grouped.leaderboard["f1_macro"].item() < 0.6
    assert leaky.leaderboard["f1_macro"].item() > 0.85


def test_a_site_that_lacks_a_class_is_reported_apart(tmp_path):
    data, samples = make_tables(patients=100, effect=1)
    samples["site"] = np.repeat([*"abcde"], 20)
    samples.loc[samples["site"] == "c", "status"] = "control"
    study = write_study(tmp_path, (data, samples), models=RIDGE, splits={"leave_out": "site"})
    results = omicsbench.run(study, tmp_path / "out")
    scores = results.trials["test_f1_macro"]
    assert scores.isna().tolist() == [False, False, True, False, False]
    assert results.leaderboard[["f1_macro", "splits"]].iloc[0].tolist() == pytest.approx(
        [scores.mean(), 4]
    )
    calls = results.predictions.query("split == 2 and part == 'test'")["predicted"]
    (row,) = results.analyses["unscored"].itertuples()
    assert (row.part, row.label, row.samples, row.recall) == (
        "the site 'c'",
        "control",
        20,
        (calls == "control").mean(),
    )
    assert results.recommendations["model"].item() == "elastic_net"


@pytest.mark.parametrize(("column", "group"), [("family", "family"), ("patient", "none")])
def test_leaving_one_patient_out_names_no_patient_in_the_report(tmp_path, column, group):
    data, samples = make_tables(patients=16)
    samples[column] = [f"PT{number // 2:02}" for number in range(16)]
    samples.loc[samples.index[:2], "status"] = "case"
    cohort = {"group": group, "batch": column, "unseen_batch": "unadjusted"}
    keys = {"models": RIDGE, "splits": {"leave_out": column}}
    results = omicsbench.run(
        write_study(tmp_path, (data, samples), cohort, **keys), tmp_path / "out"
    )
    assert results.analyses["unscored"]["part"].tolist() == ["split 0"]
    assert "PT0" not in (tmp_path / "out/report.html").read_text()


def test_cohorts_on_the_same_data_both_get_the_trials_they_share(tmp_path):
    files = {"data": "data.csv", "samples": "samples.csv", "label": "status"}
    cohorts = [files | {"name": "a"}, files | {"name": "b", "graphs": [{"kind": "knn", "k": 2}]}]
    models = RIDGE | {"graphlinear": RIDGE["elastic_net"]}
    study = write_study(tmp_path, cohorts=cohorts, models=models, controls=["empty"])
    results = omicsbench.run(study, tmp_path / "out")
    assert len(results.trials) < len(results.plan)
    assert set(results.leaderboard["splits"]) == {3}
    first, second = (
        rows.drop(columns="cohort").reset_index(drop=True)
        for _, rows in results.leaderboard.query("model == 'elastic_net'").groupby("cohort")
    )
    assert first.equals(second)
    assert results.recommendations["model"].tolist() == ["elastic_net"] * 2


def test_the_report_says_no_more_than_the_study_showed(tmp_path):
    models = RIDGE | {"svm": {"C": 1, "nodes": {"select": "variance", "count": 5}}}
    study = write_study(tmp_path, make_tables(32), models=models, splits={"column": "part"})
    results = omicsbench.run(study, tmp_path / "out")
    assert "What each choice contributes" not in (tmp_path / "out/report.html").read_text()

    facts, leak = results.typed_manifest.cohorts, "Its genes were chosen with the labels."
    facts["toy"] = facts["toy"].model_copy(update={"leak": leak, "notes": [leak]})
    text = " ".join(
        methods(replace(results, trials=results.trials.assign(status=["ok", "failed"])))
    )
    assert "For elastic_net, the input was 12 genes, selected by anova." in text
    assert "For svm, the input was 5 genes, selected by variance." in text
    assert "1 finished trial of 2 planned" in text
    assert leak in text
    assert "All further preparation" in text
    assert "The graphs were" not in text


def test_a_perfect_score_is_not_promised_for_new_patients(tmp_path):
    study = write_study(tmp_path, make_tables(effect=9), models=RIDGE)
    _, advice = sentences.answers(omicsbench.run(study, tmp_path / "out"), "toy")
    assert "1.00 AUROC (95% interval 0.92 to 1.00)" in advice.detail


def test_the_recommended_score_is_corrected_for_picking_among_equals(tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import numpy as np\nclass Noisy:\n    def __init__(self, gene): self.gene = gene\n"
        "    def fit(self, x, y): return self\n"
        "    def predict(self, x): return (x[:, self.gene] > 0).astype(int)\n"
    )
    data, samples = make_tables(patients=100, genes=12, effect=0)
    data = data.add(1.2 * (samples["status"] == "control"), axis=0)
    models = {f"m{gene}": {"class": "noisy.py:Noisy", "gene": gene} for gene in range(12)}
    results = omicsbench.run(
        write_study(tmp_path, (data, samples), models=models), tmp_path / "out"
    )
    (advice,), scores = results.recommendations.itertuples(), results.leaderboard["auroc"]
    assert advice.auroc + advice.optimism == pytest.approx(scores.max())
    assert advice.optimism > 0.02
    assert advice.auroc == pytest.approx(0.726, abs=0.05)  # each one's true score, Φ(0.6)


def verdicts(tmp_path, cohort, model, **keys):
    truth = planted().true_graph.to_pandas()
    truth.to_csv(tmp_path / "true.csv", index=False)
    moved = dict(
        zip(
            planted().layer.genes,
            np.random.default_rng(0).permutation(planted().layer.genes),
            strict=True,
        )
    )
    truth.replace(moved).to_csv(tmp_path / "wrong.csv", index=False)
    graphs = [
        {"kind": "edges", "name": name, "path": tmp_path / f"{name}.csv"}
        for name in ("true", "wrong")
    ]
    study = {"cohorts": [cohort | {"graphs": graphs}], "models": model, "nodes": {"count": "all"}}
    results = omicsbench.run(study | {"splits": {"repeats": 1}} | keys, tmp_path / "out")
    return results.verdicts.set_index("graph")


MODELS = [
    {"graphlinear": {"C": 0.1, "l1_ratio": 0}},
    pytest.param({"gcn": {"max_epochs": 30}}, marks=pytest.mark.slow),
]


@pytest.mark.parametrize("model", MODELS, ids=["graphlinear", "gcn"])
def test_the_planted_graph_helps_and_a_wrong_one_does_not(tmp_path, model):
    found = verdicts(tmp_path, {"name": "planted"}, model)
    assert found.loc["true", "verdict"] == "helps"
    assert found.loc["true", "auroc"] > 0.9
    assert found.loc["wrong", "verdict"] != "helps"


@pytest.mark.parametrize("model", MODELS, ids=["graphlinear", "gcn"])
def test_no_graph_helps_on_a_linear_signal(tmp_path, model):
    data, samples = make_tables(patients=240, genes=120, effect=1)
    cohort = {
        "name": "linear",
        "data": data.set_axis(planted().layer.genes, axis=1),
        "samples": samples,
        "label": "status",
    }
    found = verdicts(tmp_path, cohort, model)
    assert "helps" not in set(found["verdict"])
    assert (found["auroc"] - found["vs_empty"] > 0.7).all()


def test_one_command_runs_a_default_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(default, "_EFFORTS", [default._Effort(8, 1, 1, {"max_epochs": 1})])
    monkeypatch.setattr(
        "omicsbench.models.linear.elastic_net.ElasticNetGrid.configurations",
        lambda _: [RIDGE["elastic_net"]],
    )
    data, samples = make_tables(classes=("a", "b", ">=c"))
    data.join(samples).to_excel("my cohort.xlsx")
    pd.DataFrame({"from": data.columns[:-1], "to": data.columns[1:]}).to_csv("ppi.csv", index=False)
    options = ["--data", "my cohort.xlsx", "--label", "status", "--network", "ppi.csv"]
    ran = omicsbench_command(
        "run", *options, "--classes", "a=low", "--classes", "b=low", "--classes", ">=c"
    )
    assert ran.exit_code == 0, ran.output
    assert "my cohort: 48 patients (16 >=c, 32 low), 20 genes" in ran.stdout
    verdicts = omicsbench.load_results("results/my cohort-status").verdicts
    assert (set(verdicts["graph"]), set(verdicts["model"])) == (
        {"wgcna", "edges"},
        {"resgcn", "graphridge"},
    )


def test_the_default_study_shrinks_as_the_cohort_grows():
    def size(patients):
        data, samples = make_tables(patients=patients, genes=400)
        study = default.default_study(
            {"name": "x", "data": data, "samples": samples, "label": "status"}, [], {}
        )
        return study["nodes"]["count"] * study["splits"]["repeats"], study["splits"]["folds"]

    (tiny, folds), (middle, _), (large, _) = size(8), size(300), size(3000)
    assert (tiny >= middle > large, folds) == (True, 4)


def test_plan_counts_what_a_run_trains_and_names_what_is_dropped(tmp_path, trained, monkeypatch):
    data, samples = make_tables()
    samples.loc["s007", "status"] = ""
    study = write_study(
        tmp_path,
        (data, samples),
        graphs=["wgcna", {"kind": "knn", "k": 2}],
        seeds=[0, 1],
        training={"max_epochs": 1},
    )
    said = omicsbench_command("plan", study).stdout
    assert "blank or not among the classes: 's007'." in said
    assert all(f"Estimated {what}" in said for what in ("time", "memory"))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "data.csv",
        "samples.csv",
        "study.yaml",
    ]
    omicsbench.run(study, tmp_path / "out")
    kinds = "36 neural and 6 others, and 24 for the positive controls"
    assert f"\n{len(trained)} trials: {kinds}." in said

    monkeypatch.chdir(tmp_path)
    options = ["--data", "data.csv", "--samples", "samples.csv", "--label", "status"]
    direct = omicsbench_command("plan", *options, "--save", "mine.yaml").stdout
    assert omicsbench_command("plan", "mine.yaml").stdout == direct
    assert yaml.safe_load((tmp_path / "mine.yaml").read_text())["splits"]["folds"] == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give a STUDY, or --data"),
        (["demo", "--data", "x.csv"], "either STUDY or --data"),
        (["demo", "--group", "patient"], "--group goes with --data"),
        (["--data", "x.csv", "--label", "y"], "x.csv: No such file"),
    ],
)
def test_options_that_do_not_go_together_are_refused(arguments, message):
    ran = omicsbench_command("run", *arguments)
    assert (ran.exit_code, message in ran.stderr) == (2, True)
