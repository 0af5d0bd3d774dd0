"""A model, a selector, a metric and a question from outside: a class and a registration each."""

import re
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef
from sklearn.neighbors import NearestCentroid

import omicsbench
from omicsbench.core.metrics import METRICS
from omicsbench.core.tasks import Classification
from omicsbench.models.catalog import MODELS
from omicsbench.models.fitted import Fitted
from omicsbench.models.gnn.mlp import MLP
from omicsbench.models.model import Model
from omicsbench.models.training.neural import NeuralModel
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.questions import QUESTIONS
from support import TESTS, make_tables, omicsbench_command, run_python, write_study

PAGE = (TESTS.parent / "docs/development.md").read_text()
EXAMPLE, QUESTION = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
KEYS = {"models": {"centroids": {"softness": [1, 5]}}, "nodes": {"select": "range", "count": 8}}


@pytest.fixture(autouse=True)
def _registrations_end_with_the_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = [(registry, set(registry)) for registry in (MODELS, SELECTORS, METRICS, QUESTIONS)]
    yield
    for registry, names in before:
        for name in set(registry) - names:
            del registry[name]


def test_the_manuals_three_classes_work_in_every_command(tmp_path, trained):
    exec(EXAMPLE, {"__name__": "example"})
    data, samples = make_tables(patients=72)
    study = write_study(tmp_path, (data[:48], samples), **KEYS)
    assert "6 trials" in omicsbench_command("plan", study).output  # at the default cost
    results = omicsbench.run(study, "out")
    assert results.complete

    parts = results.splits.query("split == 0").groupby("part")["sample"]
    train, test = (data.loc[parts.get_group(part)] for part in ("train", "test"))
    genes = sorted((train.max() - train.min()).nlargest(8).index)
    assert sorted(results.genes.query("split == 0")["gene"]) == genes

    train, test = ((one[genes] - train[genes].mean()) / train[genes].std() for one in (train, test))
    expected = NearestCentroid().fit(train, samples["status"][train.index]).predict(test)
    trial = results.trials.iloc[0]
    calls = results.predictions.query("trial_id == @trial.trial_id and part == 'test'")
    assert calls["predicted"].tolist() == expected.tolist()

    assert trial["test_mcc"] == pytest.approx(matthews_corrcoef(calls["label"], expected))
    assert results.leaderboard["mcc"].item() > 0.5
    assert "<button>MCC</button>" in Path("out/report.html").read_text()

    assert omicsbench.explain("out").genes["gene"][0] in data.columns[:6]
    first = omicsbench.predict("out", data[48:], samples=samples)
    assert first.scores.set_index("metric").loc["mcc", "score"] == pytest.approx(
        matthews_corrcoef(samples["status"][48:], first.table["predicted"])
    )
    (tmp_path / "data.csv").unlink()
    pd.testing.assert_frame_equal(omicsbench.predict("out", data[48:]).table, first.table)
    del MODELS["centroids"]
    with pytest.raises(omicsbench.InputError, match="'centroids' is not registered"):
        omicsbench.predict("out", data[48:])


@pytest.mark.parametrize(("count", "reason"), [(4, "ahead"), ("all", "within_noise")])
def test_the_manuals_question_is_answered_everywhere(tmp_path, trained, count, reason):
    exec(QUESTION, {"__name__": "example"})
    title, control = QUESTIONS["selection"].title, "elastic_net (random genes)"
    tables = make_tables(patients=150, genes=200)
    models, splits = {"elastic_net": {"C": 1, "l1_ratio": 0}}, {"folds": 5, "repeats": 2}
    study = write_study(tmp_path, tables, models=models, nodes={"count": count}, splits=splits)
    assert title in omicsbench_command("run", study, "-o", "out").stdout

    results = omicsbench.load_results("out")
    answer = pd.read_csv("out/answers.csv").set_index("question").loc["selection"]
    scores = results.leaderboard.set_index("model")["auroc"]
    assert answer["reason_code"] == reason
    assert answer["difference"] == pytest.approx(scores["elastic_net"] - scores[control])
    assert results.recommendations["reason_code"].item() == "only_model"
    page = Path("out/report.html").read_text()
    assert f'<a href="#part-1-questions">{title}</a>' in page
    assert 'id="part-1-questions"' in page
    assert f"elastic_net with {control}" in page  # in the methods

    del QUESTIONS["selection"]
    assert title in omicsbench_command("report", "out").stdout
    assert Path("out/report.html").read_text() == page


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        (('ArmKey("elastic_net")', 'ArmKey("lasso")'), "names .*lasso"),
        (("(arm.key,)", '(arm.key,), removal="random genes"'), "sets removal"),
    ],
)
def test_a_contrast_that_cannot_be_judged_is_refused_before_any_training(
    tmp_path, trained, mistake, complaint
):
    exec(QUESTION.replace(*mistake), {"__name__": "example"})
    with pytest.raises(ValueError, match=f"the question selection {complaint}"):
        omicsbench.run(write_study(tmp_path, models=["elastic_net"]), "out")
    assert not trained


