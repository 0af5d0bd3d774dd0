"""One call from a table to an answer, in a real kernel and outside one."""

import json

import anndata
import nbformat
import pytest
from nbclient import NotebookClient

import omicsbench
from manual import ROOT
from omicsbench import InputError
from support import make_tables, run_python

QUICK = {"splits": {"folds": 3, "repeats": 1}}
CELL = """
from sklearn.linear_model import LogisticRegression
from omicsbench.models.user.live import LiveSource
STRENGTH = {}
def strength():
    return STRENGTH
class Mine(LogisticRegression):
    def __init__(self):
        super().__init__(C=strength())
print(LiveSource.of(Mine).content_hash)
"""


@pytest.mark.slow
def test_the_example_notebook_runs_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PLATFORM_DIRS", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [one for cell in notebook.cells for one in cell.get("outputs", ())]
    shown = "".join(one.get("data", {}).get("text/html", "") for one in outputs)
    for expected in ("<progress", "Is there a signal? <strong>Yes.", "<svg", "TinyNet"):
        assert expected in shown
    assert [one for one in outputs if "image/svg+xml" in one.get("data", {})]
    assert not [one.text for one in outputs if one.get("name") == "stderr"]
    assert (tmp_path / "roc.pdf").read_bytes().startswith(b"%PDF")


def test_a_cell_that_is_run_again_keeps_its_trials_unless_anything_that_it_uses_changed():
    first, moved, changed = (
        run_python(one) for one in (CELL.format(1), "\n\n" + CELL.format(1), CELL.format(2))
    )
    assert first == moved != changed


def test_a_table_and_keywords_are_a_study_and_other_tables_get_other_folders(
    tmp_path, monkeypatch, trained
):
    monkeypatch.chdir(tmp_path)
    data, samples = make_tables()
    keys = QUICK | {"label": "status", "models": ["ridge"]}
    plain = omicsbench.run(data, samples=samples, **keys)
    annotated = omicsbench.run(data=anndata.AnnData(data, samples), **keys)
    other = omicsbench.run(make_tables(seed=1)[0], samples=samples, **keys)
    assert (plain.path == annotated.path != other.path, len(trained)) == (True, 6)
    assert plain.answers["answer"].tolist() == ["yes"]
    assert len(omicsbench.predict(plain, data[:3]).table) == 3


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        (["demo"], {"label": "x"}, "goes with a table"),
        ([], {"label": "x"}, "give a study, a table or data="),
        ([make_tables()[0]], {"lable": "x"}, "label"),
        ([{"cohorts": ["planted"], "models": {"mine": {"class": object()}}}], {}, "takes a class"),
    ],
)
def test_a_wrong_call_is_refused_in_words(arguments, keys, message):
    with pytest.raises(InputError, match=message):
        omicsbench.run(*arguments, **keys)


def test_a_figure_is_restyled_without_changing_the_first_and_saved_in_each_format(
    tmp_path, trained
):
    data, samples = make_tables()
    keys = QUICK | {"samples": samples, "label": "status", "models": ["ridge", "elastic_net"]}
    results = omicsbench.run(data, tmp_path / "out", **keys)
    figure, (recommended,) = results.figures["cohort-roc"], results.recommendations["model"]
    other = ({"ridge", "elastic_net"} - {recommended}).pop()
    figure.restyle(show=other, colours=["#123456"], font="Georgia").save(tmp_path / "new.svg")
    figure.save(tmp_path / "old.svg")
    new, old = ((tmp_path / name).read_text() for name in ("new.svg", "old.svg"))
    assert all(one in new and one not in old for one in (f">{other}<", "#123456", "Georgia"))
    assert f">{recommended}<" in old
    for ending, start in (("png", b"\x89PNG"), ("json", json.dumps(figure.spec).encode())):
        figure.save(path := tmp_path / f"roc.{ending}")
        assert path.read_bytes().startswith(start)
    with pytest.raises(InputError, match="ending"):
        figure.save(tmp_path / "roc.gif")
