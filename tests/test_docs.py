"""The manual's examples, as written. Those of the store and of own models have their own tests."""

import re

import pandas as pd
import pytest
import yaml

from manual import ROOT, blocks, follow
from omicsbench.study.load import load_study
from support import run_here

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


@pytest.mark.slow
def test_the_tutorial_leads_to_right_calls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("docs/tutorial", "docs/predict-explain", "docs/validation")
    calls = pd.read_csv("calls.csv").merge(pd.read_csv("clinic.csv"))
    assert len(calls) == 12
    assert (calls["predicted"] == calls["response"]).sum() >= 10
    answers = pd.read_csv("results/survival/answers.csv").set_index("question")["answer"]
    assert answers[["clinical", "layer:rna"]].tolist() == ["yes", "yes"]
    assert answers["layer:cnv"] != "yes"
    assert pd.read_csv("risks.csv").columns[1:].tolist() == ["risk", "survival_12", "survival_60"]


@pytest.mark.parametrize(("name", "printed"), [("notebooks", "elastic_net"), ("models", "pooled")])
def test_the_python_examples_run(name, printed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    with run_here():
        for block in (block for language, block in blocks(f"docs/{name}") if language == "python"):
            exec(block, names)
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize("name", ["README", "docs/study-file", "docs/input-files", "docs/models"])
def test_the_examples_of_study_files_are_valid(name):
    studies = [yaml.safe_load(block) for language, block in blocks(name) if language == "yaml"]
    assert studies
    assert all(load_study({"cohorts": ["planted"]} | study).models for study in studies)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
