"""Survival and continuous labels, layers, and clinical variables, as they are read."""

import numpy as np
import pandas as pd
import pytest

from omicsbench import InputError
from omicsbench.fitting.prepared import PreparedSplit
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.io.formats.files import read_table
from omicsbench.io.join import join, matching_rows
from omicsbench.io.keys import Layout
from omicsbench.io.sample_table import read_sample_tables
from omicsbench.steps.selection import GeneSelection
from omicsbench.steps.selectors import SELECTORS
from omicsbench.study.load import load_study
from omicsbench.study.nodes import Nodes
from outcomes import LABELS, layered_study, layered_tables
from support import omicsbench_command, read_files

LAYERS, SAMPLES = layered_tables()
RNA, EVENT = LAYERS["rna"], SAMPLES["os_event"]


def survival(event=EVENT, heading="os_event", time=SAMPLES["os_months"], **keys):
    samples = pd.DataFrame({"os_months": time, heading: event})
    return read_files(RNA, samples, label={"time": "os_months", "event": heading, **keys})


def inputs_of(task="survival", layers=LAYERS, samples=SAMPLES, **cohort):
    return read_inputs(load_study(layered_study(task, (layers, samples), cohort)))[0]


@pytest.mark.parametrize(
    "words",
    [
        (0, 1),
        (0.0, 1.0),
        (False, True),
        ("no", "YES"),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
    ],
)
def test_events_are_read_in_their_usual_spellings(words):
    cohort = survival(EVENT.map(dict(enumerate(words))))
    np.testing.assert_array_equal(cohort.labels, SAMPLES[["os_months", "os_event"]])


@pytest.mark.parametrize(
    ("heading", "words", "event"),
    [
        ("status", (1, 2), 2),
        ("censorship", (1, 0), 0),
        ("CNSR", (1, 0), 0),
        ("overall_survival", (1, 0), 0),
        ("disease_free_5y", ("yes", "no"), "no"),
        ("no_relapse", (1, 0), 0),
        ("status", ("1:Alive", "0:Dead"), "0:Dead"),
        ("status", ("1:Survived", "0:Died"), "0:Died"),
        ("status", ("1:DiseaseFree", "0:Recurred/Progressed"), "0:Recurred/Progressed"),
        ("is_alive", (True, False), False),
        ("os", "AB", "b"),
    ],
)
def test_an_event_in_doubt_is_refused_until_it_is_named(heading, words, event):
    cells = EVENT.map(dict(enumerate(words)))
    with pytest.raises(InputError, match=f"'{heading}' has .* with event_value"):
        survival(cells, heading)
    np.testing.assert_array_equal(survival(cells, heading, event_value=event).labels[:, 1], EVENT)
    with pytest.raises(InputError, match="has no value '7'"):
        survival(cells, heading, event_value=7)


def test_words_settle_the_direction_under_any_heading():
    cohort = survival(EVENT.map({0: "censored", 1: "death"}), "censoring")
    np.testing.assert_array_equal(cohort.labels[:, 1], EVENT)


def test_a_blank_time_or_event_leaves_the_sample_out():
    time = SAMPLES["os_months"].astype(object).mask(SAMPLES.index == "s003", "[Not Available]")
    cohort = survival(EVENT.mask(SAMPLES.index == "s004"), time=time)
    assert set(SAMPLES.index) - set(cohort.samples) == {"s003", "s004"}


def test_markers_hold_for_every_column_but_zero_stays_a_value_there():
    samples = SAMPLES.assign(age=SAMPLES["age"].fillna("?"), nodes=np.arange(90) % 4)
    keys = {"missing": [0, "?"], "clinical": "nodes", "covariates": "age"}
    cohort = read_files(RNA, samples, **LABELS["survival"], **keys)
    np.testing.assert_array_equal(cohort.labels, SAMPLES[["os_months", "os_event"]])
    nodes = cohort.layers["clinical"].covariates.columns["nodes"]
    np.testing.assert_array_equal(nodes, samples["nodes"])
    np.testing.assert_array_equal(cohort.layer.covariates.columns["age"], SAMPLES["age"])
    samples.loc["s001", "status"] = "?"
    assert read_files(RNA, samples, **keys).task.classes == ("case", "control")


