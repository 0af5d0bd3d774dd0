"""The report in a real Chromium, with no network."""

import io
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import omicsbench
from browser import opened_page, saved
from outcomes import LABELS, layered_tables
from support import make_tables, run_here

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")

ODD = '=1+1 </script><img src=x onerror=alert(1)> 50% a_b "q" {{7*7}}'
A4_TEXT_WIDTH = 718  # pixels
FIGURES = """graphs-against-controls leaderboard roc confusion calibration genes neighbourhood
learning-curves best-configurations selection by-readout by-graph effects patients-per-gene
ensembles ranks drops degrees scale-free-fit thresholds"""
PAST_THE_EDGE = """selector => [...document.querySelectorAll(selector)]
    .filter(one => one.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
    .map(one => one.closest("[data-name]")?.dataset.name ?? one.tagName)"""
CUT_TEXTS = """svg => {
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = svg;
    const frame = holder.firstChild.getBoundingClientRect();
    const cut = [...holder.querySelectorAll("text")].filter(text => {
        text.setAttribute("font-family", "DejaVu Sans");
        const box = text.getBoundingClientRect();
        return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1
            || box.top < frame.top - 1 || box.bottom > frame.bottom + 1);
    });
    holder.remove();
    return cut.map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Two cohorts with classes, one of them with hostile names, and one for each other task."""
    folder, (data, samples) = tmp_path_factory.mktemp("page"), make_tables(classes=(ODD, "other"))
    data = data.rename(columns={"g0000": ODD})
    (folder / "sets.gmt").write_text(
        "".join(
            "\t".join([s, "", *data.columns[n::2], "g01", "g02", "g03"]) + "\n"
            for n, s in enumerate("ab")
        )
    )
    again, again_samples = (one.rename(index="t{}".format) for one in make_tables(seed=1))
    layers, people = layered_tables(60, age=1)
    small = {"nodes": {"count": 8}, "graphs": ["knn"]}
    study = {
        "cohorts": [
            {"name": ODD, "data": data, "samples": samples, "label": "status", "keep": [ODD]},
            {"name": "again", "data": again, "samples": again_samples, "label": "status", **small},
            {
                "name": "times",
                "data": layers,
                "samples": people,
                "clinical": ["age"],
                **LABELS["survival"],
                **small,
            },
            {
                "name": "levels",
                "data": layers["rna"],
                "samples": people,
                **LABELS["regression"],
                **small,
            },
        ],
        "splits": {"folds": 2, "repeats": 1},
        "nodes": {"count": [16, 8]},
        "graphs": [{"kind": "wgcna", "name": ODD, "density": 0.3}, "knn"],
        "models": {"gcn": {"hidden": 4}, "elastic_net": {"C": [0.1, 1], "l1_ratio": 0}},
        "training": {"max_epochs": 3, "lr": 0.01},
        "gene_sets": folder / "sets.gmt",
    }
    with run_here():
        results = omicsbench.run(study, folder / "out")
    omicsbench.explain(results, cohort=ODD, model="elastic_net")
    return results


def unfold(page):
    page.eval_on_selector_all("main details", "all => all.forEach(one => one.open = true)")


def named(page, kind, name):
    index = page.eval_on_selector_all(
        kind, "(all, name) => all.findIndex(one => one.dataset.name === name)", name
    )
    assert index >= 0, name
    return page.locator(kind).nth(index)


def test_the_page_on_a_desktop(results):
    """One test, since each opening of the page takes seconds."""
    with opened_page(results.path / "report.html") as page:
        check_the_opening(page)
        unfold(page)
        check_every_chart_is_drawn(page)
        check_tables(page, results)
        check_saved_figures(page, results)
        check_print(page)


def check_the_opening(page):
    assert page.locator("main h3").first.inner_text().startswith(ODD)
    assert page.locator(".headlines").nth(2).locator("dt").all_inner_texts() == [
        "Is there a signal?",
        "Does it add to the clinical variables?",
        "Does rna add to the other layers?",
        "Does cnv add to the other layers?",
        "Does the gene graph help?",
        "Which model?",
    ]
    assert page.locator("figure").first.get_attribute("data-name") == "pooled-auroc"
    page.get_by_role("link", name="Does the gene graph help?").first.click()
    page.locator("#part-1-graph").wait_for(state="visible")
    firsts = page.eval_on_selector_all("section > h3 + *", "all => all.map(one => one.tagName)")
    assert set(firsts) == {"P"}


