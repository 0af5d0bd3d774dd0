import os
import re
import shlex
import sys

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from typer.testing import CliRunner

import omicsbench
from model_support import patients, task_of
from omicsbench import InputError
from omicsbench.cli import app
from omicsbench.models.estimators import fit_estimator
from omicsbench.study.load import load_study
from support import TESTS, write_study

NET = """
from torch import nn
import helpers

class Net(nn.Module):
    def __init__(self, nodes, classes, width=4):
        super().__init__()
        self.head = nn.Linear(nodes, classes)

    def forward(self, x):
        from pieces.scale import SCALE
        return self.head(helpers.prepare(x) * SCALE)
"""


@pytest.fixture
def run(tmp_path, trained):
    """Runs `mine` beside a built-in model, and returns the results and the models that trained."""
    (tmp_path / "pieces").mkdir()
    (tmp_path / "pieces/__init__.py").touch()
    (tmp_path / "pieces/scale.py").write_text("SCALE = 1\n")
    (tmp_path / "helpers.py").write_text("def prepare(x):\n    return x\n")
    (tmp_path / "unrelated.py").write_text("A = 1\n")
    (tmp_path / "net.py").write_text(NET)

    def run(**mine):
        trained.clear()
        mine = {"class": "net.py:Net", "input": "vector"} | mine
        study = write_study(tmp_path, models={"mine": mine, "svm": {"C": 1}})
        return omicsbench.run(study, tmp_path / "out"), {trial.model_name for trial in trained}

    return run


def test_the_example_in_the_docs_runs_on_ray_and_finds_the_planted_graph(tmp_path, monkeypatch):
    page = (TESTS.parent / "docs/own-models.md").read_text()
    for name, content in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    debug, full = (
        CliRunner().invoke(app, shlex.split(line))
        for line in re.findall(r"^omicsbench (.*)", page, re.MULTILINE)
    )
    assert (debug.exit_code, full.exit_code) == (0, 0), debug.output + full.output
    results = omicsbench.load_results("results/study")
    assert results.verdicts[["model", "verdict", "baseline"]].to_numpy().tolist() == [
        ["two_hops", "helps", "trees"]
    ]
    first = results.trials.query("model == 'two_hops' and control == 'real' and split == 0")
    assert f"validation AUROC {first['validation_auroc'].item():.3f}" in debug.stdout


def test_the_source_and_its_local_imports_enter_the_id(run, tmp_path):
    first, trained = run()
    assert (first.complete, trained) == (True, {"mine", "svm"})
    (tmp_path / "unrelated.py").write_text("A = 2\n")
    assert run()[1] == set()
    (tmp_path / "pieces/scale.py").write_text("SCALE = 0\n")
    scaled, trained = run()
    assert trained == {"mine"}
    assert scaled.trials.query("model == 'mine'")["flags"].tolist() == ["one_class"] * 3
    (tmp_path / "helpers.py").write_text("def prepare(x):\n    return +x\n")
    assert run()[1] == {"mine"}
    assert not {"net", "helpers", "pieces"} & set(sys.modules)


def test_a_class_in_a_package_loads_by_module_or_by_file(run, tmp_path):
    (tmp_path / "pieces/net.py").write_text(NET.replace("from pieces.scale", "from .scale"))
    assert run(**{"class": "pieces.net:Net"})[0].complete
    assert run(**{"class": "pieces/net.py:Net"})[1] == set()


def test_pyg_and_shared_inputs_hold_the_same_patients_and_graph(run, tmp_path):
    (tmp_path / "net.py").write_text(
        """
from torch import nn
from torch_geometric.nn import GCNConv

class Net(nn.Module):
    def __init__(self, nodes, classes):
        super().__init__()
        self.head, self.conv = nn.LazyLinear(classes), GCNConv(1, 1, bias=False)

    def forward(self, given, graph=None):
        if graph is not None:
            return self.head(graph.normalised(self.conv.lin(given))[..., 0].T)
        assert given.y is None
        h = self.conv(given.x, given.edge_index, given.edge_weight)
        given.edge_weight.data.zero_()  # must not reach the next batch
        return self.head(h.view(given.num_graphs, -1))
"""
    )
    pyg, shared = (run(input=input)[0] for input in ("pyg", "shared"))
    assert pyg.complete, pyg.failed["error"].iloc[0]
    assert set(pyg.plan.query("model == 'mine'")["control"]) == {"real", "empty", "rewired"}
    np.testing.assert_allclose(
        *(np.stack(r.predictions["probabilities"]) for r in (pyg, shared)), atol=1e-4
    )


