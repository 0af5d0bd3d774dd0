"""Which columns become features, on which scale, and under which ids."""

import numpy as np
import pandas as pd
import pytest

from omicsbench import InputError
from omicsbench.inputs.study_inputs import read_inputs
from omicsbench.study.load import load_study
from support import load_files, make_tables, read_files

DATA, SAMPLES = make_tables()
LABEL = SAMPLES[["status"]]
NUMBERS = np.random.default_rng(0).normal(size=len(DATA)).round(3)


def test_a_table_of_ids_label_and_genes_needs_no_further_key():
    for table in (LABEL.join(DATA), DATA.join(LABEL), DATA.join(SAMPLES)):
        assert read_files(table).content_hash() == read_files(DATA, SAMPLES).content_hash()


@pytest.mark.parametrize(
    "table",
    [
        LABEL.join(DATA.iloc[:, :9]).assign(Age=NUMBERS).join(DATA.iloc[:, 9:]),
        LABEL.assign(**{"p-tau [ng/L]": NUMBERS}).join(DATA),
        DATA.join(LABEL).assign(CRP=NUMBERS),
        LABEL.join(DATA).assign(creatinine=NUMBERS),
    ],
    ids=["by name", "by wording", "by place", "at the far end"],
)
def test_a_column_that_may_be_clinical_must_be_settled(table):
    (extra,) = table.columns.difference([*DATA, "status"])
    with pytest.raises(InputError, match="may be clinical") as caught:
        read_files(table)
    assert f"features: {extra!r}; list each under ignore" in str(caught.value)
    assert read_files(table, ignore=extra).layer.genes == tuple(DATA)
    assert extra in read_files(table, keep=extra).layer.genes


def test_columns_marked_like_the_label_and_text_are_left_out():
    table = DATA.assign(_tau=NUMBERS, _status=LABEL["status"], ward="east", patient_id=range(7, 55))
    cohort = read_files(table, label="_status")
    assert cohort.layer.genes == tuple(DATA)
    assert "'_tau'" in " ".join(cohort.notes)


def test_ignore_takes_wildcards_and_refuses_a_misspelling():
    table = DATA.join(LABEL).assign(lab_1=NUMBERS, lab_2=NUMBERS)
    assert read_files(table, ignore="lab_*").layer.genes == tuple(DATA)
    with pytest.raises(InputError, match=r"ignore: .* no column 'lab1'; did you mean 'lab_1'"):
        read_files(table, ignore="lab1")


def test_a_numeric_label_keeps_its_spelling_and_is_no_feature(tmp_path):
    DATA.assign(grade=["01", "02"] * 24).to_csv(tmp_path / "data.csv")
    cohort = read_files(tmp_path / "data.csv", label="grade")
    assert (cohort.task.classes, cohort.layer.genes) == (("01", "02"), tuple(DATA))


def test_raw_values_are_logged_and_others_left_alone():
    counts = (np.exp(2 * make_tables(genes=600)[0] + 1)).round()
    shares = counts.div(counts.sum(axis=1), axis=0)
    for data, expected in [
        (counts, np.log2(shares * 1e6 + 1)),
        (counts + 0.25, np.log2(counts + 1.25)),
        (counts - 9, counts - 9),
        (np.log2(counts + 1), np.log2(counts + 1)),
    ]:
        cohort = read_files(data, SAMPLES)
        np.testing.assert_allclose(cohort.layer.values, expected)
        assert any("transformed" in note for note in cohort.notes) == (not data.equals(expected))
    np.testing.assert_array_equal(
        read_files(counts, SAMPLES, transform="none").layer.values, counts
    )
    with pytest.raises(InputError, match="% of the values are negative"):
        read_files(counts - 9, SAMPLES, transform="log2")


