"""Tables are joined by their real ids, whatever else matches."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pydantic import ValidationError

from omicsbench import InputError
from support import make_tables, read_files

DATA, SAMPLES = make_tables(24)
SAMPLES = SAMPLES[["status"]]
SHUFFLED = SAMPLES.sample(frac=1, random_state=1)
ORDER = np.random.default_rng(0).permutation(24) + 1
CLEAN = read_files(DATA, SAMPLES)


@pytest.fixture(params=[0, 1], ids=["pandas", "R"])
def numbered(request, tmp_path):
    def write(table):
        path = tmp_path / f"{len([*tmp_path.iterdir()])}.csv"
        table.set_axis(np.arange(len(table)) + request.param).to_csv(path)
        return path

    return write


def assert_labels_fit(cohort):
    label_of = dict(zip(DATA["g0000"], SAMPLES["status"], strict=True))
    labels = [cohort.task.classes[label] for label in cohort.labels]
    assert labels == [label_of[value] for value in cohort.layer.values[:, 0]]


def test_two_sample_tables_are_joined_by_their_id(numbered):
    whole = SAMPLES.assign(patient=[f"P{n}" for n in range(24)], tube=ORDER).reset_index()
    first, second = whole[["sample", "patient"]], whole[["patient", "status"]][::-1]
    cohort = read_files(DATA, [numbered(first), numbered(second)])
    assert cohort.content_hash() == CLEAN.content_hash()
    with pytest.raises(InputError, match="row numbers do not count"):
        read_files(DATA, [numbered(first), numbered(second.rename(columns={"patient": "who"}))])
    with pytest.raises(InputError, match="by 'patient', 'tube', which pair their rows differently"):
        read_files(DATA, [first.assign(tube=ORDER), second.assign(tube=ORDER)])


def test_row_numbers_never_stand_in_for_ids_that_do_not_match(numbered):
    data, samples = numbered(DATA.reset_index()), SHUFFLED.reset_index()
    with pytest.raises(InputError, match=r"share no sample id.*'s000'.*'S013'"):
        read_files(data, numbered(samples.assign(sample=samples["sample"].str.upper())))
    with pytest.raises(InputError, match="share no sample id"):
        read_files(DATA.set_axis([f"X{n + 1}" for n in range(24)]).T, numbered(samples))
    samples.loc[10:, "sample"] += "z"
    cohort = read_files(data, numbered(samples))
    assert len(cohort.samples) == 10
    assert_labels_fit(cohort)


def test_row_numbers_join_tables_that_have_nothing_else(numbered):
    cohort = read_files(numbered(DATA), numbered(SAMPLES))
    assert_labels_fit(cohort)
    assert "joined by row number" in cohort.notes[0]


def test_ids_that_count_from_one_are_ids():
    data, samples = (t.set_axis(pd.RangeIndex(1, 25, name="id")) for t in (DATA, SAMPLES))
    entrez = data.set_axis([1, 2, 9, 10, *range(12, 28)], axis=1)
    with pytest.raises(InputError, match="both the rows and the columns"):
        read_files(entrez, samples)
    data.insert(0, "run_order", ORDER)
    for keys in ({"keep": "run_order"}, {"sample_id": "id", "ignore": "run_order"}):
        assert_labels_fit(read_files(data, samples[::-1], **keys))
    with pytest.raises(InputError, match=r"'id', 'run_order' of .* could each hold the sample ids"):
        read_files(data, samples.rename_axis("tube"))
    assert_labels_fit(read_files(data, samples.rename_axis("tube"), ignore="run_order"))


@pytest.mark.parametrize("keys", [{}, {"sample_id": "patient"}])
def test_samples_take_their_patients_row(keys):
    patients = [f"P{n % 12}" for n in range(24)]
    table = SAMPLES[:12].set_axis(pd.Index(patients[:12], name="patient"))[::-1]
    for data in (DATA.assign(patient=patients), DATA.set_axis(pd.Index(patients, name="patient"))):
        cohort = read_files(data, table, **keys)
        assert_labels_fit(cohort)
        assert (len(cohort.samples), len(set(cohort.groups))) == (24, 12)


def test_gene_names_may_follow_the_samples(numbered):
    last = DATA.T.assign(gene=DATA.columns).reset_index(drop=True)
    for data, keys in [(last, {}), (numbered(last), {}), (last, {"gene_id": "gene"})]:
        assert read_files(data, SAMPLES, **keys).content_hash() == CLEAN.content_hash()
    for data, samples in [(last.assign(about="a gene"), SAMPLES), (last, SAMPLES[1:])]:
        with pytest.raises(InputError, match="'s000', seems to hold a sample"):
            read_files(data, samples)


def test_other_tables_in_memory_are_read_or_refused():
    assert read_files(pa.Table.from_pandas(DATA), SAMPLES).content_hash() == CLEAN.content_hash()
    with pytest.raises(InputError, match="has no columns"):
        read_files(DATA, pd.DataFrame(index=range(24)))
    with pytest.raises(ValidationError, match="expected a file, a pandas DataFrame"):
        read_files(type("Lazy", (), {"columns": []})(), SAMPLES)


def test_a_second_sample_table_may_have_several_rows_per_patient():
    patients = [f"P{n % 12}" for n in range(24)]
    samples = pd.DataFrame({"sample": DATA.index, "patient": patients})
    people = pd.DataFrame({"patient": patients[:12], "status": SAMPLES["status"][:12].to_numpy()})
    treatments = pd.concat(
        [people.assign(drug="a"), people[:5].assign(drug="b")], ignore_index=True
    )
    for tables in ([people, samples], [samples, treatments], [treatments, samples]):
        cohort = read_files(DATA, tables)
        assert_labels_fit(cohort)
        assert (len(cohort.samples), len(set(cohort.groups))) == (24, 12)
    with pytest.raises(InputError, match="with different values of 'drug'"):
        read_files(DATA, [samples, treatments], covariates="drug")