def test_the_extra_loss_is_trained_on(run, tmp_path):
    (tmp_path / "net.py").write_text(NET.replace("* SCALE)", "* SCALE), 100 + 0 * x.sum()"))
    assert (run()[0].curves["training_loss"] > 100).all()


def test_wrong_logits_fail_the_trial_by_name(run, tmp_path):
    (tmp_path / "net.py").write_text(NET.replace("* SCALE)", "* SCALE).sum(1)"))
    results, _ = run()
    assert set(results.failed["model"]) == {"mine"}
    assert results.failed["error"].str.contains(r"Net returned \[\d+\], not logits").all()


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        ({"class": "gone.py:Net"}, "gone.py: No such file"),
        ({"class": "net.py"}, "write FILE.py:Class"),
        ({"class": "net.py:Nett"}, "has no attribute 'Nett'"),
        ({"class": "no_such_package.net:Net"}, "there is no module 'no_such_package'"),
        ({"class": "helpers.py:prepare"}, "is not a class"),
        ({"class": "broken.py:Net"}, r"ZeroDivisionError: division by zero \(broken.py, line 2\)"),
        ({"widht": 3}, "unknown key 'widht'; did you mean 'width'"),
        ({"input": "dense"}, "unknown input 'dense'"),
        ({"lr": -1}, r"lr\[0\]: expected greater than 0"),
    ],
)
def test_mistakes_are_found_before_any_work(run, tmp_path, mine, message):
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    with pytest.raises(InputError, match=f"models.mine.*{message}"):
        run(**mine)
    assert not (tmp_path / "out").exists()


def test_settings_are_typed_unless_quoted(tmp_path):
    (tmp_path / "study.yaml").write_text(
        """
        cohorts: [planted]
        models:
          tree:
            class: sklearn.tree:DecisionTreeClassifier
            max_features: [1, 1.0, 1e-1, "1", sqrt, null, true, 007, [2, no]]
            class_weight: {0: 1, 1: 2.5}
        """
    )
    settings = load_study(tmp_path / "study.yaml").models["tree"].configurations
    assert repr([one["max_features"] for one in settings]) == repr(
        [1, 1.0, 0.1, "1", "sqrt", None, True, "007", [2, "no"]]
    )
    assert settings[0]["class_weight"] == {0: 1, 1: 2.5}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifier_without_probabilities_keeps_its_own_calls(classes):
    training, values = patients(30, 0, classes, effect=1), patients(40, 1).values
    probabilities = fit_estimator(RidgeClassifier(), task_of(training.labels), training).predict(
        values
    )
    assert (probabilities.argmax(axis=1) == RidgeClassifier().fit(*training).predict(values)).all()
    assert len(np.unique(probabilities[:, 0])) == 40


def test_debug_runs_in_this_process_from_the_users_file_and_stores_nothing(run, tmp_path):
    (tmp_path / "helpers.py").write_text(
        "import os\ndef prepare(x):\n    raise OSError(os.getpid(), __file__)\n"
    )
    study = write_study(
        tmp_path, models={"svm": {}, "mine": {"class": "net.py:Net", "input": "vector"}}
    )
    command = ["run", str(study), "--debug", "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(app, command).exception.args == (
        os.getpid(),
        str(tmp_path / "helpers.py"),
    )
    assert CliRunner().invoke(app, [*command, "--model", "svm"]).stdout.startswith("svm on toy")
    assert not (tmp_path / "out").exists()


def test_variants_have_their_own_rows_and_genes_and_share_equal_trials(tmp_path, trained):
    models = {
        "svm": {"C": 1},
        "same": {"kind": "svm", "C": 1},
        "wide": {"kind": "svm", "C": 1, "nodes": {"count": "all"}},
        "svm_all_genes": {"C": 1},
    }
    results = omicsbench.run(write_study(tmp_path, models=models), tmp_path / "out")
    assert set(results.leaderboard["model"]) == set(models)
    # With 20 genes, filters of 50, 100 and 500 all keep every one.
    assert len(trained) == 3 * 2
    assert results.plan.query("model == 'svm_all_genes'")["nodes"].nunique() == 3


