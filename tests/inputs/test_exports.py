"""One cohort of intensities, as particular tools write it."""

import anndata
import numpy as np
import pandas as pd
import pytest

from omicsbench import InputError
from support import make_tables, read_files, read_measurements, series_matrix

LOGS, SAMPLES = make_tables(12, genes=24)
SAMPLES = SAMPLES[["status"]]
RAW = (2 ** (LOGS + 15)).round(1).mask(np.eye(12, 24, dtype=bool))
PROTEINS = RAW.T.reset_index(drop=True)


def quantities(**forms):
    """Each form heads one quantity's columns. All but the first hold other values."""
    blocks = [(PROTEINS + n).rename(columns=form.format) for n, form in enumerate(forms.values())]
    return pd.concat(blocks[::-1], axis=1)


def beside(block, **columns):
    return pd.concat([pd.DataFrame(columns, block.index), block], axis=1)


TOOLS = {
    "fragpipe": beside(
        quantities(a="{} MaxLFQ Intensity", b="{} Intensity", c="{} Spectral Count").fillna(0),
        **{"Protein": "sp|x", "Protein ID": RAW.columns, "Gene": "A", "Protein Length": 400},
    ),
    "fragpipe without maxlfq": beside(
        quantities(a="{} Intensity", b="{} Unique Intensity", c="{} Total Intensity").fillna(0),
        **{"Protein ID": RAW.columns},
    ),
    "spectronaut": beside(
        quantities(a="[3] {}.raw.PG.Quantity", b="[3] {}.raw.PG.Qvalue")
        .astype(object)
        .where(lambda t: t.notna(), "Filtered"),
        **{"PG.ProteinGroups": RAW.columns, "PG.Genes": "A"},
    ),
    "maxquant with silac": beside(
        quantities(a="Intensity {}", b="Intensity L {}", c="Intensity H {}").fillna(0),
        **{"Protein IDs": RAW.columns, "Ratio H/L": 1.5, "Intensity": 9e9, "Intensity L": 4e9},
    ),
    "dia-nn": beside(
        quantities(a="D:\\runs\\{}.d"),
        **{"Protein.Group": RAW.columns, "Genes": "", "First.Protein.Description": ""},
        **{"N.Sequences": 3, "N.Proteotypic.Sequences": 2},
    ),
    "spectronaut's long report": RAW.rename_axis(index="R.FileName", columns="PG.ProteinGroups")
    .stack(future_stack=True)
    .dropna()
    .reset_index(name="PG.Quantity")
    .assign(**{"PG.Qvalue": lambda table: np.linspace(0, 0.01, len(table))}),
}


def assert_is_the_cohort(cohort):
    assert cohort.layer.genes == tuple(RAW)
    assert [cohort.task.classes[label] for label in cohort.labels] == [*SAMPLES["status"]]
    np.testing.assert_array_equal(cohort.layer.values, np.log2(RAW + 1))


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_table_gives_one_quantity_of_each_sample(tmp_path, tool):
    TOOLS[tool].to_csv(path := tmp_path / "report.tsv", sep="\t", index=False)
    assert_is_the_cohort(read_files(path, SAMPLES))
    assert read_measurements(path, None).values.shape == (12, 24)


def test_quantity_picks_another():
    cohort = read_files(TOOLS["fragpipe"], SAMPLES, quantity="Intensity", transform="none")
    np.testing.assert_array_equal(cohort.layer.values, RAW + 1)
    with pytest.raises(InputError, match="unknown quantity 'iBAQ'; choose from 'MaxLFQ"):
        read_files(TOOLS["fragpipe"], SAMPLES, quantity="iBAQ")
    with pytest.raises(InputError, match="leave out quantity"):
        read_files(RAW, SAMPLES, quantity="NPX")


def test_a_second_header_row_needs_the_quantity(tmp_path):
    blocks = {(one, what): RAW.loc[one] + n for one in RAW.index for n, what in enumerate("xy")}
    pd.DataFrame(blocks).to_csv(path := tmp_path / "merged.txt", sep="\t")
    with pytest.raises(InputError, match=r"second header row.*set quantity to one of 'x', 'y'"):
        read_files(path, SAMPLES)
    assert_is_the_cohort(read_files(path, SAMPLES, quantity="x"))


LONG = RAW.join(SAMPLES).reset_index().melt(["sample", "status"], var_name="what", value_name="x")


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG[["what", "x", "status", "sample"]].sample(frac=1, random_state=0),
        LONG.set_axis(["SampleID", "status", "Assay", "NPX"], axis=1).assign(
            OlinkID="OID" + LONG["what"], LOD=LONG.index // 12, Panel="One", Count=LONG.index
        ),
    ],
    ids=["plain", "shuffled", "olink"],
)
def test_a_long_table_is_read_with_or_without_a_sample_table(tmp_path, table):
    table.to_csv(path := tmp_path / "long.csv", sep=";", decimal=",", index=False)
    assert_is_the_cohort(read_files(path))
    assert_is_the_cohort(read_files(table.drop(columns="status").reset_index(drop=True), SAMPLES))


def test_a_long_table_with_several_quantities_asks_which():
    with pytest.raises(InputError, match=r"long table.*with quantity"):
        read_files(LONG.assign(y=LONG["x"] * 2))
    assert_is_the_cohort(read_files(LONG.assign(y=LONG["x"] * 2), quantity="x"))


def test_the_sample_table_or_a_key_tells_a_long_tables_samples_from_its_features(tmp_path):
    table = LONG[["what", "sample", "x"]].set_axis(["name", "tube", "x"], axis=1)
    assert_is_the_cohort(read_files(table, SAMPLES))
    with pytest.raises(InputError, match="name its samples with sample_id"):
        read_measurements(table, None)
    for keys in ({"sample_id": "tube"}, {"gene_id": "name"}):
        assert read_measurements(table, None, **keys).rows == [*RAW.index]


