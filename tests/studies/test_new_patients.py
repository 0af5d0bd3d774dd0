"""What `predict` makes of gaps, oddities and outcomes in a new file with layers."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench import InputError
from omicsbench.apply import labelled
from omicsbench.core.layer import Covariates, Layer
from omicsbench.steps.preparation import Preparation
from omicsbench.steps.step import PreparationRules
from outcomes import layered_study, layered_tables
from support import run_here

LAYERS, SAMPLES = layered_tables(260, cnv=1, age=1)
SAMPLES = SAMPLES.assign(os_event=SAMPLES["os_event"] + 1, spread=1 * (np.arange(260) % 50 == 0))
NEW, CLINIC = {name: table[200:] for name, table in LAYERS.items()}, SAMPLES[200:]


def study(**cnv):
    layers = {"rna": LAYERS["rna"][:200], "cnv": {"data": LAYERS["cnv"][:200], **cnv}}
    keys = {"clinical": ["age", "stage", "spread"], "missing": ["999"]}
    keys["label"] = {"time": "os_months", "event": "os_event", "event_value": "2"}
    return layered_study("survival", (layers, SAMPLES[:200]), keys, models=["ridge"])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    with run_here():
        return omicsbench.run(study(missing=["9"]), tmp_path_factory.mktemp("study"))


@pytest.fixture
def predict(results):
    def predict(data=NEW, samples=CLINIC, model="ridge + clinical", **keys):
        return omicsbench.predict(results, data, samples=samples, model=model, **keys)

    return predict


def with_first(table, column, value):
    return table.assign(**{column: [value, *table[column][1:]]})


def test_the_studys_markers_are_gaps_in_clinical_variables_and_in_their_own_layer(predict):
    marked, blank = (
        predict(NEW | {"cnv": with_first(NEW["cnv"], "g15", cnv)}, with_first(CLINIC, "age", age))
        for cnv, age in ((9, 999), (np.nan, np.nan))
    )
    pd.testing.assert_frame_equal(marked.table, blank.table)


@pytest.mark.parametrize("unlisted", [2, 5])
def test_samples_that_the_sample_table_lacks_never_take_each_others_layers(predict, unlisted):
    data = {"rna": NEW["rna"].drop("s201"), "cnv": NEW["cnv"].drop("s200")}
    found = predict(data, CLINIC[unlisted:], "ridge").table
    assert found["sample"][found["risk"].isna()].tolist() == ["s200"]


@pytest.mark.parametrize("outcome", [{"os_event": 1}, {"os_months": "ongoing"}])
def test_an_unreadable_outcome_costs_the_predictions_only_if_it_was_named(predict, outcome):
    found = predict(samples=CLINIC.assign(**outcome))
    assert (found.scores, found.notes[-1][:17]) == (None, "There is no score")
    pd.testing.assert_frame_equal(found.table, predict().table)
    with pytest.raises(InputError):
        predict(
            samples=CLINIC.assign(**outcome), time="os_months", event="os_event", event_value="2"
        )


@pytest.mark.parametrize(("factor", "blanks"), [(365, 35), (1 / 365, 0)])
def test_a_clinical_number_in_another_unit_is_refused_unless_insisted_on(predict, factor, blanks):
    samples = CLINIC.assign(age=(factor * CLINIC["age"]).mask(np.arange(60) < blanks))
    with pytest.raises(InputError, match="most values of 'age' lie far beyond"):
        predict(samples=samples)
    assert predict(samples=samples, unadjusted=True).table.notna().all(axis=None)


def test_one_patient_with_a_rare_clinical_value_is_predicted_and_named(predict):
    found = predict({name: table[:1] for name, table in NEW.items()}, CLINIC[:1])
    assert found.table["risk"][0] == predict().table["risk"][0]
    assert "The spread of 's200' is over 5 SDs from the study's mean." in found.notes


def test_relatives_are_looked_for_in_the_values_since_z_scores_hide_calls(predict):
    with mock.patch.object(labelled, "find_relatives", wraps=labelled.find_relatives) as spy:
        predict()
    np.testing.assert_array_equal(spy.call_args.args[0][1], NEW["cnv"])


def test_on_another_platform_a_sample_without_most_genes_gets_no_prediction(predict):
    rna = NEW["rna"].copy()
    rna.iloc[0, 1:] = rna.iloc[1] = np.nan
    found = predict(NEW | {"rna": rna}, other_platform=True)
    assert found.table["risk"].isna().tolist() == [True] * 2 + [False] * 58
    assert "No prediction for 's200', 's201'" in " ".join(found.notes)


def test_a_cohort_that_was_followed_too_briefly_gets_no_brier_score(predict):
    months, events = CLINIC["os_months"], CLINIC["os_event"]
    brief = CLINIC.assign(os_months=months.clip(upper=8), os_event=events.mask(months > 8, 1))
    assert predict(samples=brief).scores["metric"].tolist() == ["c_index", "uno_c"]
    assert "integrated_brier" in predict().scores["metric"].tolist()


def test_a_study_that_now_prepares_a_layer_otherwise_is_refused(predict):
    with pytest.raises(InputError, match="the preparation of a layer of toy changed"):
        predict(model="ridge without rna", study=study(missing=["9"], clip=1))


@pytest.mark.parametrize("impute", ["median", "minimum"])
def test_a_clinical_gap_counts_as_the_average_however_genes_are_imputed(impute):
    columns = {"age": np.array([np.nan, *range(40, 46), 90]), "sex": np.array(["", *"fffmmmm"])}
    layer = Layer((), np.empty((8, 0)), Covariates(None, columns))
    z = Preparation.fit(layer, PreparationRules(impute=impute)).transform(layer).values
    assert z[0].tolist() == [0] * 9


def test_one_time_needs_no_list(predict):
    pd.testing.assert_frame_equal(predict(times=12).table, predict(times=[12]).table)


def test_a_covariate_is_read_as_the_study_read_it(tmp_path):
    keys = {"covariates": ["age"], "missing": ["999"]}
    tables = LAYERS["rna"][:200], with_first(SAMPLES[:200], "age", 999)
    with run_here():
        results = omicsbench.run(
            layered_study("regression", tables, keys, models=["ridge"]), tmp_path
        )
    marked, blank = (
        omicsbench.predict(results, NEW["rna"], samples=with_first(CLINIC, "age", age)).table
        for age in (999, np.nan)
    )
    pd.testing.assert_frame_equal(marked, blank)


def test_a_refit_keeps_each_layers_transform_though_auto_would_now_choose_another(tmp_path):
    rates = np.random.default_rng(0).lognormal(0, 1, 60)
    shallow = pd.DataFrame(np.random.default_rng(1).poisson(rates, (260, 60)), SAMPLES.index)
    layers = {"rna": LAYERS["rna"], "reads": shallow.add_prefix("r")}
    keys = layered_study("regression", (layers, SAMPLES), models=["ridge"])
    as_before = mock.patch("omicsbench.steps.transform.look_like_counts", return_value=False)
    with run_here(), as_before:
        results = omicsbench.run(keys, tmp_path)
    assert omicsbench.predict(results, layers).table["predicted"].notna().all()