@pytest.mark.parametrize(("thousands", "decimal"), [(",", "point"), (".", "comma")])
def test_days_with_a_separator_of_thousands_are_no_fractions(thousands, decimal):
    days = (30 * SAMPLES["os_months"]).round().astype(int)
    samples = SAMPLES.assign(os_months=days.map("{:,}".format).str.replace(",", thousands))
    with pytest.raises(InputError, match=r"'os_months': .* thousands separator; set decimal"):
        read_files(RNA, samples, **LABELS["survival"])
    cohort = read_files(RNA, samples, **LABELS["survival"], decimal=decimal, clinical="level")
    np.testing.assert_array_equal(cohort.labels[:, 0], days)
    levels = cohort.layers["clinical"].covariates.columns["level"]
    np.testing.assert_array_equal(levels, SAMPLES["level"])


@pytest.mark.parametrize("keys", [{}, {"task": "classification"}, {"classes": ["1,000", "500"]}])
def test_the_name_of_a_class_needs_no_decimal_mark(keys):
    samples = SAMPLES.assign(status=np.resize(["1,000", "500"], 90))
    assert read_files(RNA, samples, **keys).sizes() == {"1,000": 45, "500": 45}


def test_blanks_on_one_side_of_the_event_are_refused():
    time = SAMPLES["os_months"]
    for keys, side in (
        ({"time": time.where(EVENT == 1)}, "without"),
        ({"event": EVENT.where(EVENT == 1)}, "without"),
        ({"time": time.where((EVENT == 0) | (np.arange(90) < 20))}, "with"),
    ):
        with pytest.raises(InputError, match=f"blank for most patients {side} an event"):
            survival(**keys)
    assert len(survival(time=time.where(np.arange(90) < 40)).samples) == 40


def test_an_unknown_status_is_not_taken_for_a_censored_one():
    rows = np.arange(90)
    event = pd.Series(rows % 10 > 0, SAMPLES.index, float).mask(rows % 6 == 1)
    assert survival(event).sizes() == {"events": 66, "censored": 9}


def test_bad_times_and_too_few_events_are_refused_by_name():
    with pytest.raises(InputError, match="'os_months' is negative for 's002'"):
        survival(time=SAMPLES["os_months"].mask(SAMPLES.index == "s002", -1))
    with pytest.raises(InputError, match="'os_months' must hold numbers, and has '>60'"):
        survival(time=SAMPLES["os_months"].astype(object).mask(SAMPLES["os_months"] > 60, ">60"))
    with pytest.raises(InputError, match="needs 10 events, and the column 'os_event' has 9"):
        survival((np.arange(90) < 9).astype(int))


@pytest.mark.parametrize("censored", [0, 1])
def test_hardly_any_censoring_is_no_obstacle(censored):
    inputs = inputs_of(samples=SAMPLES.assign(os_event=(np.arange(90) >= censored).astype(int)))
    assert [len(split.test) for split in inputs.splits] == [30] * 3


def test_splits_keep_the_events_and_the_outcomes_spread_in_proportion():
    inputs = inputs_of()
    assert np.ptp([inputs.cohort.labels[split.test, 1].sum() for split in inputs.splits]) <= 1
    inputs = inputs_of("regression")
    low = inputs.cohort.labels < np.quantile(inputs.cohort.labels, 0.2)
    assert [low[split.test].sum() for split in inputs.splits] == [6] * 3