def test_a_long_table_may_repeat_controls_and_have_a_row_per_precursor():
    controls = LONG.assign(sample="control", status="").sample(frac=0.5, random_state=0)
    assert_is_the_cohort(read_files(pd.concat([LONG, controls], ignore_index=True)))
    report = TOOLS["spectronaut's long report"]
    precursors = [report.assign(EG=report["PG.ProteinGroups"] + end) for end in "xyz"]
    assert_is_the_cohort(read_files(pd.concat(precursors, ignore_index=True), SAMPLES))
    torn = pd.concat([LONG, LONG.query("sample == 's000'").assign(status="x")], ignore_index=True)
    with pytest.raises(InputError, match="repeats the sample 's000' with different values"):
        read_files(torn)


def test_a_long_tables_visits_are_never_merged_unasked():
    patients = {name: f"P{n // 4}-{n % 2}" for n, name in enumerate(RAW.index)}
    table = LONG.assign(subject=LONG["sample"].map(patients))[["subject", *LONG]]
    assert_is_the_cohort(read_files(table))
    with pytest.raises(InputError, match=r"several values for many a subject.*quantity to x"):
        read_files(table.drop(columns="sample"))
    thrice = pd.concat([LONG.assign(x=LONG["x"] * n) for n in (0.5, 1, 2)], ignore_index=True)
    assert_is_the_cohort(read_files(thrice, quantity="x"))


def test_patients_by_visits_are_no_long_table():
    data, samples = make_tables(100, genes=6)
    visits = {"patient": [f"P{n // 10}" for n in range(100)], "visit": [*"abcdefghij"] * 10}
    assert read_files(data.assign(**visits).join(samples["status"])).layer.values.shape == (100, 6)


def test_an_anndatas_layer_or_raw_is_read(tmp_path):
    data = anndata.AnnData(RAW, SAMPLES.copy())
    data.raw, data.layers["intensity"], data.X = data.copy(), RAW.to_numpy(), LOGS.to_numpy()
    data.write_h5ad(tmp_path / "all.h5ad")
    data[:, :5].copy().write_h5ad(tmp_path / "cut.h5ad")
    assert_is_the_cohort(read_files(tmp_path / "all.h5ad", quantity="intensity"))
    assert_is_the_cohort(read_files(tmp_path / "cut.h5ad", quantity="raw"))
    with pytest.raises(InputError, match="choose from 'X', 'intensity', 'raw'"):
        read_files(data, quantity="counts")


def test_geo_characteristics_may_share_a_cell_or_hold_a_carriage_return(tmp_path):
    text = series_matrix(RAW.T, SAMPLES.assign(status=SAMPLES["status"] + "; age: 40"))
    (tmp_path / "matrix.txt").write_bytes(text.replace('40"', '40\r"', 1).encode())
    cohort = read_files(tmp_path / "matrix.txt", covariates="age")
    assert_is_the_cohort(cohort)
    assert cohort.layer.covariates.columns["age"].tolist() == [40] * 12


@pytest.mark.parametrize("placeholder", ["-666", "[Discrepancy]", "[Not Reported]", "-999"])
def test_placeholders_are_no_class(placeholder):
    labels = SAMPLES.assign(status=[placeholder, *SAMPLES["status"][1:]])
    assert read_files(RAW, labels).sizes() == {"case": 5, "control": 6}


@pytest.mark.parametrize("heading", ["pr_gene_symbol", "gene", "HGNC symbol"])
def test_a_column_of_symbols_gives_ids(heading):
    symbols = {heading: RAW.columns.str.upper(), "chrom": "chr1"}
    expected = {gene: [gene.upper()] for gene in RAW}
    assert read_files(RAW.T.assign(**symbols), SAMPLES).layer.gene_ids == expected
    probe_map = pd.DataFrame({"id": RAW.columns, **symbols})
    assert read_files(RAW, SAMPLES, id_map=probe_map).layer.gene_ids == expected


@pytest.mark.parametrize(
    ("name", "content", "known_as"),
    [
        ("a.txt", b"^DATABASE = Geo\n!Database_name = x\n", "GEO SOFT file; give its series"),
        ("a.txt", b"#METABOLOMICS WORKBENCH STUDY_ID:ST1\nVERSION\t1\n", "mwTab"),
        ("a.txt", b"COM\tmade\nMTD\tmzTab-version\t1.0.0\n", "mzTab"),
        ("a.txt", b"!Checksum\tab\n^HEADER\n", "ADAT"),
        ("a.txt", b"%%MatrixMarket matrix coordinate real general\n2 2 1\n", "MatrixMarket"),
        ("a.rds", b"X\n\0\0\0\3", "file of R's; save"),
    ],
)
def test_a_known_format_that_is_not_read_is_named(tmp_path, name, content, known_as):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=known_as):
        read_files(tmp_path / name)


def test_a_tools_headings_are_known_in_any_letter_case():
    cohort = read_files(TOOLS["fragpipe"].rename(columns=str.lower), SAMPLES)
    np.testing.assert_array_equal(cohort.layer.values, read_files(RAW, SAMPLES).layer.values)


def test_illuminas_p_values_beside_each_sample_can_be_ignored():
    p_values = pd.Series(0.01, RAW.columns, name="Detection Pval")
    table = pd.concat([one for _, row in RAW.iterrows() for one in (row, p_values)], axis=1)
    with pytest.raises(InputError, match=r"'Detection Pval'.*under ignore"):
        read_files(table, SAMPLES)
    assert_is_the_cohort(read_files(table, SAMPLES, ignore="Detection Pval"))
