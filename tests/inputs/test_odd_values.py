"""What is no measurement, or is on another scale, is found by its values."""

import numpy as np
import pandas as pd
import pytest

from omicsbench import InputError
from omicsbench.steps.unlabelled import load_measurements
from support import load_files, make_tables, read_files, read_measurements

RNG = np.random.default_rng(0)
NOISE, SAMPLES = make_tables(80, genes=600, effect=0)
IS_CASE = (SAMPLES["status"] == "case").to_numpy()
LOGS = (NOISE + RNG.uniform(4, 12, 600)).round(3)
RAW = (2**LOGS).round(2)
COUNTS = RAW.round() + 1
LOW_COUNTS = pd.DataFrame(RNG.poisson(2 ** (LOGS - 8)), LOGS.index, LOGS.columns)
MUTATIONS = (NOISE > 1.3) * 1


def inserted(data, values, name="X7"):
    return pd.concat(
        [data.iloc[:, :300], data[[]].assign(**{name: values}), data.iloc[:, 300:]], axis=1
    )


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("data", "values"),
    [
        (LOGS, IS_CASE * 1),
        (LOGS, np.where(RNG.random(80) < 0.9, IS_CASE, 1) * 1.5 + 7.25),
        (LOGS, RNG.integers(5, 45, 80) + 35 * IS_CASE),
        (NOISE, RNG.integers(1, 5, 80)),
        (RAW, RNG.integers(30, 90, 80)),
        (COUNTS, IS_CASE + 1),
        (np.log2(LOW_COUNTS + 1), RNG.integers(30, 90, 80)),
    ],
)
def test_a_feature_unlike_the_others_is_left_out_wherever_it_stands(data, values, turned):
    table = inserted(data, values).T if turned else inserted(data, values)
    cohort = read_files(table, SAMPLES)
    assert cohort.content_hash() == read_files(data, SAMPLES).content_hash()
    assert any("'X7' of the data: unlike the other" in note for note in cohort.notes)
    assert "X7" in read_files(table, SAMPLES, keep="X7").layer.genes


@pytest.mark.parametrize(
    ("data", "low", "high"), [(LOGS, 30, 90), (LOGS, 0, 0.7), (MUTATIONS, 30, 90), (RAW, 1e7, 2e7)]
)
def test_a_feature_far_off_the_scale_of_the_others_must_be_settled(data, low, high):
    table = inserted(data, RNG.uniform(low, high, 80))
    with pytest.raises(InputError, match=r"may be clinical.*: 'X7'; list"):
        read_files(table, SAMPLES)
    assert "X7" in read_files(table, SAMPLES, keep="X7").layer.genes


@pytest.mark.parametrize("flaws", [[1, 0], [np.nan, 0], [0, 1]])
@pytest.mark.parametrize("data", [MUTATIONS, LOW_COUNTS])
def test_a_copy_of_the_label_among_features_like_it_is_refused(data, flaws):
    with pytest.raises(InputError, match="'X7' all but equals the label"):
        read_files(inserted(data, np.r_[flaws, IS_CASE[2:]]), SAMPLES)
    assert len(read_files(inserted(data, IS_CASE * 1), SAMPLES, ignore="X7").layer.genes) == 600


@pytest.mark.parametrize(
    "data",
    [
        make_tables(80, genes=600, effect=7)[0],
        np.exp(2 * make_tables(80, genes=600)[0] + 1).round(),
        LOW_COUNTS,
        np.log2(LOW_COUNTS + 1),
        MUTATIONS * (np.arange(80) % 7 > 0)[:, None],
        NOISE.round().clip(-2, 2),
        1 / (1 + np.exp(8 - LOGS)),
    ],
    ids=["strong markers", "strong in counts", "low", "low logs", "mutations", "copies", "betas"],
)
def test_ordinary_tables_keep_every_feature_and_sample(data):
    assert read_files(data, SAMPLES).layer.values.shape == (80, 600)
    assert read_measurements(data.T, "rows").values.shape == (80, 600)


@pytest.mark.parametrize(
    ("data", "annotation"),
    [
        (NOISE + 20, {"PSMs": RNG.integers(1, 400, 600), "best": 1, "q": RNG.uniform(0, 1, 600)}),
        (COUNTS, {"bases": RNG.integers(200, 4000, 600), "GC": RNG.uniform(0.3, 0.7, 600)}),
        (LOGS, {"change": RNG.normal(8, 2, 600), "AveExpr": LOGS.mean()}),
        (LOGS / 2 + NOISE + 4, {"logFC": RNG.normal(0, 1, 600), "B": RNG.normal(-4, 2, 600)}),
    ],
)
def test_annotation_is_not_taken_for_samples(data, annotation):
    table = data[:12].T.assign(**annotation)
    read = read_measurements(table, "rows")
    assert read.rows == data.index[:12].tolist()
    assert all(repr(name) in " ".join(read.notes) for name in annotation)
    assert read_measurements(table, "rows", keep=[*annotation], transform="none").rows == [*table]
    assert len(read_measurements(table, "rows", ignore="s00*").rows) < 6