def test_code_from_a_folder_added_to_the_path_enters_the_id(run, tmp_path):
    (tmp_path / "lib").mkdir()
    far = (tmp_path / "helpers.py").rename(tmp_path / "lib/far_helpers.py")
    added = f"import sys; sys.path.append({str(far.parent)!r}); import far_helpers as helpers"
    (tmp_path / "net.py").write_text(NET.replace("import helpers", added))
    assert run()[0].complete
    far.write_text("def prepare(x):\n    return 0 * x\n")
    results, trained = run()
    assert trained == {"mine"}
    assert set(results.trials.query("model == 'mine'")["flags"]) == {"one_class"}


def test_rebound_parameters_train_and_sparse_buffers_do_no_harm(run, tmp_path):
    masked = NET.replace(
        "        from pieces",
        "        self.head.weight.data = self.head.weight.data * 1\n        from pieces",
    ).replace(
        "        self.head = nn",
        "        self.register_buffer('mask', torch.eye(2).to_sparse())\n        self.head = nn",
    )
    (tmp_path / "net.py").write_text(f"import torch\n{masked}")
    results, _ = run(lr=0.1, max_epochs=10)
    assert results.trials.query("model == 'mine'")["test_f1_macro"].min() > 0.8


READER = """
import pyarrow.csv
from sklearn.naive_bayes import GaussianNB

def load(path):
    if path.endswith("arrow"):
        return pyarrow.csv.read_csv(path)[0][0].as_py()
    with open(path) as file:
        return float(file.read().split()[-1])

{at_import}

class Net(GaussianNB):
    def __init__(self, path=None):
        super().__init__()
        self.path = path

    def fit(self, x, y):
        with open({log!r}, "a") as log:
            log.write("fitted")
        self.weight = {weight}
        return super().fit(x * self.weight, y)
"""


@pytest.mark.parametrize(
    ("name", "at_import", "weight"),
    [
        ("by_py", "W = load(FOLDER + '/by_' + 'py')", "W"),
        ("by_py", "", "load(f'{FOLDER}/by_py')"),
        ("by_arrow", "", "load(self.path)"),
    ],
    ids=["on import", "by a computed name", "by a library in C"],
)
def test_a_model_is_trained_again_when_a_file_that_it_read_has_changed(
    tmp_path, trained, name, at_import, weight
):
    at_import = f"FOLDER = {str(tmp_path)!r}\n{at_import}"
    code = READER.format(at_import=at_import, weight=weight, log=str(tmp_path / "log"))
    (tmp_path / "net.py").write_text(code)
    mine = {"class": "net.py:Net", "path": str(tmp_path / "by_arrow")}
    study = write_study(tmp_path, models={"mine": mine, "svm": {"C": 1}})

    def run(weight):
        trained.clear()
        (tmp_path / name).write_text(f"weight\n{weight}\n")
        results = omicsbench.run(study, tmp_path / "out")
        assert results.complete
        return {one.model_name for one in trained}, np.stack(results.predictions["probabilities"])

    (_, first), (nothing, _), (again, second) = run(1), run(1), run(9)
    assert (nothing, again, run(9)[0]) == (set(), {"mine"}, set())
    assert not np.allclose(first, second)
    (tmp_path / name).write_text("weight\n5\n")
    with pytest.raises(InputError, match="the model's own data of toy changed after the study ran"):
        omicsbench.explain(tmp_path / "out", model="mine")


@pytest.mark.parametrize("returned", ["np.log(p)", "p * 100", "p[:, :1].repeat(2, 1)"])
def test_what_are_no_probabilities_fails_the_trial_by_name(tmp_path, trained, returned):
    (tmp_path / "net.py").write_text(
        "import numpy as np\nfrom sklearn.linear_model import LogisticRegression\n"
        "class Net(LogisticRegression):\n    def predict_proba(self, x):\n"
        f"        p = super().predict_proba(x)\n        return {returned}\n"
    )
    results = omicsbench.run(
        write_study(tmp_path, models={"mine": {"class": "net.py:Net"}}), tmp_path / "out"
    )
    assert results.trials["error"].str.contains("Net.predict_proba returned no probabilities").all()


def test_predict_finds_what_a_module_imports_only_when_it_runs(run):
    results, _ = run()
    found = omicsbench.predict(results, results.path.parent / "data.csv", model="mine")
    assert found.table.notna().all(axis=None)


def test_a_module_that_requires_input_channels_gets_them_for_one_layer_too(run, tmp_path):
    (tmp_path / "net.py").write_text(NET.replace("width=4", "input_channels"))
    assert run()[0].complete
