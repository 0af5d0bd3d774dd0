"""OgBench's cohorts and presets, on stand-ins for its files."""

import io

import pandas as pd
import pytest
import yaml

import omicsbench
from omicsbench.inputs.cohorts import load_cohort
from omicsbench.study.cohorts import CohortSpec
from omicsbench.study.load import PRESETS, load_study
from sites import GENES, LATER, MENDED, ogbench_files, serving
from support import built_in, omicsbench_command, write_string_files

QUICK = {"splits": {"folds": 3, "repeats": 1}, "nodes": {"count": 12}, "controls": ["empty"]}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """STRING's files are at hand, and the cohorts' are on the server."""
    (folder := tmp_path / "by-hand").mkdir()
    names = {f"P{n}": f"G{n}" for n in range(GENES)}
    links = [(f"P{n}", f"P{(n + step) % GENES}", 900) for n in range(GENES) for step in (1, 3)]
    entrez = [(f"P{n}", 100 + n, "Ensembl_HGNC_entrez_id") for n in range(GENES)]
    write_string_files(folder, names, links, entrez)
    write_string_files(folder, names, links[:20], species=83332)
    monkeypatch.setenv("OMICSBENCH_DATA", str(folder))
    with serving(tmp_path, monkeypatch) as server:
        server.files |= ogbench_files()
        yield server


def test_ogbench_lite_runs_through_all_four_cohorts(site, tmp_path, trained):
    study = yaml.safe_load(PRESETS["ogbench_lite"].read_text())
    study |= {"splits": {"folds": 2, "repeats": 1}, "training": {"max_epochs": 1}}
    study |= {"nodes": {"select": "variance", "count": 8}, "models": ["gcn", "mlp", "svm"]}
    results = omicsbench.run(study, tmp_path / "out")
    assert results.complete
    assert results.verdicts["cohort"].unique().tolist() == study["cohorts"]
    assert results.verdicts["graph"].tolist() == ["wgcna", "string"] * 4
    assert not any(one["leak"] for one in results.manifest["cohorts"].values())
    page = (results.path / "report.html").read_text()
    assert "The effects of age, sex, bmi and race were regressed out." in page
    assert "a split may divide relatives" in page
    assert page.count("adjusted for batch, without the label") == 1


def test_the_ogbench_preset_takes_the_files_as_published_and_says_what_they_leak(
    site, tmp_path, trained
):
    study = yaml.safe_load(PRESETS["ogbench"].read_text())
    study |= {"nodes": {"count": 8}, "models": {"svm": {"C": 1}}}
    results = omicsbench.run(study, tmp_path / "out")
    assert results.manifest["cohorts"]["addneuromed"]["genes"] == GENES  # without the nameless one
    assert not [path for path in site.asked if path.startswith(MENDED)]
    warned = results.answers["cohort"][results.answers["sentence"].str.contains("may be too good")]
    assert warned.tolist() == ["heritage", "parkinsons", "addneuromed"]


def test_the_mended_cohorts_are_adjusted_within_each_split(site):
    assert list(built_in("heritage").layer.covariates.columns) == ["age", "sex", "bmi", "race"]
    assert set(built_in("addneuromed").layer.covariates.batches) == {"GPL10558", "GPL6947"}


@pytest.mark.parametrize(("name", "size"), [("parkinsons", 6), ("tuberculosis", 12)])
def test_no_split_divides_a_batch_or_a_country(site, tmp_path, trained, name, size):
    results = omicsbench.run({"cohorts": [name], "models": ["ridge"]}, tmp_path / "out")
    batch = results.splits["sample"].str[-4:].astype(int) // size
    assert results.splits.groupby(["split", batch])["part"].nunique().max() == 1
    assert results.answers["answer"].tolist() == ["yes"]


def test_a_gene_of_smoking_is_the_mean_of_its_probes_whatever_the_labels(site):
    probes = pd.read_parquet(io.BytesIO(site.files[f"{MENDED}/smoking_data.parquet"]))
    cohort = built_in("smoking")
    genes = pd.DataFrame(cohort.layer.values, columns=cohort.layer.genes)
    assert genes["G2"].tolist() == pytest.approx(probes.iloc[:, [4, 5]].mean(axis=1).tolist())
    assert genes["G1"].tolist() == pytest.approx(probes.iloc[:, [0, 2, 3]].mean(axis=1).tolist())
    assert cohort.leak is None


def test_where_only_the_leaking_file_is_at_hand_the_answer_says_so_and_is_not_pooled(
    site, tmp_path, trained
):
    for path in (path for path in site.files if path.startswith(f"{LATER}/smoking")):
        (tmp_path / "by-hand" / path.rpartition("/")[2]).write_bytes(site.files[path])
    study = QUICK | {"cohorts": ["smoking", "brca", "heritage"], "models": {"resgcn": {"steps": 5}}}
    results = omicsbench.run(study, tmp_path / "out")
    (said,) = results.answers.query("cohort == 'smoking'")["sentence"]
    assert "chosen with the labels of held-out patients" in said
    assert results.pooled["cohorts"].tolist() == [2]
    assert "smoking has a leak, and is left out" in (tmp_path / "out/report.html").read_text()


def test_string_is_that_of_the_cohorts_species(site):
    cohorts = load_study({"cohorts": ["tuberculosis", "brca"], "graphs": ["string"]}).cohorts
    assert [one.graphs[0].read(None).graph.edge_count for one in cohorts] == [20, 2 * GENES]


def test_a_cohort_that_fails_to_download_is_named_before_any_work(site, tmp_path, trained):
    del site.files[f"{MENDED}/addneuromed_batches.parquet"]
    done = omicsbench_command("run", "ogbench_lite", "-o", tmp_path / "out")
    assert (done.exit_code, trained, (tmp_path / "out").exists()) == (2, [], False)
    assert done.stderr.startswith("error: cohort addneuromed: cannot download")


def test_files_for_a_machine_without_a_network_are_of_one_kind(site, tmp_path, monkeypatch):
    copy = ["data", "download", "heritage", "--to", tmp_path / "usb"]
    assert omicsbench_command(*copy).exit_code == 0
    assert "holds the mended files" in omicsbench_command(*copy, "--as-published").stderr
    monkeypatch.setenv("OMICSBENCH_DATA", str(tmp_path / "usb"))
    site.files.clear()
    cohort, _ = load_cohort(CohortSpec(name="heritage", as_published=True))
    assert (cohort.leak, len(cohort.layer.covariates.columns)) == (None, 4)