@pytest.mark.parametrize("genes", [60, 600])
def test_counts_without_zeros_are_corrected_for_depth(genes):
    counts = COUNTS.iloc[:, :genes]
    deeper = read_files(counts * np.where(IS_CASE, 3, 1)[:, None], SAMPLES)
    np.testing.assert_allclose(deeper.layer.values, read_files(counts, SAMPLES).layer.values)


@pytest.mark.parametrize(
    ("data", "marker"),
    [
        (LOGS, -999),
        (LOGS, 9999),
        (NOISE, -99),
        (RAW, -999),
        (COUNTS, -1),
        (MUTATIONS, -9),
        (LOGS, -9),
        (LOGS, -999.9),
    ],
)
def test_a_marker_far_from_all_values_is_missing(data, marker):
    gaps, data = RNG.random(data.shape) < 0.03, data.astype(float)
    gaps[0, 0], data.iloc[0, 0] = False, -0.01
    cohort = read_files(data.mask(gaps, marker), SAMPLES)
    assert cohort.content_hash() == read_files(data.mask(gaps), SAMPLES).content_hash()
    assert f"Took {marker} for missing" in cohort.notes[0]


def test_the_key_missing_names_markers_that_could_be_values():
    gaps = RNG.random(LOGS.shape) < 0.03
    table = LOGS.mask(gaps, 0).assign(status=IS_CASE * 1)
    cohort = read_files(table, missing=0)
    np.testing.assert_array_equal(cohort.layer.values, LOGS.mask(gaps))
    assert cohort.task.classes == ("0", "1")


@pytest.mark.parametrize(("data", "method"), [(RAW, "log2"), (COUNTS, "log_cpm"), (LOGS, "none")])
@pytest.mark.parametrize("cell", [-0.01, -3.5, 0.5, 1e7])
def test_no_few_cells_decide_the_transform(data, method, cell):
    changed = data.copy()
    changed.iloc[3, 77:80] = cell * np.arange(1, 4)
    cohort, scaling = load_files(changed, SAMPLES)
    assert scaling.transform.method == method
    assert np.isfinite(cohort.layer.values).all()


def test_some_negative_values_among_raw_ones_need_the_key():
    with pytest.raises(InputError, match="are negative; set transform"):
        read_files(RAW - 12, SAMPLES)
    logged = read_files(RAW - 12, SAMPLES, transform="log2").layer.values
    np.testing.assert_allclose(logged, np.log2((RAW - 12).clip(0) + 1))


@pytest.mark.parametrize("logged", [1, 30, 79])
@pytest.mark.parametrize("raw", [RAW, COUNTS, RAW * 1e5])
def test_a_mix_of_logged_and_raw_samples_is_refused(raw, logged):
    mixed = pd.concat([np.log2(raw[:logged]), raw[logged:]])
    with pytest.raises(InputError, match=r"look (logged|raw), and the other.*set transform"):
        read_files(mixed, SAMPLES)


@pytest.mark.parametrize(
    ("data", "empty"),
    [(COUNTS, 0), (COUNTS, RNG.poisson(0.3, 600)), (LOGS, 0), (RAW, np.r_[[5e4] * 9, [0] * 591])],
)
def test_empty_libraries_are_left_out(data, empty):
    changed = data.copy()
    changed.loc["s007"] = empty
    cohort = read_files(changed, SAMPLES)
    assert cohort.content_hash() == read_files(data.drop("s007"), SAMPLES).content_hash()
    assert [*cohort.samples_by_note.values()] == [["s007"]]


def test_many_features_are_not_averaged_under_a_few_names():
    table = LOGS.T.reset_index(names="gene").set_axis(pd.Index([*"ABC"] * 200, name="panel"))
    with pytest.raises(InputError, match=r"600 features under only 3 names.*gene_id"):
        read_files(table, SAMPLES)
    assert read_files(table, SAMPLES, gene_id="gene").layer.genes == tuple(LOGS)


def test_peptides_are_merged_once_the_study_confirms_their_names():
    peptides = LOGS.T.set_axis(pd.Index([f"P{n // 6}" for n in range(600)], name="protein"))
    with pytest.raises(InputError, match="under only 100 names"):
        read_files(peptides, SAMPLES)
    assert len(read_files(peptides, SAMPLES, gene_id="protein").layer.genes) == 100


def test_a_pattern_that_ignores_genes_ignores_no_sample():
    genes = LOGS.rename(columns={"g0000": "s0-ND1"}).T
    assert read_files(genes, SAMPLES, ignore="s0*").layer.values.shape == (80, 599)


def test_a_store_transforms_raw_values_unless_told_not_to():
    logged = load_measurements({"data": RAW, "features": "columns"})
    np.testing.assert_allclose(logged.values, np.log2(RAW + 1))
    np.testing.assert_allclose(read_measurements(RAW, "columns", transform="none").values, RAW)


