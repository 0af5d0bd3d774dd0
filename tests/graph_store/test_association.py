import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import naive_dcor
from omicsgraph import InputError
from omicsgraph.measures import MEASURES
from omicsgraph.measures import dcor as dcor_measure
from omicsgraph.measures.measurements import Measurements
from support import TESTS

TABLE = pd.read_csv(TESTS / "oracles/expression.csv", index_col=0)


def values(store, x, measure, name="m", **options):
    return store.add_matrix(name, pd.DataFrame(x), measure=measure, **options).values[...]


def dcor_oracle(x):
    genes = np.asarray(x, float).T
    return np.array([[naive_dcor.distance_correlation(a, b) for a in genes] for b in genes])


def bicor_from_r(_):
    expected = np.zeros((TABLE.shape[1],) * 2)
    expected[np.triu_indices(len(expected), 1)] = pd.read_csv(TESTS / "oracles/pairs.csv.gz")[
        "bicor"
    ]
    return expected + expected.T + np.eye(len(expected))


ORACLES = {
    "pearson": lambda x: np.corrcoef(x, rowvar=False),
    "spearman": lambda x: stats.spearmanr(x).statistic,
    "bicor": bicor_from_r,
    "dcor": dcor_oracle,
}


@pytest.mark.parametrize("measure", MEASURES)
def test_measures_equal_their_oracles_for_any_tile_and_scheduler(store, measure):
    # The table has an outlier, ties, and a gene with no median absolute deviation.
    whole = values(store, TABLE, measure)
    np.testing.assert_allclose(whole, ORACLES[measure](TABLE), atol=1e-6)
    np.testing.assert_array_equal(whole, whole.T)
    for tile, scheduler in [(13, "threads"), (31, "synchronous"), (89, "threads")]:
        tiled = values(store, TABLE, measure, f"m{tile}", tile=tile, scheduler=scheduler)
        np.testing.assert_allclose(tiled, whole, rtol=0, atol=1e-6 if measure == "dcor" else 1e-9)


@given(patients=st.integers(2, 150), levels=st.sampled_from([2, 3, 10**6]), seed=st.integers(0, 99))
def test_the_dcor_kernel_equals_dcor_across_blocks_of_pairs(patients, levels, seed):
    x = np.random.default_rng(seed).integers(levels, size=(patients, 4)).astype(float)
    prepared = dcor_measure.prepare(x.T)
    np.testing.assert_allclose(dcor_measure.tile(prepared, prepared), dcor_oracle(x), atol=2e-5)


def test_dcor_is_zero_for_exactly_independent_genes(store):
    design = np.array(np.meshgrid([0, 0.1, 0.7], [1, 3.3], np.arange(70) / 7)).reshape(3, -1).T
    np.testing.assert_allclose(values(store, design, "dcor"), np.eye(3), atol=1e-6)


@pytest.mark.parametrize("measure", MEASURES)
def test_offsets_and_units_change_nothing_and_constant_genes_have_zero(store, measure):
    x = np.random.default_rng(0).integers(-999, 999, size=(40, 5)) / 64
    odd = np.c_[x * [1, 1e-30, 1e30, 1, 1] + [1e12, 0, 0, 0, 0], np.full(40, 0.1), [np.nan] * 40]
    matrix = store.add_matrix("odd", pd.DataFrame(odd), measure=measure)
    np.testing.assert_allclose(matrix.values[:5, :5], values(store, x, measure), atol=1e-6)
    np.testing.assert_array_equal(matrix.values[5:], np.eye(7)[5:])
    assert matrix.attrs["constant_genes"] == 2


def test_a_huge_outlier_fools_only_the_measures_that_it_should(store):
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[0] = 1e9
    found = {measure: values(store, x, measure, measure)[0, 1] for measure in MEASURES}
    assert (found["pearson"], found["dcor"]) == pytest.approx((1, dcor_oracle(x)[0, 1]), abs=1e-5)
    assert max(abs(found["spearman"]), abs(found["bicor"])) < 0.15


def pairwise_dcor(x):
    return x.corr(lambda a, b: naive_dcor.distance_correlation(a, b))


@pytest.mark.parametrize("tile", [4, 20])
@pytest.mark.parametrize(
    ("measure", "oracle"),
    [
        ("pearson", lambda x: x.corr()),
        ("spearman", lambda x: x.corr("spearman")),
        ("bicor", lambda _: pd.read_csv(TESTS / "oracles/bicor_with_gaps.csv")),
        ("dcor", pairwise_dcor),
    ],
)
def test_pairs_with_gaps_use_the_patients_that_both_have(store, measure, oracle, tile):
    x = pd.read_csv(TESTS / "oracles/with_gaps.csv")
    np.testing.assert_allclose(values(store, x + 1e6, measure, tile=tile), oracle(x), atol=1e-6)


@pytest.mark.parametrize("measure", MEASURES)
def test_genes_that_barely_overlap_have_zero(store, measure):
    x = np.tile(np.arange(40.0)[:, None], 3)
    x[:20, 0], x[29:, 1], x[30:, 2] = np.nan, np.nan, np.nan
    found = values(store, x, measure)
    assert found[0, 1] == 0  # 9 shared patients of 40
    assert found[0, 2] != 0  # 10


@pytest.mark.parametrize("measure", MEASURES)
def test_a_gene_that_is_constant_on_the_shared_patients_has_zero(store, measure):
    x = np.c_[[0.1] * 6 + [1, 2, 3, 4, 5, 6], [1, 5, 2, 7, 3, 9] + [np.nan] * 6]
    assert values(store, x, measure)[0, 1] == 0


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame([[1, 2], [np.inf, 3]]), "infinite"),
        (pd.DataFrame([[1, 2]]), "1 patient and 2 genes are too few"),
        (pd.DataFrame({"sex": ["f", "m"], "g": [1, 2]}), "'sex' are not numeric"),
        (pd.DataFrame([[1, 2], [3, 4]], columns=["g", "g"]), "repeats the gene 'g'"),
        (pd.DataFrame(np.eye(2), ["Entrez_Gene_Id", "s1"]), "annotates the genes"),
        (Measurements(["7.25", "-1.52"], ["a", "b"], np.eye(2)), "look like measurements"),
        (np.eye(3), "expected a DataFrame"),
    ],
)
def test_bad_tables_are_refused_before_anything_is_written(store, table, message):
    with pytest.raises(InputError, match=message):
        store.add_matrix("m", table)
    assert not store.path.exists()
