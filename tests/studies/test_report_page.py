"""The report in a real Chromium, with no network."""

import io
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

import omicsbench
from browser import opened_page, saved
from support import make_tables, run_here, write_study

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")

ODD = '=1+1 </script><img src=x onerror=alert(1)> 50% a_b "q" {{7*7}}'


def test_every_chart_is_drawn_and_every_control_works(tmp_path):
    data, samples = make_tables(classes=(ODD, "other"))
    data = data.rename(columns={"g0000": ODD})
    (tmp_path / "sets.gmt").write_text(
        "".join("\t".join([s, "", *data.columns[n::2]]) + "\n" for n, s in enumerate("ab"))
    )
    study = write_study(
        tmp_path,
        (data, samples),
        {"name": ODD, "keep": [ODD]},
        splits={"folds": 2, "repeats": 1},
        nodes={"count": [16, 8]},
        graphs=[{"kind": "wgcna", "name": ODD}, "knn"],
        models={"gcn": {"hidden": 4}, "elastic_net": {"C": [0.1, 1], "l1_ratio": 0}},
        gene_sets="sets.gmt",
    )
    with run_here():
        results = omicsbench.run(study, tmp_path / "out")
    omicsbench.explain(tmp_path / "out", model="elastic_net")

    with opened_page(tmp_path / "out/report.html") as page:
        assert page.locator("h2").first.inner_text() == ODD
        assert "s000" not in page.inner_text("body")

        marks = page.eval_on_selector_all(
            "figure",
            "all => all.map(one => [one.dataset.name, one.querySelectorAll('.role-mark > "
            "*').length])",
        )
        drawn = {name.removeprefix(f"{ODD}-") for name, count in marks if count > 1}
        assert drawn == {
            *(
                "graphs-against-controls",
                "leaderboard",
                "genes",
                "best-configurations",
                "selection",
            ),
            *(
                "by-readout",
                "by-graph",
                "effects",
                "patients-per-gene",
                "ensembles",
                "ranks",
                "drops",
            ),
            *(
                "confusion",
                "calibration",
                "learning-curves",
                "degrees",
                "scale-free-fit",
                "thresholds",
            ),
        }

        board = page.locator(".table[data-name$='-leaderboard']")
        board.get_by_label("Graph").select_option(ODD)
        board.get_by_role("button", name="AUROC").click()
        expected = results.leaderboard.query("graph == @ODD").sort_values("auroc", ascending=False)
        exported = pd.read_csv(io.StringIO(saved(board.get_by_text("CSV"))))
        assert board.locator("tbody tr:visible").count() == 3
        assert exported["AUROC"].tolist() == pytest.approx(expected["auroc"].tolist(), abs=1e-5)
        assert set(exported["Graph"]) == {f"'{ODD}"}
        assert r'\textgreater{} 50\% a\_b "q" \{\{7{*}7\}\} & real' in saved(
            board.get_by_text("LaTeX")
        )

        degrees = page.locator("figure[data-name$='-degrees']")
        before = saved(degrees.get_by_text("SVG"))
        degrees.locator("select").select_option("knn")
        page.wait_for_timeout(300)
        assert saved(degrees.get_by_text("SVG")) != before
        assert ElementTree.fromstring(before).tag == "{http://www.w3.org/2000/svg}svg"
        assert ODD[:20] in "".join(
            ElementTree.fromstring(saved(page.get_by_text("SVG").first)).itertext()
        )
