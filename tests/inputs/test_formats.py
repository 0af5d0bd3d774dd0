"""One small cohort, written in every format."""

import gzip
import zipfile

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from omicsbase import limits
from omicsbench import InputError
from support import read_files, read_measurements, series_matrix, shared_data

IDS = ["007", "1E5", "NA", "s 4"]
LABELS = ["case", "case", "control", "control"]
DATA = pd.DataFrame(
    [[1.5, 2, -3], [4, np.nan, 6.25], [7, 8, 9], [0, 0.125, 1]], IDS, ["A1", "B2", "C3"]
).rename_axis("sample")
SAMPLES = pd.DataFrame({"status": LABELS}, DATA.index)
GENES = DATA.T.rename_axis("gene").rename_axis(None, axis=1)


def text(content):
    return lambda path: path.write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )


def workbook(**sheets):
    def write(path):
        with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
            for name, table in sheets.items():
                pd.DataFrame([["Table S1"]]).to_excel(
                    book, sheet_name=name, header=False, index=False
                )
                table.to_excel(book, sheet_name=name, startrow=2, startcol=1)

    return write


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", DATA.to_csv())


def h5ad(path):
    anndata.AnnData(sparse.csr_matrix(DATA), SAMPLES.copy(), DATA.T[[]]).write_h5ad(path)


def tabs(table, **options):
    return table.to_csv(sep="\t", **options)


def in_front(table, **columns):
    return pd.concat([pd.DataFrame(columns, table.index), table], axis=1)


ANNOTATED = in_front(GENES, Description=["a, b", "1.5 c", "d"], Entrez_Gene_Id=[1, 2, 3])
NEED_SAMPLES = {
    "gzip without its extension": text(gzip.compress(DATA.to_csv().encode())),
    "zip": zipped,
    "annotation columns": text(tabs(ANNOTATED)),
    "annotation and decimal commas": text(ANNOTATED.to_csv(sep=";", decimal=",")),
    "row numbers first": text(GENES.reset_index().to_csv()),
    "ids last": text(DATA.reset_index().iloc[:, ::-1].to_csv(index=False)),
    "names as R writes them": text(tabs(GENES.set_axis(["X007", "X1E5", "NA", "s.4"], axis=1))),
    "title of two cells": text("Exported,2026-01-01,,,,,\n" + ANNOTATED.to_csv()),
    "excel": workbook(data=DATA),
    "excel with genes in rows": workbook(data=ANNOTATED),
    "parquet": DATA.to_parquet,
    "parquet with genes in rows": lambda path: GENES.reset_index().to_parquet(path),
    "parquet with names as bytes": lambda path: (
        GENES.rename(str.encode).reset_index().to_parquet(path)
    ),
    "gct": text("#1.2\n3\t4\n" + tabs(in_front(GENES, Description="na"))),
    "cbioportal": text(tabs(in_front(GENES, Entrez_Gene_Id=7), index_label="Hugo_Symbol")),
}
HOLD_LABELS = {
    "label column": text(DATA.join(SAMPLES).to_csv()),
    "label row": text(SAMPLES.join(DATA).T.to_csv()),
    "excel with a label column": workbook(data=SAMPLES.join(DATA)),
    "h5ad": h5ad,
    "series matrix": text(series_matrix(GENES, SAMPLES)),
    "gct 1.3": text(
        "#1.3\n3\t4\t1\t1\n" + tabs(in_front(SAMPLES.join(DATA).T, length=["na", 1, 2, 3]))
    ),
}


def assert_is_the_cohort(cohort):
    assert cohort.layer.genes == tuple(DATA.columns)
    assert [cohort.task.classes[label] for label in cohort.labels[cohort.file_order]] == LABELS
    np.testing.assert_array_equal(cohort.layer.values[cohort.file_order], DATA)