def test_an_empty_library_is_left_out_after_any_logarithm():
    logs = np.log2(RAW.mul(RAW.index != "s007", axis=0) + 0.001)
    assert {*logs.index} - {*read_files(logs, SAMPLES).samples} == {"s007"}


def test_a_row_of_statistics_below_the_samples_stays_out_of_a_store():
    table = pd.concat([LOGS, LOGS.agg(["std"])])
    assert read_measurements(table, "columns").rows == [*LOGS.index]
    assert read_measurements(table, "columns", keep="std").rows == [*table.index]


@pytest.mark.parametrize("diploid", [0, 0.003, 2])
def test_a_tumour_without_copy_number_changes_is_no_empty_library(diploid):
    copies = diploid + NOISE.mul(NOISE.index > "s005", axis=0) / 3
    assert len(read_files(copies, SAMPLES).samples) == 80


@pytest.mark.parametrize("genes", [10, 20])
def test_a_store_keeps_every_sample_of_a_small_panel_of_low_counts(genes):
    depths = np.geomspace(1, 40, 80)[:, None]
    counts = NOISE.iloc[:, :genes] * 0 + np.random.default_rng(0).poisson(depths, (80, genes))
    assert read_measurements(counts, "columns").rows == [*counts.index]


def test_a_store_keeps_a_few_samples_of_another_tissue():
    tissues = LOGS.copy()
    tissues.iloc[:8] = LOGS.iloc[:8, ::-1].to_numpy()
    assert read_measurements(tissues, "columns").rows == [*LOGS.index]


def test_betas_may_all_rise_with_the_outcome():
    betas = 1 / (1 + np.exp(-NOISE.add(IS_CASE, axis=0)))
    np.testing.assert_array_equal(read_files(betas, SAMPLES).layer.values, betas)


@pytest.mark.parametrize("unit", [" years", "%"])
def test_a_clinical_number_with_a_unit_never_becomes_categories(unit):
    ages, doses = ([f"{30 + n % count}{unit}" for n in range(80)] for count in (41, 5))
    samples = SAMPLES.assign(age=ages, dose=doses)
    read_files(LOGS, samples, clinical=["dose"])
    with pytest.raises(InputError, match="'age' holds numbers with a unit"):
        read_files(LOGS, samples, clinical=["age"])


@pytest.mark.parametrize("code", [-99, 999])
@pytest.mark.parametrize("keys", [{"clinical": ["age"]}, {"label": "age"}])
def test_a_code_for_unknown_is_never_taken_for_a_clinical_number(code, keys):
    samples = SAMPLES.assign(age=[code] * 4 + [99] * 2 + [*range(20, 94)])
    with pytest.raises(InputError, match=f"'age' has {code} far from all its other values"):
        read_files(LOGS, samples, **keys)
    read_files(LOGS, samples, missing=[code], **keys)


@pytest.mark.parametrize("blank", ["#N/A", "nan", "None", "0.0", "."])
def test_features_without_an_id_are_never_collapsed_into_one(tmp_path, blank):
    ids = pd.Series(["7157.0"] * 2 + [blank] * 598, LOGS.columns.rename("probe"), name="entrez")
    ids.to_csv(tmp_path / "map.csv")
    cohort = read_files(LOGS, SAMPLES, id_map=tmp_path / "map.csv", collapse="mean")
    assert cohort.layer.genes == ("7157", *LOGS.columns[2:])


@pytest.mark.parametrize("how", ["mean", "median", "sum"])
def test_collapsed_counts_are_corrected_for_depth(tmp_path, how):
    depths = np.linspace(200, 800, 80)[:, None]
    counts = NOISE * 0 + np.random.default_rng(0).poisson(depths, NOISE.shape)
    genes = pd.Series([f"G{n // 5}" for n in range(600)], counts.columns.rename("exon"), name="id")
    genes.to_csv(tmp_path / "map.csv")
    cohort = read_files(counts, SAMPLES, id_map=tmp_path / "map.csv", collapse=how)
    np.testing.assert_allclose((2**cohort.layer.values - 1).sum(axis=1), 1e6)


def test_z_scores_beside_logs_are_refused_and_samples_on_many_levels_are_not():
    with pytest.raises(InputError, match="look centred, and the other samples uncentred"):
        read_files(pd.concat([NOISE[:40], LOGS[40:]]), SAMPLES)
    read_files(NOISE.add(np.linspace(-3, 6, 80), axis=0), SAMPLES)


def test_a_store_keeps_the_deepest_of_sparse_samples():
    depths = np.where(np.arange(80) < 8, 3, 0.1)[:, None]
    counts = NOISE * 0 + np.random.default_rng(0).poisson(depths, NOISE.shape)
    assert read_measurements(counts, "columns").rows == [*counts.index]
