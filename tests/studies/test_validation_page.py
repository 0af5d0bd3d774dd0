"""`predict --report`, and the same figures in a study's report."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import omicsbench
from omicsbench.apply.time_units import factor_to_study
from outcomes import LABELS, layered_tables
from support import omicsbench_command, run_here

LAYERS, SAMPLES = layered_tables(200, age=0.8)
OLD = LAYERS["rna"][:110]
NEW = LAYERS["rna"][110:]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    keys = {"data": OLD, "samples": SAMPLES, "clinical": ["age", "stage"]}
    cohorts = [{"name": task, **keys, **label} for task, label in LABELS.items()]
    study = {"cohorts": cohorts, "splits": {"folds": 3, "repeats": 2}, "models": ["ridge"]}
    with run_here():
        return omicsbench.run(study, tmp_path_factory.mktemp("study") / "out")


def validate(results, task, page, samples=SAMPLES, data=NEW, **keys):
    return omicsbench.predict(results, data, cohort=task, samples=samples, report=page, **keys)


@pytest.mark.parametrize("task", LABELS)
def test_the_page_has_the_sections_of_the_study_and_names_no_patient(results, tmp_path, task):
    found = validate(results, task, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text().partition("<script>/* Vega")[0]
    titles = re.findall("<h3>(.*?)</h3>", page)
    assert len(titles) == (4 if task == "regression" else 5)
    assert titles[0] == "Discrimination"
    report = (results.path / "report.html").read_text()
    assert all(f"<h3>{title}</h3>" in report for title in titles[1:])
    assert not any(sample in page for sample in NEW.index)
    assert found.validation["accuracy"]["model"].tolist() == ["ridge + clinical", "clinical"]
    assert found.validation["accuracy"]["slope_low"][0] > 0.3


def test_its_numbers_follow_from_the_predictions_and_the_study_s_cut_points(results, tmp_path):
    found = validate(results, "classification", tmp_path / "page.html", positive="case")
    keys = {"cohort": "classification", "samples": SAMPLES, "model": "clinical"}
    of_clinical = omicsbench.predict(results, NEW, **keys).table["p_case"]
    risks = found.table["p_case"]
    is_case = SAMPLES["status"][110:].to_numpy() == "case"
    gain = roc_auc_score(is_case, risks) - roc_auc_score(is_case, of_clinical)
    scores = found.validation["scores"].set_index("metric").loc["auroc"]
    assert scores["difference"] == pytest.approx(gain)
    assert 0 < scores["difference_low"] < gain < scores["difference_high"]

    cuts = results.analyses["cut_points"].set_index(["cohort", "model"])
    low, high = cuts.loc[("classification", "ridge + clinical"), ["low", "high"]]
    sizes = [(risks <= low).sum(), risks.between(low, high, "right").sum(), (risks > high).sum()]
    assert found.validation["risk_thirds"]["patients"][:3].tolist() == sizes
    other = validate(results, "classification", tmp_path / "page.html", positive="control")
    assert other.validation["risk_thirds"]["patients"][:3].tolist() == sizes[::-1]


def test_times_in_another_unit_give_the_same_page(results, tmp_path):
    page = tmp_path / "page.html"
    expected = validate(results, "survival", page, times=[12, 24]).validation
    samples = SAMPLES.assign(os_years=SAMPLES["os_months"] / 12, followed=SAMPLES["os_months"] / 4)
    for time, factor in (("os_years", None), ("followed", 4)):
        label = {"time": time, "event": "os_event"}
        found = validate(
            results, "survival", page, samples, label=label, time_factor=factor, times=[12, 24]
        )
        for name in ("accuracy", "risk_groups", "adjusted"):
            pd.testing.assert_frame_equal(found.validation[name], expected[name])
    assert expected["accuracy"]["endpoint"][:2].tolist() == ["the event by 12", "the event by 24"]


@pytest.mark.parametrize(
    ("heading", "factor"),
    [("days_to_death", 12 / 365.25), ("OS.Years", 12), ("os_time", 1), ("time_5_years", 1)],
)
def test_only_a_heading_that_names_a_unit_is_converted(heading, factor):
    assert factor_to_study(heading, "Overall Survival (Months)", None)[0] == pytest.approx(factor)


def test_without_clinical_values_there_is_no_comparison(results, tmp_path):
    samples = SAMPLES.drop(columns="stage")
    found = validate(results, "regression", tmp_path / "page.html", samples, model="ridge")
    assert "adjusted" not in found.validation
    assert "takes the clinical variable 'stage'" in " ".join(found.notes)


def test_what_gives_no_page_is_refused_by_its_cause(results, tmp_path):
    page = tmp_path / "page.html"
    with pytest.raises(omicsbench.InputError, match="needs the new patients' outcomes"):
        validate(results, "regression", page, SAMPLES.drop(columns="level"))
    with pytest.raises(omicsbench.InputError, match="needs 20 patients"):
        validate(results, "regression", page, data=NEW[:12])
    short = SAMPLES.assign(os_months=SAMPLES["os_months"].clip(upper=10))
    with pytest.raises(omicsbench.InputError, match="followed to the time 24"):
        validate(results, "survival", page, short, times=24)
    assert not page.exists()

    NEW.to_csv(tmp_path / "new.csv")
    arguments = ["--cohort", "regression", "--data", tmp_path / "new.csv", "-o", tmp_path / "p.csv"]
    done = omicsbench_command(
        "predict", results.path, *arguments, "--report", results.path / "report.html"
    )
    assert (done.exit_code, "no validation page" in " ".join(done.output.split())) == (2, True)


def test_a_study_s_curves_have_every_patient_once_and_their_numbers_at_risk(results):
    curves = results.analyses["risk_groups"].query("model == 'ridge'")
    assert (curves["events"] + curves["censored"]).sum() == len(OLD)
    assert set(curves["time"]) == {0, *SAMPLES["os_months"][:110]}
    figure = results.figures["survival-risk-groups"].restyle(show="ridge", height=150)
    rows = pd.DataFrame(figure.spec["data"]["values"]).query("arm == 'ridge'")
    at_risk = rows.groupby("time")["at_risk"].sum(min_count=1).dropna()
    assert at_risk.tolist() == [
        np.sum(SAMPLES["os_months"][:110] >= time) for time in at_risk.index
    ]
    assert "At risk" in figure._repr_svg_()


def test_explain_has_clinical_variables_apart_and_against_their_reference(results):
    found = omicsbench.explain(results, cohort="survival")
    assert set(found.genes["gene"]) == set(OLD.columns)
    rows = found.clinical
    assert rows[["variable", "level"]].to_numpy().tolist() == [
        ["age", "per 1"],
        ["stage", "II"],
        ["stage", "III"],
    ]
    assert rows["passes_null"].tolist() == [True, False, False]
    assert rows["effect_low"][0] > 1
    alone = omicsbench.explain(results, cohort="survival", model="clinical")
    assert (len(alone.genes), len(alone.clinical)) == (0, 3)
    assert "The clinical variables behind clinical" in (results.path / "report.html").read_text()