@pytest.mark.parametrize("form", NEED_SAMPLES | HOLD_LABELS)
def test_every_format_gives_the_same_cohort_whatever_its_extension(tmp_path, form):
    (NEED_SAMPLES | HOLD_LABELS)[form](tmp_path / "data.h5ad")
    SAMPLES[::-1].to_csv(tmp_path / "samples.csv")
    samples = [tmp_path / "samples.csv"] * (form in NEED_SAMPLES)
    cohort = read_files((tmp_path / "data.h5ad").rename(tmp_path / "data.xls"), samples)
    assert_is_the_cohort(cohort)
    assert cohort.samples == tuple(IDS) or form == "names as R writes them"


@pytest.mark.parametrize(
    "tables",
    [
        (DATA, SAMPLES[::-1]),
        (GENES, SAMPLES["status"]),
        (DATA.join(SAMPLES),),
        (DATA.reset_index(), SAMPLES[::-1].reset_index()),
        (DATA.reset_index(drop=True), SAMPLES.reset_index(drop=True)),
        (anndata.AnnData(DATA, SAMPLES.copy()),),
    ],
    ids=["frames", "series", "one frame", "id columns", "no ids", "anndata"],
)
def test_tables_in_memory_are_read_like_files(tables):
    assert_is_the_cohort(read_files(*tables))


def test_order_is_trusted_only_where_neither_table_has_ids():
    bare = DATA.reset_index(drop=True)
    with pytest.raises(InputError, match="share no sample id"):
        read_files(bare, SAMPLES.reset_index())
    with pytest.raises(InputError, match="matched by order; but it has 3 samples"):
        read_files(bare, SAMPLES.reset_index(drop=True)[:3])


def test_a_workbook_with_several_sheets_needs_a_name(tmp_path):
    workbook(values=DATA, clinic=SAMPLES)(book := tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="sheets 'values', 'clinic'; name one with sheet"):
        read_files(book, book)
    with pytest.raises(InputError, match="no sheet 'value'; did you mean 'values'"):
        read_files(book, book, sheet="value")
    assert_is_the_cohort(read_files(book, book, sheet="values"))


@pytest.mark.parametrize(
    ("labels", "problem"),
    [
        ("0 0 1 1", None),
        ("case case\ncontrol control", None),
        ("a a b b", None),
        ("1 1 0 0", "tools disagree on which is 'case'"),
        ("0 0 1", "holds 3 labels"),
    ],
)
def test_cls_labels_go_by_order(tmp_path, labels, problem):
    NEED_SAMPLES["gct"](tmp_path / "data.gct")
    (tmp_path / "labels.cls").write_text(f"4 2 1\n#case control\n{labels}\n")
    if problem:
        with pytest.raises(InputError, match=problem):
            read_files(tmp_path / "data.gct", tmp_path / "labels.cls")
    else:
        assert_is_the_cohort(read_files(tmp_path / "data.gct", tmp_path / "labels.cls"))


def test_cbioportal_joins_its_sample_and_patient_tables(tmp_path):
    def write(name, table):
        above = ["\t".join([word] * table.shape[1]) for word in ("Name", "Text", "STRING", "1")]
        (tmp_path / name).write_text(
            "".join(f"#{line}\n" for line in above) + tabs(table, index=False)
        )
        return tmp_path / name

    patients = write("patient.txt", pd.DataFrame({"PATIENT_ID": [*"dcba"], "STATUS": LABELS[::-1]}))
    samples = write("sample.txt", pd.DataFrame({"PATIENT_ID": [*"abcd"], "SAMPLE_ID": IDS}))
    assert_is_the_cohort(read_files(GENES, [patients, samples]))