def test_a_registered_selector_reaches_the_processes_of_explain(tmp_path, trained, monkeypatch):
    exec(EXAMPLE, {"__name__": "example"})
    omicsbench.run(write_study(tmp_path, **KEYS), "out")
    alone = omicsbench.explain("out").genes
    monkeypatch.setattr("omicsbench.apply.explanation._SECONDS_WORTH_PROCESSES", 0)
    pd.testing.assert_frame_equal(omicsbench.explain("out").genes, alone)


@pytest.mark.parametrize("definitions", [EXAMPLE, "import plugin\n"], ids=["script", "loose file"])
@pytest.mark.slow
def test_a_registered_model_reaches_rays_workers(tmp_path, definitions):
    Path("plugin.py").write_text(EXAMPLE)
    run = "import omicsbench, sys; print(omicsbench.run(sys.argv[1], 'out').complete)"
    assert run_python(definitions + run, write_study(tmp_path, **KEYS)).split() == ["True"]


def test_one_call_fits_all_settings_and_a_failure_takes_no_other_with_it(tmp_path, trained):
    calls = []

    @MODELS.register
    class PenaltyPath(Model):
        name = id = "path"
        grid = MODELS["svm"].grid
        is_built_in = True

        def fit_one(self, data, settings):
            assert settings["C"] != 2
            return Fitted(lambda values: np.full((len(values), 2), 0.5))

        def fit(self, data, configurations):
            calls.append([settings["C"] for settings in configurations])
            return super().fit(data, configurations)

    # Four packs a worker would part them.
    with mock.patch("omicsbench.runner.study_run.make_packs", lambda trials, cpus: [trials]):
        keys = {"models": {"path": {"C": [1, 2, 3, 4]}}, "splits": {"column": "part"}}
        results = omicsbench.run(write_study(tmp_path, **keys), "out")
    assert calls == [[1, 2, 3, 4], [3, 4]]
    assert results.trials["status"].tolist() == ["ok", "failed", "ok", "ok"]


def test_a_network_without_measured_rates_has_a_cost_and_trains(tmp_path, trained):
    @MODELS.register
    class Logistic(NeuralModel):
        name = id = "logistic"

        def build(self, genes, outputs, settings):
            return MLP(genes, outputs, hidden=[], batch_norm=False, dropout=0)

    assert omicsbench.run(write_study(tmp_path, models=["logistic"]), "out").complete
    assert all(trial.seconds > 0 and trial.memory > 0 for trial in trained)


def test_a_model_that_cannot_do_the_task_says_so_before_any_work(tmp_path):
    @MODELS.register
    class Cox(type(MODELS["svm"])):
        name, tasks = "cox", ("survival",)

    with pytest.raises(omicsbench.InputError, match="'cox' cannot do classification"):
        omicsbench.run(write_study(tmp_path, models=["cox"]), "out")
    assert not Path("out").exists()
    with pytest.raises(ValueError, match="registered already"):
        MODELS.register(Cox)


def test_the_task_alone_says_which_metric_decides(tmp_path, trained, monkeypatch):
    monkeypatch.setattr(Classification, "metric", METRICS["auroc"])
    models = {"graphlinear": {"C": [0.01, 1], "l1_ratio": 0}, "svm": {}}
    results = omicsbench.run(write_study(tmp_path, make_tables(effect=1), models=models), "out")
    svm = results.trials.query("model == 'svm'").assign(key=lambda t: t.validation_auroc.round(9))
    best = svm.sort_values(["key", "validation_log_loss"], ascending=[False, True])
    row = results.leaderboard.query("model == 'svm'").iloc[0]
    assert row["auroc"] == pytest.approx(best.drop_duplicates("split")["test_auroc"].mean())
    assert row["auroc_low"] < row["auroc"] < row["auroc_high"]
    assert "baseline_auroc" in results.verdicts
    assert "macro-F1" not in Path("out/report.html").read_text()
