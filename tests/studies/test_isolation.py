"""Nothing that a user's model does in a trial reaches another, and all its parameters train."""

import os

import pandas as pd
import pytest
import torch

import omicsbench
from omicsbench.runner import study_run
from omicsbench.runner.devices import Hardware
from support import run_here, write_study

MODELS = """
import os
import numpy as np
import torch
from sklearn.naive_bayes import GaussianNB
from torch import nn

FITS = []
NOISE = torch.randn(12)


class Vandal(nn.Module):
    def __init__(self, nodes, classes, width=1):
        super().__init__()
        FITS.append(self)
        self.head = nn.Linear(nodes, classes)
        os.environ["LEFT_BEHIND"] = "1"
        torch.set_float32_matmul_precision("high")

    def forward(self, x, graph):
        graph.looped.data *= 0.9
        graph.adjacency.data[:] = 0
        h = graph.aggregation(graph.looped)(x)[..., 0].T
        return self.head(h + NOISE * len(FITS))


class Shuffler(GaussianNB):
    def fit(self, x, y):
        super().fit(x, y)
        np.random.shuffle(y)
        return self


class Patcher(GaussianNB):
    def fit(self, x, y):
        from omicsbench.models.linear import ridge
        ridge.fit_ridge = None
        return super().fit(x, y)


class Late(nn.Module):
    def __init__(self, nodes, classes, made="first"):
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(classes))
        self.made, self.calls, self.hidden = made, 0, []

    def forward(self, x):
        self.calls += 1
        if self.made == "each time" or self.calls == (3 if self.made == "third" else 1):
            self.hidden = [nn.Parameter(torch.zeros(x.shape[1], len(self.bias)))]
            if self.made != "in a list":
                self.weight = self.hidden[0]
        return self.bias + sum((x @ weight for weight in self.hidden), 0 * x[:, :1])
"""
GCN = {"hidden": 4, "readout": "flatten"}
VANDAL = {"class": "mine.py:Vandal", "input": "shared"}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "mine.py").write_text(MODELS)

    def run(out, **models):
        study = write_study(tmp_path, models=models, controls=[], splits={"column": "part"})
        return omicsbench.run(study, tmp_path / out)

    return run


def assert_same_where_shared(whole, part):
    assert whole.complete
    expected = part.predictions.set_index(["trial_id", "sample"])
    found = whole.predictions.set_index(["trial_id", "sample"]).loc[expected.index]
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_model_that_edits_its_graph_and_its_process_changes_no_built_in_one(run, monkeypatch):
    monkeypatch.setattr(
        "omicsbench.runner.study_run.make_packs", lambda trials, _: [[t] for t in trials]
    )
    with run_here():
        alone = run("alone", gcn=GCN)
        assert_same_where_shared(run("after", vandal=VANDAL, gcn=GCN), alone)
    assert torch.get_float32_matmul_precision() == "highest"
    assert "LEFT_BEHIND" not in os.environ


@pytest.mark.parametrize(
    ("model", "axis"), [(VANDAL, "width"), ({"class": "mine.py:Shuffler"}, "var_smoothing")]
)
def test_nor_does_it_change_its_own_later_trials(run, monkeypatch, model, axis):
    monkeypatch.setattr("omicsbench.runner.study_run.make_packs", lambda trials, _: [trials])
    with run_here():
        whole = run("whole", mine=model | {axis: [1, 2, 3]})
        assert_same_where_shared(whole, run("last", mine=model | {axis: [3, 2]}))


def test_a_users_model_has_worker_processes_to_itself(run, monkeypatch):
    """On the real Ray, with the user's trial first and one worker."""
    monkeypatch.setattr(study_run, "choose_hardware", lambda device: Hardware(cpus=1))
    monkeypatch.setattr(study_run, "make_packs", lambda trials, _: [[t] for t in trials])
    results = run("out", patcher={"class": "mine.py:Patcher"}, ridge={})
    assert results.trials.sort_values("finished_at")["model"].tolist() == ["patcher", "ridge"]
    assert results.complete


def test_a_parameter_that_is_made_in_the_first_call_trains(run, trained):
    results = run("out", mine={"class": "mine.py:Late", "input": "vector"})
    assert results.leaderboard["auroc"].item() > 0.9


@pytest.mark.parametrize("made", ["third", "each time", "in a list"])
def test_one_that_could_not_be_trained_fails_the_trial(run, trained, made):
    results = run("out", mine={"class": "mine.py:Late", "input": "vector", "made": made})
    assert "a parameter of shape [12, 2] would never be trained" in results.failed["error"].item()
