"""The commands on modules, their tutorial and their page."""

import io
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import networkx
import numpy as np
import pandas as pd
import pytest

from browser import opened_page, saved
from manual import follow
from omicsgraph import GraphStore
from planted_modules import planted_modules
from support import omicsbench_command, torch_and_ray_after

GENES, TRUTH, FACTORS = planted_modules()
SAMPLES = pd.DataFrame(
    {"dose": FACTORS[:, 1].round(5), "arm": np.where(FACTORS[:, 2] > 0, "b", "a")}, GENES.index
)
ODD = "=1+1 </script><img src=x onerror=alert(1)> {{7*7}}"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GENES.T.to_csv("genes.tsv", sep="\t")
    SAMPLES.to_csv("samples.csv")

    def command(line):
        return omicsbench_command("store", *shlex.split(line), "--store", "s")

    assert command("modules genes.tsv --features rows --power 6 --name m").exit_code == 0
    return command


def table(done):
    assert done.exit_code == 0, done.output
    return pd.read_csv(io.StringIO(done.stdout), sep="\t")


def test_the_tutorial_leads_to_the_heatmap(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/modules")
    clear = pd.read_csv("traits.csv").query("fdr < 0.001")
    assert clear[["colour", "trait"]].to_numpy().tolist() == [
        ["turquoise", "os_months"],
        ["blue", "grade"],
    ]
    assert "module-traits" in Path("modules.html").read_text()


def test_modules_their_graphs_and_matrices_are_exported(command):
    matrix = GraphStore("s").info("m")["matrix"]
    for line in (
        "m -o m.csv",
        "m --module 2 -o blue.graphml",
        f"{matrix} -o r.tsv",
        f"{matrix} -o r.npz",
    ):
        assert command(f"export {line}").exit_code == 0
    modules = pd.read_csv("m.csv")
    assert (modules["gene"].tolist(), modules["module"].tolist()) == ([*GENES], TRUTH.tolist())
    assert (modules["kme"][TRUTH > 0] > 0.5).all()
    assert set(networkx.read_graphml("blue.graphml")) == set(GENES.columns[TRUTH == 2])
    np.testing.assert_allclose(pd.read_csv("r.tsv", sep="\t", index_col=0), GENES.corr(), atol=1e-6)
    with np.load("r.npz") as arrays:
        np.testing.assert_allclose(arrays["values"], GENES.corr(), atol=1e-6)
    assert table(command("ls"))["type"].tolist() == ["matrix", "matrix", "modules"]
    assert command("rm m").exit_code == 0
    assert len(table(command("ls"))) == 2


def test_counts_are_normalised_and_logged_so_that_depth_makes_no_module(command):
    rng, (genes, truth, _) = np.random.default_rng(0), planted_modules(loose=500)
    np.exp2(genes).mul(rng.uniform(0.2, 5, 100), axis=0).round().to_csv("counts.csv")
    done = command("modules counts.csv --features columns --power 6 --name c --eigengenes e.csv")
    assert "per million" in done.stderr
    assert (GraphStore("s").modules("c").arrays["module"] == truth).mean() > 0.97
    assert command("eigengenes c counts.csv --features columns -o again.csv").exit_code == 0
    assert Path("again.csv").read_text() == Path("e.csv").read_text()
    assert pd.read_csv("e.csv")["sample"].tolist() == [*GENES.index]


def test_traits_are_the_same_however_the_tables_are_saved(command):
    expected = table(command("traits m genes.tsv --samples samples.csv"))
    assert expected.query("fdr < 0.001")["colour"].tolist() == ["blue", "brown"]
    SAMPLES[::-1].to_csv("german.csv", sep=";", decimal=",", encoding="utf-16")
    SAMPLES.join(GENES).to_excel("both.xlsx")
    for files in (
        "genes.tsv --samples german.csv",
        "both.xlsx --features columns --trait dose --trait arm",
    ):
        pd.testing.assert_frame_equal(table(command(f"traits m {files}")), expected)


def test_blanks_ids_codes_and_missing_rows_in_a_sample_table(command):
    samples = SAMPLES.assign(patient_id=range(100), site=np.arange(100) % 3, age=range(100))
    samples = samples.astype(object)
    samples.iloc[:2, 0], samples.iloc[5, -1] = ["-999", "NA"], ">89"
    samples[:90].to_csv("odd.csv")
    done = command("traits m genes.tsv --samples odd.csv --categorical site")
    sizes = table(done).query("module == 1").groupby("trait")["samples"].agg(list).to_dict()
    assert sizes == {"dose": [88], "arm": [90], "site": [90] * 3}
    assert all(words in done.stderr for words in ("'>89'", "Left out 10 samples"))


def test_a_sparse_sample_is_named_to_the_user_and_counted_in_what_is_kept(command):
    genes = GENES.copy()
    genes.iloc[3, 1::3] = np.nan
    genes.iloc[3, 2::3] = np.nan
    genes.to_csv("sparse.csv")
    done = command("modules sparse.csv --features columns --power 6 --name sparse")
    assert "from 99 samples" in done.stdout
    assert "Samples left out: 'patient003'." in done.stdout
    assert "leaves out 1 sample with half" in command("info sparse").output
    done = command("preservation sparse sparse.csv --features columns --permutations 5")
    assert all(words in done.stderr for words in ("'patient003'", "this very table"))
    assert command("report sparse sparse.csv --samples samples.csv -o m.html").exit_code == 0
    page = Path("m.html").read_text()
    assert "Left out 1 sample with half" in page
    assert "patient0" not in page


def test_replicates_are_found_and_widen_the_intervals(command):
    noisy = pd.concat([GENES, (GENES + 0.01).rename(index="{}b".format)])
    noisy.to_csv("twice.csv")
    pd.concat([SAMPLES, SAMPLES.rename(index="{}b".format)]).to_csv("twice_samples.csv")
    once = table(command("traits m genes.tsv --samples samples.csv"))
    twice = table(command("traits m twice.csv --samples twice_samples.csv"))
    np.testing.assert_allclose(
        twice[["estimate", "low", "p"]], once[["estimate", "low", "p"]], atol=1e-4
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modules genes.tsv --features rows --name n --deep-split 7", "deep_split: expected less"),
        ("modules genes.tsv --features rows --name n --eigengenes samples.csv", "exists"),
        ("modules genes.tsv --features rows --name n --eigengenes e.xlsx", "does not end in"),
        ("eigengenes m genes.tsv --features rows -o genes.tsv --replace", "is an input"),
        ("traits m genes.tsv --features rows", "no trait to test"),
        ("traits m genes.tsv --samples samples.csv --trait doze", "did you mean 'dose'"),
        ("traits m genes.tsv --samples samples.csv --survival dose,arm", "none negative"),
        ("traits m genes.tsv --samples samples.csv --survival dose", "a time, an event"),
        ("enrich m samples.csv", "a GMT line holds"),
        ("export m --module bleu -o b.tsv", "did you mean 'blue'"),
        ("export m -o m.graphml", "does not end in"),
        ("neighbors m G1", "holds modules"),
        ("hubs n", "holds no modules 'n'"),
        ("report m -o m.html --samples samples.csv", "--samples goes with FILE"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(command, tmp_path, line, message):
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()}
    done = command(line)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1), done.output
    assert message in done.stderr
    assert {
        path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.is_file()
    } == before


def test_neither_torch_nor_ray_is_loaded(command):
    lines = ["modules genes.tsv --features rows --name n"]
    lines.append("report n genes.tsv --samples samples.csv -o n.html")
    assert torch_and_ray_after(*lines).endswith("set()\n")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_the_page_draws_every_figure_and_each_exports_whole(command):
    GENES.rename(columns={"G60": ODD}).to_csv("odd.csv")
    SAMPLES.rename(columns={"dose": ODD}).to_csv("samples.csv")
    Path("sets.gmt").write_text("\t".join([ODD, "", *GENES.columns[:20]]))
    command("modules odd.csv --features columns --name odd")
    done = command("report odd odd.csv --samples samples.csv --gene-sets sets.gmt -o m.html")
    assert done.exit_code == 0, done.output
    assert "patient0" not in Path("m.html").read_text()
    with opened_page(Path("m.html").absolute()) as page:
        drawings = {
            figure.get_attribute("data-name").removeprefix("odd-"): saved(figure.get_by_text("SVG"))
            for figure in page.locator("figure").all()
        }
    texts = {
        name: "".join(ElementTree.fromstring(one).itertext()) for name, one in drawings.items()
    }
    hubs = [f"hubs-{colour}" for colour in ("turquoise", "blue", "brown")]
    assert [*texts] == ["dendrogram", "scale-free-fit", "module-traits", "gene-sets", *hubs]
    assert all(ODD[:10] in texts[name] for name in ("module-traits", "gene-sets", "hubs-blue"))
    assert not any("url(" in one for one in drawings.values())
