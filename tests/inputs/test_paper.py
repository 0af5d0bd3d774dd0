"""Downloads come from a loopback server with the layout of each real site."""

import gzip
import io
import os
import stat

import numpy as np
import pandas as pd
import pytest

from omicsbase.download import Download, HubDownload
from omicsbench import InputError
from omicsbench.datasets.ogbench.cohorts import OGBENCH_COHORTS
from omicsbench.inputs.cohorts import load_cohort
from omicsbench.study.load import load_study
from sites import HUB, serving
from support import built_in, omicsbench_command, series_matrix

MLOMICS = (
    "/datasets/AIBIC/MLOmics/resolve/main/Main_Dataset/Classification_datasets/GS-BRCA/Original"
)
PROBE_FILES = {
    "GPL6947": "GPL6nnn/GPL6947/suppl/GPL6947_HumanHT-12_V3_0_R1_11283641_A.bgx.gz",
    "GPL10558": "GPL10nnn/GPL10558/suppl/GPL10558_HumanHT-12_V4_0_R2_15002873_B.txt.gz",
}
HERITAGE = "/static/motrpac-data-hub/publications/data/related-studies/heritage-proteomics/HERITAGE"


@pytest.fixture
def site(tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as server:
        yield server


@pytest.fixture
def brca(site):
    data = pd.DataFrame(np.arange(24.0).reshape(8, 3) * 100, columns=["AGE", "B_1", "C"])
    targets = pd.DataFrame({"target": [3, 2, 1, 0] * 2})
    ids = pd.DataFrame({"node_id": ["AGE", "B_1"], "string_id": ["P1|P2", "B.1"]})
    for content, table in {"data": data.join(targets), "targets": targets, "map": ids}.items():
        site.files[f"{HUB}/brca_{content}.parquet"] = table.to_parquet()
    return data


def test_processed_files_are_downloaded_once_and_read_by_position(site, brca):
    for _ in range(2):
        cohort = built_in("brca")
    assert set(site.asked.values()) == {1}
    np.testing.assert_array_equal(cohort.layer.values, brca)
    assert cohort.task.classes == ("LumA", "Her2", "LumB", "Basal")
    assert cohort.labels.tolist() == [3, 2, 1, 0] * 2
    assert cohort.layer.gene_ids == {"AGE": ["P1", "P2"], "B_1": ["B.1"]}


def test_the_files_of_a_renamed_data_set_are_found_and_held_to_their_hash(site, brca):
    for old in [*site.files]:
        site.renamed[old] = new = old.replace("/ogbench/", "/omicsgbench/")
        site.files[new] = site.files.pop(old)
    site.faults += ["flipped"] * 2
    np.testing.assert_array_equal(built_in("brca").layer.values, brca)
    assert max(site.asked.values()) == 3


def test_the_hub_is_told_no_token_and_nothing_about_the_machine(site, brca, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    built_in("brca")
    assert site.told
    assert not [told for told in site.told if "hf_secret" in told or "torch" in told]


@pytest.mark.parametrize("fault", ["busy", "cut", "flipped"])
def test_a_bad_download_is_retried_and_never_kept(site, brca, tmp_path, fault):
    site.faults += [fault] * 99
    ran = omicsbench_command("data", "download", "brca")
    assert (ran.exit_code, ran.stderr.count("\n")) == (2, 1)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    site.faults[:] = [fault] * 2
    np.testing.assert_array_equal(built_in("brca").layer.values, brca)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
@pytest.mark.parametrize(("kind", "folder"), [(Download, "/geo"), (HubDownload, HUB)])
def test_a_download_has_the_mode_of_any_new_file(site, kind, folder, umask, mode):
    site.files[f"{folder}/a.csv"] = b"gene,value\n"
    download = kind(f"http://127.0.0.1:{site.server_port}{folder}/a.csv", "a.csv", "shared")
    usual_umask = os.umask(umask)
    try:
        path = download.fetch()
    finally:
        os.umask(usual_umask)
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}
    assert modes == {"a.csv": mode, "a.csv.sha256": mode}


def test_a_folder_of_files_serves_a_machine_without_a_network(site, brca, tmp_path, monkeypatch):
    assert omicsbench_command("data", "download", "brca", "--to", tmp_path / "usb").exit_code == 0
    site.files.clear()
    monkeypatch.setenv("OMICSBENCH_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("OMICSBENCH_DATA", str(tmp_path / "usb"))
    np.testing.assert_array_equal(built_in("brca").layer.values, brca)
    pd.DataFrame({"target": [0, 1]}).to_parquet(tmp_path / "usb/brca_targets.parquet")
    with pytest.raises(InputError, match="their lengths must agree"):
        built_in("brca")


def test_the_list_names_every_cohort_with_its_terms(site):
    listed = omicsbench_command("data").stdout
    assert all(f"{name}: " in listed for name in OGBENCH_COHORTS)
    assert listed.count("licence:") == listed.count("cite:") == 9


def test_the_papers_runs_are_counted_without_a_download(site, brca):
    ran = omicsbench_command("plan", "ogbench")
    assert "82,944 neural runs. 6,912 of them are duplicates" in ran.stdout
    assert "76,032 neural" in ran.stdout
    assert not site.asked
    assert omicsbench_command("plan", "ogbench_lite").exit_code == 0


def rebuilt(name, tmp_path):
    ran = omicsbench_command("data", "rebuild", name, "-o", tmp_path / name)
    assert ran.exit_code == 0, ran.output
    cohort = load_cohort(load_study(tmp_path / name / "study.yaml").cohorts[0])[0]
    table = pd.DataFrame(cohort.layer.values, cohort.samples, cohort.layer.genes)
    return cohort, table.assign(label=np.array(cohort.task.classes)[cohort.labels]).to_dict("list")


def platform(column, symbols):
    rows = "".join(f"p{number}\t{symbol}\n" for number, symbol in enumerate(symbols))
    return f"^PLATFORM\n!platform_table_begin\nID\t{column}\n{rows}!platform_table_end\n".encode()


def illumina_file(genes):
    """Its sections differ in their columns, and its lines end as on Windows."""
    lines = ["? Illumina, Inc.", "[Heading]", "Date\t15/4/2010", "[Probes]"]
    lines += ["Species\tEntrez_Gene_ID\tProbe_Id\tDefinition\tObsolete_Probe_Id"]
    lines += [f"Homo sapiens\t{gene}\tp{n}\t\"5' end\t" for n, gene in enumerate(genes)]
    lines += ["[Controls]", "Probe_Id\tArray_Address_Id", "p2\t12345", "[Columns]", "Name\tLevel"]
    return gzip.compress("\r\n".join(lines).encode())


def series(samples, **traits):
    probes = pd.DataFrame(np.arange(12).reshape(4, 3), ["p0", "p1", "p2", "p3"], samples)
    return gzip.compress(series_matrix(probes, pd.DataFrame(traits, samples)).encode())


def test_parkinsons_is_rebuilt(site, tmp_path):
    site.files["/geo/series/GSE99nnn/GSE99039/matrix/GSE99039_series_matrix.txt.gz"] = series(
        ["GSM1", "GSM2", "GSM3"], batch=["a", "b", "b"], **{"moca score": ["21", "20", ""]}
    )
    annotation = platform("Gene symbol", ["A///B", "A", "B", ""])
    site.files["/geo/platforms/GPLnnn/GPL570/annot/GPL570.annot.gz"] = gzip.compress(annotation)
    expected = {"A": [1.5, 2.5], "B": [6, 7], "label": ["MCI or normal", "dementia"]}
    assert rebuilt("parkinsons", tmp_path)[1] == expected


def test_addneuromed_is_rebuilt_with_its_platforms_as_batches(site, tmp_path):
    for name, genes, samples, status in (
        ("GPL10558", ["7", "7", "8", "9"], ["a", "b", "c"], ["AD", "CTL to AD", "CTL"]),
        ("GPL6947", ["8", "7", "", "5"], ["d", "e", "f"], ["MCI", "borderline MCI", "OTHER"]),
    ):
        matrix = f"/geo/series/GSE63nnn/GSE63063/matrix/GSE63063-{name}_series_matrix.txt.gz"
        site.files[matrix] = series(samples, status=status)
        site.files[f"/geo/platforms/{PROBE_FILES[name]}"] = illumina_file(genes)
    cohort, table = rebuilt("addneuromed", tmp_path)
    assert table == {"7": [1.5, 3.5, 3], "8": [6, 8, 0], "label": ["AD", "CTL", "MCI"]}
    assert cohort.layer.covariates.batches.tolist() == ["GPL10558", "GPL10558", "GPL6947"]


def test_brca_is_rebuilt(site, tmp_path):
    site.files[f"{MLOMICS}/BRCA_Methy.csv"] = b",t3,t2,t1\nA,-1,2,3\nB,4,5,6\n"
    site.files[f"{MLOMICS}/BRCA_label_num.csv"] = b"Label\n4\n3\n0\n"
    assert rebuilt("brca", tmp_path)[1] == {"A": [3, -1], "B": [6, 4], "label": ["LumA", "Basal"]}
    again = omicsbench_command("data", "rebuild", "brca", "-o", tmp_path / "brca")
    assert "is not empty" in again.stderr


def test_heritage_is_rebuilt_with_its_covariates(site, tmp_path):
    def book(*tables, start=0):
        with pd.ExcelWriter(content := io.BytesIO(), engine="openpyxl") as writer:
            for number, table in enumerate(tables):
                table.to_excel(
                    writer, sheet_name=f"s{number}", index=False, startrow=start * (not number)
                )
        return content.getvalue()

    people = {"Age": [30, 40, 50], "Sex": [*"MFM"], "BMI (kg/m2)": 25.5, "Race": [1, 2, 1]}
    fitness = {"Baseline VO2MX (ml/min)": 2000, "Delta VO2MX (ml/min)": [301, 300, None]}
    proteins = pd.DataFrame(people | fitness | {"X1": [2, 4, 8], "X2": [16, 32, 1], "X1_post": 9})
    ids = pd.DataFrame({"Soma ID": ["X1", "X2"], "UniProt": ["P1", "P2"]})
    site.files[f"{HERITAGE}_proteomics_somalogic.xlsx"] = book(proteins, ids, start=3)
    analytes = pd.DataFrame({"Baseline": ["X1", "X2"], "Post-training": ["X1_post", "X2_post"]})
    site.files[f"{HERITAGE}_somalogic_analytes.xlsx"] = book(analytes)
    cohort, table = rebuilt("heritage", tmp_path)
    assert table == {"X1": [1, 2], "X2": [4, 5], "label": ["responder", "non-responder"]}
    assert cohort.layer.covariates.columns["race"].tolist() == ["race 1", "race 2"]
    assert cohort.layer.gene_ids == {"X1": ["P1"], "X2": ["P2"]}
