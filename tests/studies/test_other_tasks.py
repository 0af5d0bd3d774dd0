"""Whole studies of survival and regression, with layers and clinical variables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

import omicsbench
from omicsbench import InputError
from omicsbench.study.load import load_study
from outcomes import LABELS, layered_study, layered_tables, outcome_table
from support import omicsbench_command, run_here

pytestmark = pytest.mark.usefixtures("trained")

TASKS = ["regression", "survival"]
CLINICAL = {"clinical": ["age", "stage"]}


def answers(results):
    return results.answers.set_index("question")["answer"].to_dict()


@pytest.fixture(scope="module", params=TASKS)
def finished(request, tmp_path_factory):
    """A study from files, in which only the first layer and the age matter; and new patients."""
    folder, (layers, samples) = tmp_path_factory.mktemp("study"), layered_tables(260, age=1)
    for name, table in (layers | {"samples": samples}).items():
        table[:200].to_csv(folder / f"{name}.csv")
        table[200:].to_csv(folder / f"new_{name}.csv")
    files = {name: folder / f"{name}.csv" for name in layers}, folder / "samples.csv"
    models = {"ridge": {}, "resgcn": {}, "elastic_net": {"C": 0.1, "l1_ratio": 0.5}}
    study = layered_study(request.param, files, CLINICAL, models=models, controls="empty")
    with run_here():
        results = omicsbench.run(study, folder / "out")
    new = {name: table[200:] for name, table in layers.items()}
    return request.param, results, new, samples[200:]


def test_every_question_gets_its_answer(finished):
    _, results, _, _ = finished
    found = answers(results)
    assert [found[one] for one in ("signal", "clinical", "layer:rna")] == ["yes"] * 3
    assert found["layer:cnv"] != "yes" != found["graph"]
    assert set(results.leaderboard["model"]) == {
        *("clinical", "ridge", "resgcn", "ridge + clinical", "resgcn + clinical"),
        *("ridge without rna", "ridge without cnv", "elastic_net", "elastic_net + clinical"),
        *("elastic_net without rna", "elastic_net without cnv"),
    }
    assert results.verdicts["model"].tolist() == ["resgcn"]
    assert results.recommendations["model"].item().endswith(" + clinical")
    needs_validation = results.leaderboard["model"].str.startswith("elastic_net")
    assert results.leaderboard[~needs_validation].filter(like="validation_").isna().all(axis=None)


def test_an_outcome_far_from_zero_scores_as_it_does_near_zero(tmp_path):
    layers, samples = layered_tables(120)
    models = ["ridge", "forest", "elastic_net", "mlp"]
    boards = []
    for offset in (0, 1e10):
        tables = layers["rna"], samples.assign(level=samples["level"] + offset)
        study = layered_study("regression", tables, models=models, training={"max_epochs": 10})
        results = omicsbench.run(study, tmp_path / f"{offset}")
        boards.append(results.leaderboard.set_index("model")["r2"].sort_index())
    assert boards[0]["ridge"] > 0.8
    pd.testing.assert_series_equal(*boards, atol=0.01)
    errors = results.predictions["prediction"] - results.predictions["observed"]
    assert errors.abs().max() < 100
    predicted = omicsbench.predict(results, layers["rna"], model="ridge").table["predicted"]
    assert r2_score(samples["level"] + 1e10, predicted) > 0.8


def test_the_stored_predictions_give_the_scores_and_the_figures(finished):
    task, results, _, _ = finished
    trial = results.trials.query("model == 'ridge'").iloc[0]
    rows = results.predictions.query("trial_id == @trial.trial_id")
    assert set(rows["part"]) == {"test"}
    if task == "regression":
        assert trial["test_r2"] == pytest.approx(r2_score(rows["observed"], rows["prediction"]))
        assert results.analyses["agreement"].query("model == 'ridge'")[
            "share"
        ].sum() == pytest.approx(1)
        return
    assert rows["prediction"].corr(rows["observed"][rows["event"]], "spearman") < -0.4
    curves = results.analyses["risk_groups"].query("model == 'ridge'")
    by_group = curves.query("time < 20").groupby("risk_group")["survival"].last()
    assert by_group["low"] > by_group["middle"] > by_group["high"]


@pytest.mark.parametrize("model", [None, "clinical", "resgcn + clinical", "ridge without cnv"])
def test_new_patients_are_predicted_and_scored(finished, model):
    task, results, new, samples = finished
    found = omicsbench.predict(results.path, new, samples=samples, model=model)
    scores = found.scores.set_index("metric")["score"]
    least = {"regression": (0.1, 0.5), "survival": (0.58, 0.68)}[task][model != "clinical"]
    assert scores.iloc[0] > least
    assert {"regression": "mae", "survival": "integrated_brier"}[task] in scores
    shuffled = {name: table[::-1] if name == "cnv" else table for name, table in new.items()}
    again = omicsbench.predict(results.path, shuffled, samples=samples[::-1], model=model)
    assert ", from " in again.notes[0]
    pd.testing.assert_frame_equal(again.table, found.table)


def test_the_command_gives_survival_at_stated_times_and_names_what_is_lacking(finished):
    task, results, new, samples = finished
    folder, out = results.path.parent, results.path.parent / "calls.csv"
    new["cnv"][1:].to_csv(folder / "fewer.csv")
    line = ["predict", results.path, "-o", out, "--data", f"rna={folder}/new_rna.csv"]
    assert "takes the layers 'rna', 'cnv'" in omicsbench_command(*line).stderr
    line += ["--data", f"cnv={folder}/fewer.csv"]
    assert "takes the clinical variable 'age'" in omicsbench_command(*line).stderr
    line += ["--samples", folder / "new_samples.csv"]
    ran = omicsbench_command(*line)
    assert (ran.exit_code, "No prediction for 's200': they lack the layer cnv" in ran.stdout) == (
        1,
        True,
    )
    ran = omicsbench_command(*line, "--times", "6,24")
    if task == "regression":
        assert "times are for survival" in ran.stderr
        return
    calls = pd.read_csv(out)[1:]
    assert calls.columns.tolist() == ["sample", "risk", "survival_6", "survival_24"]
    known = (samples["os_months"] > 6) | (samples["os_event"] == 1)
    assert calls["survival_6"].mean() == pytest.approx(
        (samples["os_months"][known] > 6).mean(), abs=0.1
    )
    assert "the study's last event" in omicsbench_command(*line, "--times", "9000").stderr


def test_a_clinical_number_in_another_unit_is_refused(finished):
    _, results, new, samples = finished
    with pytest.raises(InputError, match="most values of 'age' lie far beyond"):
        omicsbench.predict(results.path, new, samples=samples.assign(age=365 * samples["age"]))


def test_another_platform_is_refused_unless_asked_for(finished):
    _, results, new, samples = finished
    other = {
        "rna": (new["rna"].drop(columns=["g05", "g06"]) - 8) * 0.3 + np.arange(10),
        "cnv": new["cnv"],
    }
    with pytest.raises(InputError):
        omicsbench.predict(results.path, other, samples=samples)
    found = omicsbench.predict(results.path, other, samples=samples, other_platform=True)
    usual = omicsbench.predict(results.path, new, samples=samples)
    assert found.table.iloc[:, 1].corr(usual.table.iloc[:, 1]) > 0.9
    assert any("Refitted on the 10 of 12 genes" in note for note in found.notes)
    few = {name: table[:10] for name, table in other.items()}
    with pytest.raises(InputError, match="by itself needs 20"):
        omicsbench.predict(results.path, few, samples=samples, other_platform=True)


def test_explain_finds_the_genes_and_the_clinical_variable(finished):
    found = omicsbench.explain(finished[1].path, model="ridge + clinical")
    assert set(found.genes.query("passes_null")["gene"][:2]) == {"rna:g00", "rna:g01"}
    assert found.clinical.query("passes_null")["variable"].tolist() == ["age"]


@pytest.mark.parametrize("task", LABELS)
def test_omics_that_restate_a_clinical_variable_add_nothing(task, tmp_path):
    layers, samples = layered_tables(200, rna=0, age=0.9)
    years = samples["age"].fillna(60).to_numpy()[:, None]
    tables = {"rna": layers["rna"] + (years - 60) / 10}, samples.dropna(subset="age")
    found = omicsbench.run(
        layered_study(task, tables, CLINICAL, models=["ridge", "blend"]), tmp_path
    )
    assert (answers(found)["signal"], answers(found)["clinical"] != "yes") == ("yes", True)
    assert found.recommendations["model"].item() == "clinical"


def test_a_clinical_variable_is_no_signal_of_the_omics(tmp_path):
    study = layered_study("survival", layered_tables(150, rna=0, age=2), CLINICAL, models=["ridge"])
    results = omicsbench.run(study, tmp_path)
    assert "yes" not in answers(results).values()
    assert results.recommendations["model"].item() == "clinical"


@pytest.mark.parametrize("task", TASKS)
def test_a_planted_graph_helps(task, tmp_path):
    """The outcome rises with how far neighbours on a ring vary together."""
    rng, genes = np.random.default_rng(0), [f"g{number:02}" for number in range(40)]
    score, z = rng.normal(size=150), rng.normal(size=(150, 40))
    mixing = 0.3 * score[:, None]
    data = pd.DataFrame((z + mixing * np.roll(z, 1, axis=1)) / np.hypot(1, mixing), columns=genes)
    data.index = [f"s{number}" for number in range(150)]
    (tmp_path / "ring.tsv").write_text(
        "".join(f"{a}\t{b}\n" for a, b in zip(genes, np.roll(genes, 1), strict=True))
    )
    keys = {"graphs": [{"kind": "edges", "path": tmp_path / "ring.tsv"}]}
    keys["models"] = {"resgcn": {}, "graphlinear": {"C": 0.01, "l1_ratio": 0}}
    study = layered_study(task, (data, outcome_table(1.5 * score, rng, data.index)), **keys)
    assert omicsbench.run(study, tmp_path / "out").verdicts["verdict"].tolist() == ["helps"] * 2


@pytest.mark.parametrize("task", TASKS)
def test_a_signal_that_is_the_batchs_is_called_confounded(task, tmp_path):
    (layers, _), rng = layered_tables(200), np.random.default_rng(0)
    site = np.arange(200) % 4
    samples = outcome_table(site - 1.5, rng, layers["rna"].index).assign(site=site)
    tables = layers["rna"] + site[:, None] * np.linspace(-1, 1, 12), samples
    assert answers(omicsbench.run(layered_study(task, tables, models=["ridge"]), tmp_path)) == {
        "signal": "confounded"
    }


OWN = """
import numpy as np, torch