def check_every_chart_is_drawn(page):
    assert "s000" not in page.inner_text("body")
    marks = page.eval_on_selector_all(
        "figure",
        "all => all.map(one => [one.dataset.name, one.querySelectorAll('.role-mark > *').length])",
    )
    drawn = {name for name, count in marks if count}
    assert drawn == {name for name, _ in marks}
    assert {name.removeprefix(f"{ODD}-") for name in drawn if name.startswith(ODD)} == {
        *FIGURES.split(),
        "decision-curve",
    }
    assert drawn >= {"times-risk-groups", "times-additions", "levels-agreement"}


def check_tables(page, results):
    board = named(page, ".table", f"{ODD}-leaderboard")
    assert "rewired" not in board.inner_text()
    board.get_by_label("Model").select_option("gcn")
    board.get_by_role("button", name="AUROC").click()
    expected = results.leaderboard.query("cohort == @ODD and model == 'gcn' and control == 'real'")
    exported = pd.read_csv(io.StringIO(saved(board.get_by_text("CSV"))))
    assert exported["AUROC"].tolist() == pytest.approx(np.sort(expected["auroc"])[::-1], abs=1e-5)
    assert set(exported["Graph"]) == {f"'{ODD}", "knn"}
    assert r'\textgreater{} 50\% a\_b "q" \{\{7{*}7\}\} & 0.' in saved(board.get_by_text("LaTeX"))

    pairs = named(page, ".table", f"{ODD}-comparisons")
    pairs.get_by_label("Model").select_option("gcn on knn")
    assert pairs.locator("tbody tr:visible").count() == 3  # whether it is ahead or behind


def check_saved_figures(page, results):
    for figure in page.locator("figure").all():
        page.wait_for_timeout(110)  # Chromium drops downloads that come faster
        svg = saved(figure.get_by_role("button", name="SVG"))
        assert ElementTree.fromstring(svg).tag == "{http://www.w3.org/2000/svg}svg"
        assert all(f'id="{link[1:]}"' in svg for link in re.findall(r"url\((.*?)\)", svg))
        assert (str(results.path) in svg, page.evaluate(CUT_TEXTS, svg)) == (False, [])

    def texts(figure):
        return [*ElementTree.fromstring(saved(figure.get_by_role("button", name="SVG"))).itertext()]

    roc = named(page, "figure", "again-roc")
    assert results.recommendations.set_index("cohort")["model"]["again"] in texts(roc)
    roc.locator("select").select_option("gcn on knn")
    roc.locator("svg text", has_text="gcn on knn").first.wait_for(state="attached")
    assert "gcn on knn" in texts(roc)


def check_print(page):
    page.eval_on_selector_all("main details", "all => all.forEach(one => one.open = false)")
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    assert page.eval_on_selector_all(
        "table, figure", "all => all.every(one => one.checkVisibility())"
    )
    assert page.evaluate(PAST_THE_EDGE, "main *:not(svg *)") == []
    breaks = "all => all.map(one => getComputedStyle(one).breakAfter)"
    assert set(page.eval_on_selector_all("section > h3, section > h3 + p", breaks)) == {"avoid"}


def test_the_page_on_a_phone_and_on_the_way_back_to_it(results, tmp_path):
    with opened_page(results.path / "report.html", width=390) as page:
        unfold(page)
        assert page.evaluate(PAST_THE_EDGE, "main *:not(svg *, table, table *)") == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.get_by_text("Contents").click()
        page.locator("nav").get_by_text("Methods").click()
        assert page.evaluate("Math.abs(methods.getBoundingClientRect().top) < innerHeight")

        named(page, ".table", "again-leaderboard").get_by_label("Model").select_option("gcn")
        (tmp_path / "other.html").write_text("other")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        board = named(page, ".table", "again-leaderboard")
        rows = board.locator("tbody tr:not([hidden])").count()
        assert (board.locator("select").first.input_value(), rows) in [("gcn", 1), ("", 3)]


def test_a_colour_means_the_same_in_every_cohort(results):
    def domains(spec):
        colours = (one["encoding"].get("color") for one in spec["layer"])
        return {tuple(one["scale"]["domain"]) for one in colours if one}

    for figure in ("leaderboard", "graphs-against-controls", "effects"):
        own = [one.spec for name, one in results.figures.items() if name.endswith(f"-{figure}")]
        assert (len(own) > 1, len(set().union(*map(domains, own)))) == (True, 1)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_every_exported_table_fits_a_page(results, tmp_path):
    with opened_page(results.path / "report.html") as page:
        unfold(page)
        tables = []
        for button in page.get_by_role("button", name="LaTeX").all():
            page.wait_for_timeout(110)
            tables.append(saved(button))
    start = r"\documentclass{article}\usepackage{graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([start, *tables, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Overfull" in done.stdout) == (0, False), done.stdout