@pytest.mark.parametrize(
    ("time", "event"),
    [
        ("os_months", "os_event"),
        ("OS_MONTHS", "OS_STATUS"),
        ("OS.time", "OS"),
        ("days_to_relapse", "relapse"),
    ],
)
def test_an_event_is_no_class_unless_the_user_insists(time, event):
    samples = SAMPLES.rename(columns={"os_months": time, "os_event": event})
    with pytest.raises(InputError, match=f"'{event}' seems to be the event of the time '{time}'"):
        read_files(RNA, samples, label=event)
    assert read_files(RNA, samples, label=event, task="classification").task.classes == ("0", "1")
    assert read_files(RNA, samples).task.classes == ("case", "control")


def test_a_censored_time_is_no_regression_unless_the_user_insists():
    with pytest.raises(InputError, match="'os_months' seems to be the time of the event"):
        read_files(RNA, SAMPLES, label="os_months")
    assert read_files(RNA, SAMPLES, label="os_months", task="regression").task.name == "regression"
    alone = SAMPLES.drop(columns="os_event")
    assert read_files(RNA, alone, label="os_months").task.name == "regression"


def test_a_row_of_totals_is_no_patient_of_a_regression():
    table = (2**RNA).join(SAMPLES["level"])
    table.loc["Total"] = table.sum()
    assert read_files(table, label="level").samples == tuple(RNA.index)


def test_a_workbook_spells_accents_as_a_text_file_does(tmp_path):
    SAMPLES.replace("case", "re\u0301cidive").to_excel(tmp_path / "samples.xlsx")
    assert read_files(RNA, tmp_path / "samples.xlsx").task.classes == ("control", "r\u00e9cidive")


def test_many_numbers_are_a_regression_and_a_few_are_classes():
    def task(levels, **keys):
        return read_files(RNA, SAMPLES.assign(status=np.arange(90) % levels), **keys).task.name

    assert [task(3), task(40)] == ["classification", "regression"]
    with pytest.raises(InputError, match="9 different numbers of 'status' could be classes or"):
        task(9)
    assert task(9, task="regression") == task(3, task="regression") == "regression"


@pytest.mark.parametrize(("task", "column"), [("regression", "level"), ("survival", "os_months")])
def test_a_feature_that_copies_a_number_of_the_outcome_is_refused(task, column):
    data = RNA.assign(g05=8 + np.log1p(SAMPLES[column]) / 3)
    with pytest.raises(InputError, match="'g05' all but equals the label"):
        read_files(data, SAMPLES, **LABELS[task])


@pytest.mark.parametrize("task", ["regression", "survival"])
@pytest.mark.parametrize("selector", [name for name, one in SELECTORS.items() if one.reads_labels])
def test_selectors_find_the_genes_behind_any_outcome(selector, task):
    inputs = inputs_of(task, {"rna": RNA})
    prepared = PreparedSplit(inputs.cohort, inputs.splits[0], inputs.spec, 0)
    (selection,) = Nodes(select=selector, count=2).selections()
    assert prepared.select(selection).data.features.genes == ("g00", "g01")


def test_layers_are_joined_by_sample_and_each_has_its_own_keys():
    raw = (2 ** RNA[::-1]).T.drop(columns="s001")
    layers = {
        "cnv": {"data": LAYERS["cnv"][:-1], "count": 3},
        "rna": {"data": raw, "transform": "log2"},
    }
    inputs = inputs_of(layers=layers, transform="none")
    cohort, kept = inputs.cohort, RNA.index.drop(["s001", "s089"])
    assert cohort.samples == tuple(kept)
    np.testing.assert_allclose(cohort.layers["rna"].values, np.log2(2 ** RNA.loc[kept] + 1))
    np.testing.assert_array_equal(cohort.layers["cnv"].values, LAYERS["cnv"].loc[kept])
    assert cohort.samples_by_note["Left out 1 sample without the layer rna."] == ["s001"]
    prepared = PreparedSplit(cohort, inputs.splits[0], inputs.spec, 0)
    assert (
        prepared.select(*Nodes(count=5).selections()).data.features.layers
        == ("cnv",) * 3 + ("rna",) * 5
    )


