from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from omicsbench import InputError
from omicsbench.core.layer import Covariates, Layer
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.steps.combat import ComBat
from omicsbench.steps.covariates import CovariateRegression
from omicsbench.steps.preparation import Preparation
from omicsbench.steps.step import PreparationRules
from omicsbench.study.load import load_study
from omicsbench.study.nodes import Nodes
from support import TESTS, make_tables


def inputs_of(data, samples, splits=None, **keys):
    cohort = {"name": "toy", "data": data, "samples": samples, "label": "status", **keys}
    return read_inputs(load_study({"cohorts": [cohort], "splits": splits or {"repeats": 1}}))[0]


def adjusted_by(kind, values, covariates):
    layer = Layer(tuple(map(str, range(values.shape[1]))), values, covariates)
    return kind.fit(layer, PreparationRules()).transform(layer).values


def clinic(patients=96):
    data, samples = make_tables(patients)
    rng = np.random.default_rng(1)
    samples["site"] = np.array(list("abc"))[np.arange(patients) // 2 % 3]
    samples["age"] = rng.uniform(30, 80, patients).round() + 20 * (samples["site"] == "a")
    samples["sex"] = rng.choice(["f", "m"], patients)
    data = data.add(0.1 * samples["age"] + 3 * (samples["site"] == "b"), axis=0)
    return data.mask(rng.random(data.shape) < 0.1), samples


def test_combat_equals_sva():
    table = pd.read_csv(TESTS / "oracles/combat.csv")
    raw, batches = table.filter(like="raw").to_numpy(), table["batch"].to_numpy(str)
    adjusted = adjusted_by(ComBat, raw, Covariates(batches))
    # sva stops its iteration at a relative change of 1e-4.
    np.testing.assert_allclose(adjusted, table.filter(like="adjusted"), atol=2e-4)


def test_combat_copes_with_gaps_and_genes_that_are_constant_in_a_batch():
    data, samples = clinic()
    values, batches = data.to_numpy().copy(), samples["site"].to_numpy(str)
    values[batches == "a", 0], values[batches == "b", 1], values[:, 2] = np.nan, 5, batches == "c"
    adjusted = adjusted_by(ComBat, values, Covariates(batches))
    np.testing.assert_array_equal(np.isnan(adjusted), np.isnan(values))
    means = pd.DataFrame(adjusted[:, 6:]).groupby(batches).mean()
    assert (means.max() - means.min()).max() < 0.8


@pytest.mark.parametrize("within", [False, True], ids=["alone", "within batches"])
def test_covariate_slopes_equal_statsmodels_on_each_genes_observed_rows(within):
    data, samples = clinic()
    covariates = {"age": samples["age"].to_numpy(), "sex": samples["sex"].to_numpy(str)}
    traits = Covariates(samples["site"].to_numpy(str) if within else None, covariates)
    adjusted = adjusted_by(CovariateRegression, data.to_numpy(), traits)
    for column in (0, 7):
        table = samples.assign(y=data.iloc[:, column], male=(samples["sex"] == "m") * 1.0)
        slopes = smf.ols(f"y ~ age + male{' + site' * within}", table).fit().params[["age", "male"]]
        terms = table[["age", "male"]]
        expected = table["y"] - (terms - terms.mean()) @ slopes
        np.testing.assert_allclose(adjusted[:, column], expected, atol=1e-6)


@pytest.mark.parametrize("impute", ["mean", "median", "minimum"])
def test_held_out_rows_reach_no_adjustment(impute):
    inputs = inputs_of(*clinic(), batch="site", covariates=["age", "sex"], impute=impute)
    cohort, split = inputs.cohort, inputs.splits[0]
    changed = deepcopy(cohort)
    values, ages = changed.layer.values, changed.layer.covariates.columns["age"]
    values[split.test[1:]], ages[split.test[1:]] = np.nan, 1000
    values[split.validation] *= 50
    before, after = (
        PreparedSplit(one, split, inputs.spec, 0).select(*Nodes(count=8).selections()).data
        for one in (cohort, changed)
    )
    assert before.features.genes == after.features.genes
    np.testing.assert_array_equal(before.parts["train"].values, after.parts["train"].values)
    np.testing.assert_array_equal(before.parts["test"].values[0], after.parts["test"].values[0])


@pytest.mark.parametrize(("impute", "filled"), [("mean", 4), ("median", 2), ("minimum", 1)])
def test_sparse_genes_are_dropped_and_gaps_filled_from_training(impute, filled):
    training = np.array([[1, 1], [2, 2], [9, np.nan], [np.nan, np.nan], [np.nan, np.nan]])
    fitted = Preparation.fit(Layer(("a", "b"), training), PreparationRules(impute=impute))
    z = fitted.transform(Layer(("a", "b"), np.array([[np.nan, 0], [filled, 0]])))
    assert z.genes == ("a",)
    assert z.values[0] == z.values[1]


def test_an_unseen_batch_is_refused_unless_it_may_stay_unadjusted():
    with pytest.raises(InputError, match=r"batch 'a', 'b', 'c'.*unseen_batch: unadjusted"):
        inputs_of(*clinic(), {"leave_out": "site"}, batch="site")
    inputs = inputs_of(*clinic(), {"leave_out": "site"}, batch="site", unseen_batch="unadjusted")
    cohort, split = inputs.cohort, inputs.splits[0]
    combat = ComBat.fit(cohort.layer.rows(split.train), inputs.spec)
    test = cohort.layer.rows(split.test)
    np.testing.assert_array_equal(combat.transform(test).values, test.values)


def test_a_batch_that_was_taken_for_one_patient_is_refused_with_that_reason():
    data, samples = make_tables(90, 300)
    samples["plate"] = plate = np.arange(90) % 9
    data += 3 * np.random.default_rng(1).normal(size=(9, 300))[plate]
    with pytest.raises(InputError, match="seem to be one patient's; if they are not, set group"):
        inputs_of(data, samples, batch="plate")
    assert not inputs_of(data, samples, batch="plate", group="none").cohort.groups


def test_a_label_that_is_confounded_with_the_batch_is_pointed_out():
    data, samples = clinic()
    assert not any("confounded" in note for note in inputs_of(data, samples, batch="site").notes)
    samples.loc[samples["site"] == "a", "status"] = "case"
    (note,) = inputs_of(data, samples, batch="site").notes
    assert "confounded with the batch 'site'" in note
    assert "only one class in 1 level" in note


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("is_divided", [True, False])
def test_a_batch_that_divides_each_patients_samples_by_their_label_is_confounded(task, is_divided):
    data, samples = make_tables()
    patient, second = np.divmod(np.arange(len(data)), 2)
    samples["patient"], samples["plate"] = patient, second if is_divided else patient % 2
    if task == "regression":
        samples["status"] = second + np.random.default_rng(0).random(len(data))
    notes = inputs_of(data, samples, group="patient").notes
    assert any("confounded with the batch 'plate'" in note for note in notes) == is_divided


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"covariates": "Status"}, "is the label"),
        ({"covariates": "sample"}, "is one of them an id"),
        ({"covariates": "old"}, "holds numbers, and also '>89'"),
        ({"batch": "lab"}, "'lab' is blank for 's000'"),
    ],
)
def test_unusable_covariates_and_batches_are_refused(keys, message):
    data, samples = clinic()
    samples["old"] = samples["age"].astype(object).where(samples["age"] < 90, ">89")
    samples["lab"] = ["", *samples["site"][1:]]
    with pytest.raises(InputError, match=message):
        inputs_of(data, samples, **keys)
