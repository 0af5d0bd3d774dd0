import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.utils import shuffle

from omicsbench import InputError
from omicsbench.core.splits import ogbench_split, repeated_splits
from omicsbench.study.splits import column_split, leave_out_splits
from support import cohort_from, make_tables, read_files

DATA, SAMPLES = make_tables()
PAIRS = [f"p{number // 2}" for number in range(len(DATA))]


def assert_paired(cohort):
    assert cohort.group_numbers().tolist() == [number // 2 for number in range(48)]


def cohort_of(labels, **facts):
    samples = [f"s{number:03}" for number in range(len(labels))][::-1]
    return cohort_from(samples, ["g"], np.zeros((len(labels), 1)), labels, **facts)


@pytest.mark.parametrize("column", ["Patient ID", "donor", "bcr_patient_barcode", "SUBJECT_NO"])
def test_a_patient_column_groups_unless_the_study_says_otherwise(column):
    samples = SAMPLES.assign(**{column: PAIRS})
    for tables in ((DATA, samples), (samples.join(DATA),)):
        assert_paired(cohort := read_files(*tables))
        assert f"Found 48 samples that share a patient in the column {column!r}." in cohort.notes
        assert read_files(*tables, group=column).groups == tuple(PAIRS)
        assert read_files(*tables, group="none").groups is None


def test_only_the_samples_that_are_used_count_as_repeats():
    samples = SAMPLES.assign(patient=PAIRS, status=["a", "", "b", ""] * 12)
    assert read_files(DATA, samples).groups is None


def test_pairs_that_hide_in_barcodes_or_a_last_letter_are_found():
    lettered = SAMPLES.assign(individual=[p + "AB"[n % 2] for n, p in enumerate(PAIRS)])
    assert_paired(read_files(DATA, lettered))
    cohort = read_files(DATA, lettered, group="individual", group_pattern=r"^(.*\d)")
    assert cohort.groups == tuple(PAIRS)

    barcodes = [f"TCGA-AB-{n // 2:04}-{n % 2}1A" for n in range(len(DATA))]
    tables = DATA.set_axis(barcodes), SAMPLES.set_axis(barcodes)
    assert_paired(read_files(*tables))
    assert len(set(read_files(*tables, group_pattern="^.{12}").groups)) == 24


def test_several_runs_of_one_sample_are_grouped():
    runs = pd.concat(DATA.rename(index=f"run_{{}}_{n}.d".format) for n in (1, 2))
    for group in ({}, {"group": "none"}):
        cohort = read_files(runs.T, SAMPLES, sample_pattern=r"_(s\d+)_", **group)
        assert cohort.groups == tuple(DATA.index.repeat(2))
        assert cohort.labels.tolist() == [0, 0, 1, 1] * 24


def test_a_sample_without_a_group_is_refused():
    with pytest.raises(InputError, match="'patient' is blank for 's000'"):
        read_files(DATA, SAMPLES.assign(patient=["", *PAIRS[1:]]), group="patient")
    with pytest.raises(InputError, match="group_pattern finds nothing for 's000'"):
        read_files(DATA, SAMPLES, group_pattern="[1-9]")


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=4), min_size=20, max_size=40))
def test_no_split_divides_a_group(members):
    groups = [f"p{number}" for number, labels in enumerate(members) for _ in labels]
    assume(len(set().union(*members)) > 1)
    cohort = cohort_of([label for labels in members for label in labels], groups=groups)
    assume(cohort.counts().min() >= 5)
    splits = repeated_splits(cohort, folds=5, repeats=1, seed=0)
    assert sorted(np.concatenate([split.test for split in splits])) == [*range(len(groups))]
    for split in splits:
        parts = [
            set(np.array(cohort.groups)[p]) for p in (split.train, split.validation, split.test)
        ]
        assert sum(map(len, parts)) == len(members)
        for rows in (split.train, split.validation):
            assert len(set(cohort.labels[rows])) == len(cohort.task.classes)


def test_repeats_of_grouped_splits_differ():
    cohort = cohort_of(["a", "b"] * 24, groups=PAIRS)
    splits = repeated_splits(cohort, folds=4, repeats=3, seed=0)
    assert len({tuple(split.test) for split in splits}) == 12


def test_each_site_is_left_out_once():
    cohort = cohort_of(["a", "b"] * 15, parts=["Kiel"] * 10 + ["Lund"] * 19 + ["lund"])
    splits = leave_out_splits(cohort, "site", seed=0)
    assert [(split.left_out, len(split.test)) for split in splits] == [("Kiel", 10), ("Lund", 20)]
    with pytest.raises(InputError, match=r"without 'x', .* left with no patient of 'a'"):
        leave_out_splits(cohort_of(["a", "b"] * 5, parts=["x", "y"] * 5), "site", seed=0)


def test_a_given_split_may_not_divide_a_group():
    parts = ["train", "train", "validation", "validation", "test", "test"]
    cohort = cohort_of(["a", "b"] * 3, parts=parts, groups=[*"pqrstp"])
    with pytest.raises(InputError, match="samples of the group 'p' into several parts"):
        column_split(cohort, "part")


@pytest.mark.parametrize(("patients", "test"), [(654, 99), (535, 81), (711, 107), (640, 96)])
def test_the_papers_split_follows_the_order_of_the_file(patients, test):
    cohort = cohort_of([*"ab" * patients][:patients])
    in_file = [cohort.samples[row] for row in cohort.file_order]
    shuffled, split = shuffle(in_file, random_state=42), ogbench_split(cohort)
    assert in_file == sorted(in_file, reverse=True)
    assert {cohort.samples[row] for row in split.train} == set(shuffled[: int(0.7 * patients)])
    assert {cohort.samples[row] for row in split.test} == set(shuffled[-test:])


@pytest.mark.parametrize(
    "column",
    [
        *("Patient #", "Patient No.", "PatientNum", "Patients", "Subject#", "Patient ID (anon)"),
        *("De-identified patient ID", "Case", "Pt", "Proband", "RID", "submitter_id"),
    ],
)
def test_patients_are_found_under_the_headings_that_clinics_use(column):
    assert_paired(read_files(DATA, SAMPLES.assign(**{column: PAIRS})))


def test_categories_and_counts_are_not_taken_for_patients():
    others = {"Case": ["yes", "no"] * 24, "pT": [*"123456"] * 8, "Samples Per Patient": 1}
    assert read_files(DATA, SAMPLES.assign(**others)).groups is None


def test_a_patient_column_counts_even_if_ignored():
    table = SAMPLES.join(DATA).set_axis(pd.Index(PAIRS, name="Patient #"))
    for keys in ({}, {"ignore": "Patient #"}):
        assert_paired(read_files(table, **keys))


def test_barcodes_are_found_in_the_sample_table():
    titles = [f"RNA of TCGA-AB-{n // 2:04}-{n % 2}1A" for n in range(48)]
    assert_paired(read_files(DATA, SAMPLES.assign(title=titles)))


def test_samples_without_a_patient_stand_alone():
    cohort = read_files(DATA, SAMPLES.assign(patient=["", "", "NA", "NA", *PAIRS[4:]]))
    assert len(set(cohort.groups)) == 26
