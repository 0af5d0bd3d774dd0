import numpy as np
import pandas as pd
import pytest

from omicsbench import InputError
from support import built_in, make_tables, read_files, shared_data


@pytest.fixture
def read(tmp_path):
    def read(data, samples, label="status", **options):
        data.to_csv(tmp_path / "data.tsv", sep="\t")
        samples.to_csv(tmp_path / "samples.csv")
        return read_files(tmp_path / "data.tsv", tmp_path / "samples.csv", label=label, **options)

    return read


def test_tables_are_joined_by_id_in_any_order_and_orientation(read):
    data, samples = make_tables()
    cohort = read(data, samples)
    np.testing.assert_array_equal(cohort.layer.values, data)
    assert [cohort.task.classes[label] for label in cohort.labels] == samples["status"].tolist()
    shuffled = data.sample(frac=1, random_state=0).iloc[:, ::-1]
    for layout in (shuffled, shuffled.T):
        assert read(layout, samples[::-1]).content_hash() == cohort.content_hash()
    assert read(data, samples, label="STATUS").content_hash() == cohort.content_hash()
    assert read(data, samples.reset_index()).content_hash() == cohort.content_hash()


def test_what_is_left_out_is_said(read):
    data, samples = make_tables()
    samples.loc[["s002", "s003"], "status"] = ["", "NA"]
    samples.loc["s004", "status"] = " Case "
    data.loc["s005"] = np.nan
    cohort = read(data.drop("s000"), samples.drop("s001"))
    assert cohort.sizes() == {"case": 22, "control": 21}
    assert cohort.notes == (
        "The label 'Case' was read as 'case'.",
        "Left out 1 sample of samples.csv not found in data.tsv.",
        "Left out 1 sample of data.tsv with no row in samples.csv.",
        "Left out 2 samples whose label is blank or not among the classes.",
        "Left out 1 sample with no measured value, or next to none.",
    )


def test_classes_keep_merge_and_tell_apart(read):
    tables = make_tables(classes=("AA", "Aa", "aa", "NA"))
    merged = read(*tables, classes={"AA": "carrier", "Aa": "carrier", "aa": "aa", "NA": "NA"})
    assert merged.sizes() == {"NA": 12, "aa": 12, "carrier": 24}
    kept = read(*tables, classes={"AA": "AA", "Aa": "Aa"})
    assert kept.sizes() == {"AA": 12, "Aa": 12}


def test_a_label_copied_into_the_data_is_never_a_feature(read):
    data, samples = make_tables()
    cohort = read(data.assign(Status=(samples["status"] == "case") * 1), samples)
    assert cohort.layer.genes == tuple(data.columns)
    assert "'Status'" in cohort.notes[0]


def test_ambiguous_joins_ask_for_the_key_that_settles_them(read):
    data, samples = make_tables(patients=20, genes=20)
    square = data.set_axis(data.index, axis=1)
    with pytest.raises(InputError, match="set features: rows or features: columns"):
        read(square, samples)
    np.testing.assert_array_equal(read(square, samples, features="rows").layer.values, data.T)
    paired = samples.assign(partner=samples.index[::-1])
    with pytest.raises(InputError, match="name one with sample_id"):
        read(data, paired)
    assert read(data, paired, sample_id="partner").labels[0] == 1


def test_bad_joins_name_the_cause(read):
    data, samples = make_tables()
    with pytest.raises(InputError, match="no column 'Stats'; did you mean 'status'"):
        read(data, samples, label="Stats")
    with pytest.raises(InputError, match=r"share no sample id.*'S000'.*'s000'"):
        read(data.rename(index=str.upper), samples)
    with pytest.raises(InputError, match="repeats the sample 's000'"):
        read(data, samples.rename(index={"s001": "s000"}))
    with pytest.raises(InputError, match="needs two or more classes"):
        read(data, samples.assign(status="case"))
    with pytest.raises(InputError, match="no sample has the label 'cases'; did you mean 'case'"):
        read(data, samples, classes={"cases": "cases", "control": "control"})


def test_leukemia_is_the_published_cohort():
    cohort = built_in("leukemia")
    assert cohort.layer.values.shape == (79, 12625)
    assert cohort.sizes() == {"BCR/ABL": 37, "NEG": 42}
    assert (
        cohort.layer.values[cohort.samples.index("01005"), cohort.layer.genes.index("1000_at")]
        == 7.5973
    )


def test_planted_differs_between_classes_only_along_its_graph():
    cohort = built_in("planted")
    assert cohort.layer.values.shape == (240, 120)
    assert set(cohort.true_graph.degrees()) == {3}
    source, target = cohort.true_graph.edge_index
    for label, covariance in enumerate([2 * 0.6 / (1 + 3 * 0.6**2), 0]):
        x = cohort.layer.values[cohort.labels == label]
        assert (x.mean(), x.var()) == pytest.approx((0, 1), abs=0.04)
        assert (x[:, source] * x[:, target]).mean() == pytest.approx(covariance, abs=0.04)


def test_a_real_cohort_loads():
    folder = shared_data("cohorts/brca_er")
    cohort = read_files(folder / "expression.csv.gz", folder / "samples.csv", label="er_status")
    assert cohort.layer.values.shape == (520, 2598)
    assert cohort.sizes() == {"negative": 117, "positive": 403}


def test_row_numbers_do_not_pass_for_ids(read):
    data, samples = (t.set_axis(pd.RangeIndex(1001, 1049, name="patient")) for t in make_tables())
    cohort = read(data.reset_index(), samples[::-1].reset_index())
    assert cohort.content_hash() == read(data, samples).content_hash()


def test_labels_as_spreadsheets_and_tcga_write_them(read):
    cohort = read(*make_tables(classes=("0", "0.0", "1", "1.0", "[Not Available]", "1")))
    assert cohort.sizes() == {"0": 16, "1": 24}
    with pytest.raises(InputError, match="has no column 'case'"):
        read(*make_tables(), label="case")


def test_rs_missing_integer_is_no_age(read):
    data, samples = make_tables()
    ages = [-(2**31), *np.random.default_rng(0).integers(30, 80, 47)]
    cohort = read(data, samples.assign(age=ages), clinical="age")
    np.testing.assert_array_equal(
        cohort.layers["clinical"].covariates.columns["age"], [np.nan, *ages[1:]]
    )


def test_a_last_full_stop_makes_no_new_class(read):
    data, samples = make_tables(classes=("pos", "neg"))
    samples.loc["s000", "status"] = "pos."
    assert read(data, samples).sizes() == {"neg": 24, "pos": 24}