class Masked(torch.nn.Module):
    def __init__(self, nodes, classes, gene_names, input_channels=1, weight_decay=0):
        super().__init__()
        assert (input_channels, weight_decay) == (2, 7)
        self.genes = [gene_names.index(gene) for gene in ("g00", "g01")]
        self.head = torch.nn.Linear(2, classes)

    def forward(self, x, graph):
        return self.head(x[self.genes, :, 0].T)

class Sum:
    tasks = ["survival", "regression"]

    def __init__(self, gene_names):
        self.columns = [gene_names.index(gene) for gene in ("rna:g00", "rna:g01")]

    def fit(self, x, y):
        self.mean, self.slope = (0, 1) if y.dtype.names == ("event", "time") else (y.mean(), 10)

    def predict(self, x):
        return self.mean + self.slope * x[:, self.columns].sum(axis=1)
"""


@pytest.mark.parametrize("task", TASKS)
def test_users_own_models_do_any_task_and_may_ask_for_their_genes(task, tmp_path):
    (tmp_path / "masks.py").write_text(OWN)
    module = {"input": "shared", "lr": 0.1, "max_epochs": 15, "weight_decay": 7}
    models = {
        "forest": {"class": f"{tmp_path}/masks.py:Sum"},
        "masked": {"class": f"{tmp_path}/masks.py:Masked", **module},
    }
    study = layered_study(task, layered_tables(), models=models, controls=[])
    results = omicsbench.run(study, tmp_path / "out")
    assert results.complete
    assert (results.leaderboard.query("model in @models")["score"] > 0.7).all()
    new = omicsbench.predict(
        tmp_path / "out", layered_tables(seed=1)[0], model="forest", study=study
    )
    assert new.table.notna().all(axis=None)


def test_one_study_may_mix_the_tasks_and_pools_within_each(tmp_path):
    cohorts = [
        layered_study(task, (layers["rna"], samples), {"name": f"{task} {seed}"})["cohorts"][0]
        for seed, task in enumerate([*LABELS, "survival"])
        for layers, samples in [layered_tables(60, seed=seed)]
    ]
    models = {"ridge": {}, "resgcn": {"steps": 30}}
    study = {"cohorts": cohorts, "splits": {"folds": 2, "repeats": 1}, "models": models}
    results = omicsbench.run(study | {"controls": "empty", "metric": "uno_c"}, tmp_path)
    pooled = results.pooled.query("model == 'resgcn'").set_index("metric")["cohorts"]
    assert pooled.to_dict() == {"auroc": 1, "r2": 1, "uno_c": 2}


def test_a_setting_that_a_users_module_takes_is_not_the_optimisers_too(tmp_path):
    (tmp_path / "masks.py").write_text(OWN)
    models = {"masked": {"class": f"{tmp_path}/masks.py:Masked", "weight_decay": 7}}
    study = layered_study("regression", layered_tables(), models=models)
    spec = load_study(study | {"training": {"weight_decay": [0.1, 0.2]}}).models["masked"]
    assert [one["weight_decay"] for one in spec.configurations] == [7]