@pytest.fixture
def platform(tmp_path):
    lines = ["^Annotation", "#ID = probe", "!platform_table_begin", "ID\tGene title\tGene symbol"]
    symbols = ["AAA", "AAA///BBB", "CCC", ""]
    lines += [f'g{n:04}\tthe 5" end\t{symbol}' for n, symbol in enumerate(symbols)]
    (tmp_path / "GPL1.annot").write_text("\n".join([*lines, "!platform_table_end"]))
    return tmp_path / "GPL1.annot"


def test_an_id_map_lets_a_network_find_the_features(tmp_path, platform):
    (tmp_path / "edges.tsv").write_text("BBB\tCCC\nAAA\tg0005\n")
    cohort = {
        "name": "toy",
        "data": DATA,
        "samples": SAMPLES,
        "label": "status",
        "id_map": platform,
    }
    graphs = [{"kind": "edges", "path": tmp_path / "edges.tsv"}]
    (inputs,) = read_inputs(load_study({"cohorts": [cohort], "graphs": graphs}))
    assert inputs.networks["edges"].node == tuple(DATA)
    assert inputs.networks["edges"].edge_index.T.tolist() == [[0, 5], [1, 2], [1, 5]]


@pytest.mark.parametrize("how", ["mean", "max", "sum"])
def test_collapse_merges_features_by_their_first_id(platform, how):
    cohort = read_files(DATA, SAMPLES, id_map=platform, collapse=how)
    assert cohort.layer.genes == ("AAA", "CCC", *DATA.columns[3:])
    np.testing.assert_allclose(cohort.layer.values[:, 0], DATA.iloc[:, :2].agg(how, axis=1))


def test_id_maps_without_a_header_or_for_another_platform(tmp_path):
    (tmp_path / "ids.csv").write_text("g0000,AAA\ng0001,BBB\n")
    ids = read_files(DATA, SAMPLES, id_map=tmp_path / "ids.csv").layer.gene_ids
    assert ids == {"g0000": ["AAA"], "g0001": ["BBB"]}
    other = pd.DataFrame({"probe": ["x", "y"], "symbol": ["A", "B"]})
    with pytest.raises(InputError, match="likely for another platform"):
        read_files(DATA, SAMPLES, id_map=other)
    with pytest.raises(InputError, match=r"which column .* 'entrez', 'ensembl'"):
        read_files(DATA, SAMPLES, id_map=pd.DataFrame({"id": [*DATA], "entrez": 1, "ensembl": "E"}))


WIDE = make_tables(genes=200)[0] + 4
COUNTS = (np.exp(2 * make_tables(genes=600)[0] + 4)).round().astype(int)
CLINIC = pd.DataFrame(
    {
        "ER_percent": np.arange(48) * 2,
        "relapse": (NUMBERS > 0) * 1,
        "Diagnosis Age": np.arange(48) + 30,
        "Overall Survival (Months)": 40 + 9 * NUMBERS,
    },
    DATA.index,
)


@pytest.mark.parametrize(
    "data",
    [WIDE.join(CLINIC), CLINIC.join(WIDE), CLINIC.join(WIDE).T],
    ids=["last", "first", "rows"],
)
def test_a_whole_block_of_clinical_columns_is_found(data):
    with pytest.raises(InputError, match=r"may be clinical.*: 'Overall Survival \(Months\)'; list"):
        read_files(data, SAMPLES)
    assert read_files(data, SAMPLES, ignore="Overall*").layer.genes == tuple(WIDE)


def test_a_column_like_a_gene_among_clinical_ones_must_be_settled():
    table = LABEL.assign(NPI=4 + NUMBERS).join(CLINIC.iloc[:, :3]).join(WIDE)
    with pytest.raises(InputError, match=r"may be clinical.*: 'NPI'; list"):
        read_files(table)
    assert read_files(table, ignore="NPI").layer.genes == tuple(WIDE)


def test_a_clinical_word_counts_anywhere_in_a_phrase():
    with pytest.raises(InputError, match="'Diagnosis Age'"):
        read_files(WIDE.rename(columns={"g0100": "Diagnosis Age"}), SAMPLES)


