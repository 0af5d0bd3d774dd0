from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omicsbench import InputError
from omicsbench.core.splits import repeated_splits
from omicsbench.core.tasks import Regression
from omicsbench.study.splits import column_split
from support import cohort_from


def cohort_of(labels, parts=None):
    samples = [f"s{number:03}" for number in range(len(labels))]
    return cohort_from(samples, ["g"], np.zeros((len(labels), 1)), labels, parts=parts)


@given(sizes=st.lists(st.integers(5, 40), min_size=2, max_size=4), folds=st.integers(2, 5))
def test_parts_are_disjoint_stratified_and_test_everyone_once(sizes, folds):
    cohort = cohort_of([f"c{label}" for label, size in enumerate(sizes) for _ in range(size)])
    splits = repeated_splits(cohort, folds=folds, repeats=2, seed=0)
    everyone = list(range(sum(sizes)))
    assert [split.number for split in splits] == list(range(2 * folds))
    for repeat in (splits[:folds], splits[folds:]):
        assert sorted(np.concatenate([split.test for split in repeat])) == everyone
    for split in splits:
        parts = (split.train, split.validation, split.test)
        assert sorted(np.concatenate(parts)) == everyone
        train, validation, test = (np.bincount(cohort.labels[p], None, len(sizes)) for p in parts)
        assert min(*train, *validation, *test) >= 1
        assert (np.abs(test - np.array(sizes) / folds) < 1).all()
        assert (np.abs(validation - 0.2 * (train + validation)) < 1).all()


def test_more_repeats_keep_the_earlier_splits_and_a_seed_changes_them():
    def drawn(**options):
        splits = repeated_splits(cohort_of(["a", "b"] * 20), folds=4, **options)
        return [(*split.test, *split.validation) for split in splits]

    assert drawn(repeats=3, seed=0)[:4] == drawn(repeats=1, seed=0) != drawn(repeats=1, seed=1)
    assert len(set(drawn(repeats=3, seed=0))) == 12


def test_a_small_class_is_refused_by_name():
    with pytest.raises(InputError, match="fewer in 'rare'"):
        repeated_splits(cohort_of(["common"] * 30 + ["rare"] * 4), folds=5, repeats=1, seed=0)


def test_a_column_gives_the_split():
    parts = ["test", "TEST", "Train", "train", "validation", "validation"]
    split = column_split(cohort_of(["a", "b"] * 3, parts), "part")
    assert [*split.train, *split.validation, *split.test] == [2, 3, 4, 5, 0, 1]


@pytest.mark.parametrize(
    ("last", "message"), [("val", "has 'val' for 1 sample"), ("train", "of 'b' in validation")]
)
def test_a_bad_split_column_is_refused(last, message):
    parts = ["test", "test", "train", "train", "validation", last]
    with pytest.raises(InputError, match=message):
        column_split(cohort_of(["a", "b"] * 3, parts), "part")


def regression_of(outcomes, **facts):
    cohort = cohort_of(["a", "b"] * (len(outcomes) // 2))
    return replace(cohort, task=Regression(), labels=outcomes, **facts)


def test_a_regression_takes_more_folds_than_a_bin_has_patients():
    splits = repeated_splits(regression_of(np.arange(90.0)), folds=20, repeats=1, seed=0)
    assert {len(split.test) for split in splits} == {4, 5}


def test_a_regression_of_few_groups_validates_on_a_fifth_of_them():
    groups = np.arange(10).repeat(10)
    cohort = regression_of(groups + np.arange(100) / 1e3, groups=tuple(map(str, groups)))
    splits = repeated_splits(cohort, folds=5, repeats=1, seed=0)
    assert {(len(split.train), len(split.validation)) for split in splits} == {(60, 20)}