def test_maxquant_gives_its_lfq_intensities_without_decoys(tmp_path):
    table = pd.DataFrame({"Protein IDs": ["P1;P2", "P3", "REV__P4", "P5"], "Gene names": "A;B"})
    table["Score"], table["Intensity"], table["Potential contaminant"] = 5.5, 9, ["", "", "", "+"]
    for number, sample in enumerate(IDS):
        table[f"Intensity {sample}"] = 1
        table[f"LFQ intensity {sample}"] = [1023, 255 * (number > 0), 7, 7]
    table.to_csv(tmp_path / "proteinGroups.txt", sep="\t", index=False)
    cohort = read_files(tmp_path / "proteinGroups.txt", SAMPLES)
    assert cohort.layer.network_names() == ["A;B;P1;P2", "A;B;P3"]
    np.testing.assert_array_equal(cohort.layer.values, [[10, np.nan], *[[10, 8]] * 3])


def test_diann_and_featurecounts_name_their_samples_by_file(tmp_path):
    runs = {rf"D:\runs\{sample}.raw": [1023, 255] for sample in IDS}
    groups = {"Protein.Group": ["P1", "P2"], "Genes": ["A", ""], "N.Sequences": [3, 4]}
    pd.DataFrame(groups | runs).to_csv(tmp_path / "pg.tsv", sep="\t", index=False)
    np.testing.assert_array_equal(
        read_files(tmp_path / "pg.tsv", SAMPLES).layer.values, [[10, 8]] * 4
    )

    place = {"Geneid": ["a", "b"], "Chr": 1, "Start": "5;9", "End": 20, "Strand": "+", "Length": 9}
    counts = pd.DataFrame(place | {f"bam/{one}.sorted.bam": [1, 3] for one in IDS})
    (tmp_path / "counts.txt").write_text("# Program:featureCounts\n" + tabs(counts, index=False))
    cohort = read_files(tmp_path / "counts.txt", SAMPLES)
    np.testing.assert_allclose(cohort.layer.values, np.log2([[250_001, 750_001]] * 4))


def test_repeated_unnamed_and_date_like_genes_follow_their_rules(tmp_path):
    names = ["A", "A", "", "1-Mar", "1-Mar", "2-Sep", "__no_feature", "MARCH1"]
    pd.DataFrame(np.arange(32.0).reshape(8, 4), names, IDS).to_csv(tmp_path / "data.csv")
    cohort = read_files(tmp_path / "data.csv", SAMPLES)
    assert cohort.layer.genes == ("2-Sep", "A", "MARCH1")
    assert cohort.layer.values[0].tolist() == [20, 2, 28]
    said = " ".join(cohort.notes)
    for words in ("1 feature without a name", "one date: '1-Mar'", "dates: '2-Sep'", "name 'A'"):
        assert words in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PAR1 and no more", "as parquet"),
        (b"\x89HDF\r\n\x1a\n", "as AnnData"),
        (b"\xd0\xcf\x11\xe0 and no more", "as a workbook"),
        (b"PK\x03\x04 and no more", "cannot read"),
        (b"#1.2\n9\t4\nName\tDescription\ta\tb\nx\t\t1\t2\n", "announces 9 genes and 4 samples"),
        (series_matrix(GENES, SAMPLES).encode()[:-30], "is it cut short"),
        (series_matrix(GENES[:0], SAMPLES).encode(), "table is empty.*ftp://example.org/counts"),
    ],
)
def test_damaged_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "data").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_files(tmp_path / "data")


@pytest.mark.parametrize("form", ["zip", "excel", "parquet", "gct", "series matrix", "h5ad"])
def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch, form):
    (NEED_SAMPLES | HOLD_LABELS)[form](tmp_path / "data.h5ad")
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(InputError, match="and the limit is 10"):
        read_files(tmp_path / "data.h5ad", SAMPLES)