@pytest.mark.parametrize("name", ["P{}_MOUSE", "site_{}", "Target_{}", "MHC class {} protein"])
def test_features_may_share_a_name_that_sounds_clinical(name):
    names = [name.format(number) for number in range(200)]
    assert set(read_files(WIDE.set_axis(names, axis=1).T, SAMPLES).layer.genes) == set(names)


def test_genes_named_like_ids_stay_and_ids_are_reported():
    names = {"g0050": "run", "g0060": "PID", "g0070": "MRN"}
    for data in (WIDE, COUNTS):
        assert {*names.values()} < {*read_files(data.rename(columns=names), SAMPLES).layer.genes}
    first = COUNTS.rename(columns={"g0000": "run"})
    assert "Left out 'run' of the data: ids." in read_files(first, SAMPLES).notes
    assert "run" in read_files(first, SAMPLES, keep="run").layer.genes


@pytest.mark.parametrize("name", ["Total", "sum", "total_reads"])
def test_totals_are_left_out(name):
    for data in (WIDE, COUNTS):
        cohort = read_files(data.assign(**{name: data.sum(axis=1)}).T, SAMPLES)
        assert cohort.content_hash() == read_files(data, SAMPLES).content_hash()
        assert f"Left out 1 feature of totals: {name!r}." in cohort.notes


def test_a_stray_feature_does_not_decide_the_transform():
    assert load_files(WIDE.assign(g0100=1e6), SAMPLES)[1].transform.method == "none"
    shallow = (COUNTS % 40).assign(g0100=np.arange(900, 948))
    assert load_files(shallow, SAMPLES, keep="g0100")[1].transform.method == "log_cpm"


def test_points_that_may_separate_thousands_are_refused(tmp_path):
    counts = COUNTS.clip(upper=999_999).map(lambda count: f"{count:,}".replace(",", "."))
    for table in (counts, counts.T):
        table.to_csv(tmp_path / "data.csv", sep=";")
        with pytest.raises(InputError, match=r"decimal point or a thousands.*set decimal"):
            read_files(tmp_path / "data.csv", SAMPLES)
        settled = read_files(tmp_path / "data.csv", SAMPLES, decimal="comma", transform="none")
        np.testing.assert_array_equal(settled.layer.values, COUNTS.clip(upper=999_999))
    logs = (WIDE + 4).T.assign(Entrez=range(100, 300))
    logs.to_csv(tmp_path / "data.csv", float_format="%.3f")
    assert read_files(tmp_path / "data.csv", SAMPLES).layer.genes == tuple(WIDE)


@pytest.mark.parametrize(
    ("data", "cell"),
    [
        (DATA.assign(g0005=["<LOD"] * 40 + [1.5] * 8), "'<LOD'"),
        (DATA.assign(g0005=["Filtered"] * 40 + [1.5] * 8), "'Filtered'"),
        ((COUNTS * 0 + 1_234_567).map("{:,}".format).T, "'1,234,567'"),
        ((DATA > 9).astype(str), "'False'"),
        ((DATA > 9).astype(str).T, "'False'"),
    ],
)
def test_numbers_that_cannot_be_read_are_quoted(data, cell):
    with pytest.raises(InputError, match=f"{cell} is not a number"):
        read_files(data, SAMPLES)


def test_ordinary_genes_at_the_ends_of_a_table_are_not_doubted():
    steep = np.exp(WIDE * 0.1 + np.linspace(3, 0, 200) ** 2.5 - 3)
    for data in (
        steep.round(3),
        (steep * 1e4).map(lambda value: float(f"{value:.6g}")),
        WIDE.rename(columns={"g0198": "tA(AGC)D", "g0199": "psiTPTE22"}),
    ):
        assert len(read_files(data.T, SAMPLES).layer.genes) == 200