@pytest.mark.parametrize("prefix", ["c", "r"])
def test_layers_with_ids_of_their_own_are_joined_through_the_sample_table(prefix):
    samples = SAMPLES.assign(
        rna_id=[f"r{n:02}" for n in range(90)], cnv_id=[f"{prefix}{89 - n:02}" for n in range(90)]
    )
    layers = {
        name: {"data": table.set_axis(samples[f"{name}_id"].tolist()), "sample_id": f"{name}_id"}
        for name, table in LAYERS.items()
    }
    np.testing.assert_array_equal(read_files(layers, samples).layers["cnv"].values, LAYERS["cnv"])


def test_a_pattern_joins_layers_without_a_sample_table():
    tables = LAYERS | {"rna": RNA.join(SAMPLES["status"])}
    layers = {name: table.add_suffix(f"_{name}", axis=0) for name, table in tables.items()}
    cohort = read_files(layers, sample_pattern=r"s\d+")
    np.testing.assert_array_equal(cohort.layers["cnv"].values, LAYERS["cnv"])


def test_tables_in_memory_are_named_by_what_they_hold():
    assert [one.reason for one in read_files(RNA[1:], SAMPLES[:-1]).dropped] == [
        "a sample of the sample table not found in the data table",
        "a sample of the data table with no row in the sample table",
    ]
    with pytest.raises(InputError, match="the table of cnv and the sample table share no sample"):
        read_files(LAYERS | {"cnv": LAYERS["cnv"].rename(str.upper)}, SAMPLES)


def test_two_samples_that_the_sample_table_lacks_are_not_taken_for_one():
    def joined(data):
        keys = Layout(data=data, samples=SAMPLES[3:])
        return join(read_table(keys), read_sample_tables(keys), keys, ())

    first, other = joined(RNA.drop("s001")), joined(LAYERS["cnv"][1:])
    assert matching_rows(first, range(3), other, range(89)).tolist() == [-1, 1, 2]


def test_a_column_to_ignore_need_only_be_in_one_layer():
    layers = LAYERS | {"rna": RNA.assign(purity=np.linspace(0, 1, 90))}
    assert read_files(layers, SAMPLES, ignore="purity").layer.genes == tuple(RNA)
    with pytest.raises(InputError, match="no column 'purty'; did you mean 'purity'"):
        read_files(layers, SAMPLES, ignore="purty")


def test_a_sample_that_only_a_later_layer_has_is_named_among_the_dropped():
    (dropped,) = read_files(LAYERS | {"rna": RNA[1:]}, SAMPLES[1:]).dropped
    assert dropped[1:3] == ("s000", "a sample of the table of cnv with no row in the sample table")


def test_layers_beside_data_do_not_silently_replace_it():
    with pytest.raises(ValueError, match="layers stand under data"):
        read_files(RNA, SAMPLES, layers={"cnv": LAYERS["cnv"]})


