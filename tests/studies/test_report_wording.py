"""The report claims what the tables show, in words that suit the task."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsbench
from omicsbench.core.reasons import Reason
from omicsbench.report import vega, words
from omicsbench.report.headlines import headlines
from omicsbench.report.methods import methods
from omicsbench.report.terminal import Terminal
from omicsbench.results.explanations import Explanation
from outcomes import layered_study, layered_tables
from support import run_here

TIME = "OS\n(hours)\\"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """A survival cohort with layers and an age, and two with numbers on far ends of the scale."""
    layers, people = layered_tables(90, age=2)
    people = people.assign(large=1000 * people["level"], small=people["level"] / 1e7)
    people[TIME] = 720 * people["os_months"]
    cnv = {"data": layers["cnv"], "clip": "none", "max_missing": 0, "impute": "mean"}
    keys = {"label": {"time": TIME, "event": "os_event"}, "clinical": ["age"], "impute": "median"}
    study = layered_study(
        "survival",
        ({"expression": layers["rna"].add_prefix("LINC0"), "cnv": cnv}, people),
        keys,
        nodes={"count": 6},
        controls=["empty"],
        models={"resgcn": {"steps": 10}, "ridge": {}, "elastic_net": {"C": 0.1, "l1_ratio": 0.5}},
    )
    study["cohorts"] += [
        {"name": name, "data": layers["rna"], "samples": people, "label": name}
        for name in ("large", "small")
    ]
    with run_here():
        return omicsbench.run(study, tmp_path_factory.mktemp("wording") / "out")


def said(results, question, **tables):
    """The headline, with some columns of the tables replaced."""
    changed = {name: getattr(results, name).assign(**own) for name, own in tables.items()}
    lines = headlines(replace(results, **changed), "toy")
    return next(line for line in lines if question in line.question)


def test_no_headline_reads_a_stored_sentence(results):
    reworded = results.answers.assign(sentence="Batch: day", conclusion="Batch:")
    assert headlines(replace(results, answers=reworded), "toy") == headlines(results, "toy")


@pytest.mark.parametrize("reason", ["unfinished", "too_few_patients"])
def test_a_signal_that_was_not_tested_is_not_called_weak(results, reason):
    line = said(results, "signal", answers={"reason_code": reason})
    assert (line.kind, line.detail) == ("inconclusive", words.NOT_TESTED)


@pytest.mark.parametrize("reason", ["not_used", "under_margin"])
@pytest.mark.parametrize(
    ("found", "kind"), [("yes", "no"), ("no", "inconclusive"), (None, "inconclusive")]
)
def test_only_a_model_that_found_the_planted_effect_rules_a_graph_out(results, reason, found, kind):
    line = said(results, "graph", verdicts={"reason_code": reason, "found_whole": found})
    assert line.kind == kind


def test_a_bound_on_a_model_at_chance_is_not_a_gain_that_was_missed(results):
    at_chance = {"reason_code": "at_chance", "reason": "WHY", "found_whole": "yes"}
    at_chance |= {"upper_bound": -0.01, "patients_needed": 100}
    assert said(results, "graph", verdicts=at_chance).detail.endswith("WHY.")


def test_what_adds_to_a_batch_effect_is_no_plain_yes(results):
    answers = {"reason_code": "batch"}
    for question in ("clinical", "cnv", "graph"):
        line = said(results, question, answers=answers, verdicts={"reason_code": "ahead"})
        assert (line.kind, line.detail.endswith(words.OF_A_BATCH)) == ("confounded", True)


def test_a_confounded_gain_leaves_the_signal_as_it_is(results):
    answers = {"reason_code": np.where(results.answers["question"] == "signal", "ahead", "batch")}
    assert said(results, "signal", answers=answers).kind == "yes"


@pytest.mark.parametrize("reason", [Reason.AHEAD, Reason.MAY_BE_BATCH, Reason.BATCH])
def test_a_signals_headline_names_its_confounder(results, reason):
    line = said(results, "signal", answers={"reason_code": reason, "confounder": "ward {0}"})
    assert (line.kind, "'ward {0}'" in line.detail) == (reason.answer, True)


def test_figures_are_drawn_whatever_the_names_and_units(results):
    assert ">OS (hours)/<" in results.figures["toy-risk-groups"]._repr_svg_()
    cells = pd.DataFrame(results.figures["small-agreement"].spec["data"]["values"])
    assert cells["observed"].between(1e-6, 2e-5).all()
    assert vega.chart(pd.DataFrame({"gene": ["a\x1bb"]}))["data"]["values"] == [{"gene": "a b"}]


@pytest.fixture(scope="module")
def page(results):
    return (results.path / "report.html").read_text().partition("<noscript>")[0]


def test_times_and_errors_are_written_out_in_their_own_unit(page):
    assert re.search(r"the event by \d\d?,\d{3} \(OS", page)
    assert re.search(r"misses large by \d\d?,\d{3} on average", page)
    small = re.search(r"misses small by (0\.0000\d+) on average", page)[1]
    assert f">{small}</td>" in page


def test_the_methods_give_a_layers_own_rules(results):
    expression, cnv = methods(results)[0].split("features of cnv")
    assert ("over 50%" in expression, "clipped at 5 SD" in expression) == (True, True)
    assert ("over 0%" in cnv, "clipped" in cnv) == (True, False)
    assert ("training median" in expression, "training mean," in cnv) == (True, True)


def test_the_methods_give_the_value_that_was_taken_for_the_event(results):
    assert "events. An event is '1' in the column 'os_event'." in methods(results)[0]


def test_the_methods_say_how_each_question_was_tested(results):
    text = " ".join(methods(results))
    for expected in (
        "trained by AdamW",
        "with Efron's handling of ties. In regression, their loss was the squared error.",
        "a regression on the clinical variables alone",
        "between ridge or elastic_net on all layers and the same model without that layer",
        "covariance of the held-out score with the outcome",
    ):
        assert expected in text


def test_the_pages_title_names_the_cohorts(page):
    assert "<title>omicsbench: toy, large, small</title>" in page


def test_a_graph_that_two_arms_share_was_built_once(page):
    assert set(re.findall(r"of (\d+) builds", page)) == {"3"}


def test_nothing_is_shown_that_the_study_cannot_inform(page):
    assert "best configuration" not in page
    assert "a single class" not in page


def test_the_terminal_shows_whole_names(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    names = ["expression:LINC01234", "clinical:age"]
    genes = pd.DataFrame({"gene": names, "symbol": names, "importance": 0.1, "passes_null": True})
    genes = genes.assign(stability=1, direction="higher with more risk", effect=2)
    genes["effect_measure"] = "hazard ratio per SD"
    Terminal().show_explanation(Explanation("toy", "ridge", "none", 3, 19, genes, *[genes[:0]] * 4))
    shown = capsys.readouterr().out
    assert "expression:LINC01234" in shown
    assert "ridge: 2 of 2 passed the null." in shown


def test_an_age_that_passes_is_not_counted_as_a_gene(tmp_path, trained):
    layers, people = layered_tables(90, age=2)
    study = layered_study(
        "regression", (layers["rna"], people), {"clinical": ["age"]}, models=["ridge"]
    )
    omicsbench.explain(omicsbench.run(study, tmp_path / "out"), model="ridge + clinical")
    report = (tmp_path / "out/report.html").read_text()
    assert "2 genes passed the null" in report
    assert "1 variable passed the null: age." in report
    figure = omicsbench.load_results(tmp_path / "out").figures["toy-genes"]
    assert "#123456" in figure.restyle(colours=["#123456", "grey"])._repr_svg_()
