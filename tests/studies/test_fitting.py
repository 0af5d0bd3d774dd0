"""One route to a fit: for the worker, for a refit, and for a part of the training patients."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest

import omicsbench
from omicsbench.fitting.fitter import Fitter
from omicsbench.fitting.spec import FitSpec
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.models.catalog import MODELS
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import load_study
from support import make_tables, write_study


def fitter_of(path):
    study = load_study(path)
    (inputs,) = read_inputs(study)
    return Fitter(inputs, study.splits.seed, SELECTORS)


def predicted(fitter, model, spec):
    with model.ready():
        fit = fitter.fit(model, spec)
        return fit.fitted.predict(fit.selected.data.parts["test"].values)


def test_a_trials_spec_gives_its_predictions_without_a_worker(tmp_path, trained):
    models = {"resgcn": {"steps": 5}, "gcn": {"hidden": 4}, "ridge": {}, "forest": {"trees": 5}}
    splits = {"folds": 3, "repeats": 1, "seed": 7}
    nodes = {"count": 12, "select": ["anova", "subnetwork"]}
    keys = {"models": models, "splits": splits, "nodes": nodes, "positive_controls": False}
    study = write_study(tmp_path, **keys)
    stored = omicsbench.run(study, tmp_path / "out").predictions.query("part == 'test'")
    assert {trial.spec.control for trial in trained} == {"real", "empty", "rewired"}
    fitter = fitter_of(study)
    for trial in trained:
        expected = np.stack(stored["probabilities"][stored["trial_id"] == trial.id])
        found = predicted(fitter, trial.model, trial.spec).astype(np.float32)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("model", ["ridge", "graphlinear"])
def test_a_fit_on_a_subset_sees_no_other_training_patient(tmp_path, model):
    data, samples = make_tables(patients=90, effect=1)
    fitter = fitter_of(write_study(tmp_path / "whole", (data, samples)))
    split = fitter.inputs.splits[0]
    subset = replace(split, train=split.train[: len(split.train) // 2])
    settings, graph = ({}, "none") if model == "ridge" else ({"C": 1, "l1_ratio": 0}, "wgcna")
    spec = FitSpec(subset, GeneSelection("anova", 8), settings, graph=graph)

    others = np.setdiff1d(split.train, subset.train)
    changed = data.copy()
    changed.iloc[others] = np.random.default_rng(1).normal(size=(len(others), data.shape[1]))
    misled = fitter_of(write_study(tmp_path / "changed", (changed, samples)))
    found = predicted(fitter, MODELS[model], spec)
    np.testing.assert_array_equal(predicted(misled, MODELS[model], spec), found)
    assert not np.allclose(predicted(fitter, MODELS[model], replace(spec, split=split)), found)

    best = SelectKBest(k=8).fit(data.iloc[subset.train], samples["status"].iloc[subset.train])
    genes = fitter.inputs_of(MODELS[model], spec).training.features.genes
    assert list(genes) == best.get_feature_names_out().tolist()