TISSUES = ["Liver Tumor Tissue", "Liver Non-Tumor Tissue"]
REAL = {
    "cohorts/csf_alzheimer/Alzheimer.xlsx": (
        {"label": "_primary biochemical AD classification"},
        (197, 1542, 195),
    ),
    "formats/geo/GSE14520-GPL571_series_matrix.txt.gz": (
        {
            "label": "tissue",
            "classes": TISSUES,
            "group": "source_name",
            "group_pattern": r"LCS-\d+",
        },
        (41, 22268, 22),
    ),
    "formats/gct/all_aml_test.gct": ({"samples": "all_aml_test.cls"}, (35, 7129, None)),
    "formats/cbioportal/data_rppa_zscores.txt": (
        {"samples": "data_clinical_sample.txt", "label": "GRADE"},
        (453, 198, 449),
    ),
    "formats/diann/report.pg_matrix.tsv": (
        {
            "samples": "sample_info.xlsx",
            "label": "Group",
            "group": "Donor",
            "sample_pattern": r"(\d+)_Slot",
        },
        (40, 3502, 10),
    ),
}


@pytest.mark.parametrize("file", REAL)
def test_real_files_are_read(file):
    path, (keys, expected) = shared_data(file), REAL[file]
    beside = {"samples": path.with_name(keys["samples"])} if "samples" in keys else {}
    cohort = read_files(path, **keys | beside)
    assert (*cohort.layer.values.shape, cohort.groups and len(set(cohort.groups))) == expected
    assert np.nanmax(cohort.layer.values) < 100 or np.nanmin(cohort.layer.values) < 0


@pytest.mark.parametrize(("tool", "skipped"), [("featurecounts", 5), ("r_table", 0)])
def test_real_count_tables_equal_pandas(tool, skipped):
    path = shared_data(f"formats/{tool}/counts.txt")
    expected = pd.read_csv(path, sep="\t", comment="#", index_col=0).iloc[:, skipped:]
    table = read_measurements(path, "rows")
    assert table.rows == expected.columns.tolist()
    np.testing.assert_array_equal(table.values, expected.T)


def test_an_anndata_without_measurements_serves_as_the_sample_table(tmp_path):
    anndata.AnnData(obs=SAMPLES[::-1].copy()).write_h5ad(tmp_path / "samples.h5ad")
    assert_is_the_cohort(read_files(DATA, tmp_path / "samples.h5ad"))


def test_numbers_under_a_heading_are_ids_whatever_text_stands_beside_them():
    table = DATA.join(SAMPLES).reset_index(drop=True).assign(file=[*"wxyz"])
    table.insert(0, "sample_id", [1, 2, 3, 4])
    assert read_files(table).samples == ("1", "2", "3", "4")


def test_row_numbers_give_way_to_the_ids_beside_them(tmp_path):
    labelled = DATA.join(SAMPLES)
    passed_on = labelled.rename_axis("__index_level_0__").reset_index()
    passed_on.to_parquet(tmp_path / "data.parquet", index=False)
    numbered = anndata.AnnData(DATA.to_numpy(), SAMPLES.reset_index().rename(str), DATA.T[[]])
    for data in (
        labelled.reset_index().set_axis([3, 0, 5, 1]),
        tmp_path / "data.parquet",
        numbered,
    ):
        assert_is_the_cohort(cohort := read_files(data))
        assert cohort.samples == tuple(IDS)


@pytest.mark.parametrize("dtype", ["bool", "boolean"])
def test_a_table_of_booleans_holds_calls(dtype):
    calls = DATA > 2
    for data in (calls.astype(dtype), calls.astype(dtype).T, anndata.AnnData(calls)):
        np.testing.assert_array_equal(read_files(data, SAMPLES).layer.values, calls)


@pytest.mark.parametrize("words", [("False", "True"), ("FALSE", "TRUE")])
def test_so_does_a_text_file_of_them_whose_label_keeps_its_words(tmp_path, words):
    calls, file = DATA > 2, tmp_path / "calls.csv"
    written = calls.map(lambda call: words[call])
    for table in (written, written.T):
        table.to_csv(file)
        np.testing.assert_array_equal(read_files(file, SAMPLES).layer.values, calls)
    written.assign(status=np.repeat(words, 2)).to_csv(file)
    cohort = read_files(file)
    np.testing.assert_array_equal(cohort.layer.values, calls)
    assert cohort.task.classes == words