def test_the_first_layer_may_hold_the_labels_for_all():
    first = RNA.join(SAMPLES[["os_months", "os_event", "stage"]])
    cohort = read_files(
        {"rna": first, "cnv": LAYERS["cnv"][::-1]}, clinical="stage", **LABELS["survival"]
    )
    assert [len(layer.genes) for layer in cohort.layers.values()] == [12, 8, 0]
    np.testing.assert_array_equal(cohort.layers["cnv"].values, LAYERS["cnv"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layers": {"a": RNA[:45], "b": RNA[45:]}}, "no sample is in all of the layers 'a', 'b'"),
        ({"layers": {"clinical": RNA}}, "none named 'clinical'"),
        ({"layers": {"a": {"data": RNA, "label": "x"}}}, "'label' is a key of the cohort"),
        ({"layers": [RNA, RNA]}, "layers stand under data, by name"),
        ({"label": {"time": "os_months"}}, "has time and event"),
        ({"classes": "a"}, "classes is a key of classification"),
        ({"clinical": "agee"}, "did you mean 'age'"),
        ({"clinical": "sample"}, "'sample' does not vary, or has no two categories"),
        ({"covariates": "os_months"}, "'os_months' is the label"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        inputs_of(**keys | ({"clinical": ["age", keys["clinical"]]} if "clinical" in keys else {}))


@pytest.mark.parametrize(
    ("task", "cells"),
    [
        ("classification", SAMPLES["status"] + np.where(np.arange(90) % 2, " A", " B")),
        ("regression", np.exp(SAMPLES["level"] / 50)),
        ("survival", EVENT.map({0: "well", 1: "gone"})),
        ("survival", (30 * SAMPLES["os_months"]).where(EVENT == 1)),
        ("survival", SAMPLES["stage"].replace("", "I").where(EVENT == 1)),
        ("classification", SAMPLES["level"].round(-1).where(SAMPLES["status"] == "case")),
    ],
)
def test_a_clinical_variable_that_defines_the_outcome_is_refused_unless_allowed(task, cells):
    keys = {"samples": SAMPLES.assign(sign=cells), "clinical": ["age", "sign"]}
    with pytest.raises(InputError, match="clinical variable 'sign' all but defines"):
        inputs_of(task, **keys)
    assert inputs_of(task, **keys, allow_clinical="sign").spec.clinical == ["age", "sign"]


def test_clinical_variables_are_encoded_on_training_rows_and_never_dropped():
    samples = SAMPLES.assign(part=["train"] * 50 + ["validation"] * 15 + ["test"] * 25)
    samples.loc["s089", ["stage", "age"]] = ["IV", np.nan]
    study = layered_study("survival", (LAYERS, samples), {"clinical": ["age", "stage"]})
    (inputs,) = read_inputs(load_study(study | {"splits": {"column": "part"}}))
    selection = GeneSelection("anova", 2, layers=("rna", "clinical"))
    data = PreparedSplit(inputs.cohort, inputs.splits[0], inputs.spec, 0).select(selection).data
    age, *bends = data.features.genes[2:-3]
    assert (age, bends[0], len(bends)) == ("age", "age from 36 to 53", 5)
    assert data.features.genes[-3:] == ("stage=I", "stage=II", "stage=III")
    assert data.features.blocks == ("", *["age"] * 5, *["stage"] * 3)
    np.testing.assert_allclose(data.parts["train"].values.mean(axis=0), 0, atol=1e-6)
    assert not data.parts["test"].values[-1, 2:].any()


def test_a_model_that_cannot_do_the_task_or_a_foreign_metric_is_refused_before_any_work():
    classifier = {"mine": {"class": "sklearn.linear_model:LogisticRegression"}}
    for keys, message in (
        ({"models": ["ridge", "svm"]}, "'svm' cannot do survival"),
        ({"models": classifier}, "'mine' cannot do survival"),
        ({"metric": "auroc"}, "auroc is no metric of survival"),
    ):
        with pytest.raises(InputError, match=message):
            read_inputs(load_study(layered_study("survival", (LAYERS, SAMPLES), **keys)))


def test_the_command_line_takes_layers_survival_and_clinical_variables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in (LAYERS | {"clinic": SAMPLES}).items():
        table.to_csv(f"{name}.csv")
    line = "--data rna.csv --data copies=cnv.csv --samples clinic.csv"
    line += " --time os_months --event os_event"
    ran = omicsbench_command("plan", *line.split(), "--clinical", "age", "--save", "study.yaml")
    assert "12 genes of rna, 8 genes of copies, 1 clinical variable" in ran.stdout
    assert omicsbench_command("plan", "study.yaml").stdout == ran.stdout
    twice = omicsbench_command("plan", *line.split(), "--data", "rna.csv")
    assert (twice.exit_code, "two layers the name 'rna'" in twice.stderr) == (2, True)
