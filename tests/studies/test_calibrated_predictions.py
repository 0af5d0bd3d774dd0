"""What `predict` says of its probabilities, and of a cohort on which the model fails."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from statsmodels.duration.hazard_regression import PHReg

import omicsbench
from omicsbench import InputError
from omicsbench.core.calibration import PlattScaling
from omicsbench.core.positive_class import likely_positive
from omicsbench.core.tasks import Classification
from outcomes import layered_study, layered_tables
from support import make_tables, omicsbench_command, run_here, shared_data, write_study


def cohort(patients, seed):
    """A quarter are cases."""
    data, samples = make_tables(patients * 3 // 2, genes=12, effect=0.6, seed=seed)
    kept = (samples["status"] == "control") | (np.arange(len(samples)) % 3 == 0)
    return [one[kept].rename(index=lambda name: f"{seed}{name}") for one in (data, samples)]


NEW, LABELS = cohort(2000, seed=2)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Its model is far too timid, and trained as if the classes were equally common."""
    folder, models = tmp_path_factory.mktemp("timid"), {"elastic_net": {"C": 1e-4, "l1_ratio": 0}}
    study = write_study(folder, cohort(1000, seed=0), models=models)
    with run_here():
        omicsbench.run(study, folder / "out")
    return folder / "out"


def test_the_probabilities_hold_for_new_patients(out):
    found = omicsbench.predict(out, NEW, samples=LABELS)
    p_case, is_case = found.table["p_case"].to_numpy(), (LABELS["status"] == "case").to_numpy()
    check = LogisticRegression(C=1e12).fit(logit(p_case)[:, None], is_case)
    assert check.coef_.item() == pytest.approx(1, abs=0.25)
    assert p_case.mean() == pytest.approx(0.25, abs=0.02)
    assert "calibrated for 25.0% case" in " ".join(found.notes)
    assert "Here the model scores" not in " ".join(found.notes)


def test_a_stated_prevalence_moves_the_odds_by_bayes_rule(out):
    usual, rare = (
        omicsbench.predict(out, NEW[:20], prevalence=stated).table["p_case"].to_numpy()
        for stated in (None, {"case": 0.01})
    )
    assert logit(rare) - logit(usual) == pytest.approx(logit(0.01) - logit(0.25))


@pytest.mark.parametrize("stated", [{"case": 0}, {"case": 25}, {"case": 0.2, "control": 0.2}])
def test_an_impossible_prevalence_is_refused(out, stated):
    with pytest.raises(InputError, match="between 0 and 1"):
        omicsbench.predict(out, NEW[:20], prevalence=stated)


def test_the_command_says_that_a_cohort_scores_at_chance(out, tmp_path):
    shuffled = np.random.default_rng(0).permutation(LABELS["status"][:200])
    NEW[:200].assign(status=shuffled).to_csv(file := tmp_path / "new.csv")
    options = ["--data", file, "--prevalence", "case=0.1", "-o", tmp_path / "calls.csv"]
    said = " ".join(omicsbench_command("predict", out, *options).stdout.split())
    assert "not clearly above chance and below what the study promised" in said
    assert all(words in said for words in ("sensitivity", "specificity", "10.0% case"))


def test_the_scaling_equals_logistic_regression_on_many_patients():
    rng = np.random.default_rng(0)
    labels = (rng.random(20_000) < 0.3).astype(int)
    scores = labels + rng.normal(size=len(labels))
    raw = np.c_[expit(-scores), expit(scores)]
    peer = LogisticRegression(C=1e12, tol=1e-8).fit(scores[:, None], labels)
    ours = PlattScaling.fit(
        labels, Classification.calibrator.scores(raw), np.bincount(labels).tolist()
    )
    np.testing.assert_allclose(ours.apply(raw), peer.predict_proba(scores[:, None]), atol=2e-3)


@pytest.mark.parametrize(
    "classes",
    [
        *("node_positive/node_negative", "Primary Tumor/Solid Tissue Normal", "ER+/ER-", "Y/N"),
        *("ERpos/ERneg", "abnormal/normal", "nodular/no", "malignant/benign", "positive/other"),
        *("recurrence/norecurrence", "responder/non_responder", "1/0", "AD/matched control"),
        *("non-small cell lung cancer/healthy", "non-Hodgkin/control", "non-healthy/healthy"),
        *("triple negative/normal", "not normal/normal"),
    ],
)
def test_the_positive_class_is_known_by_its_name_though_it_is_the_commoner(classes):
    positive, negative = classes.split("/")
    assert likely_positive({negative: 10, positive: 90}) == positive


def test_the_user_names_the_positive_class_in_the_study_or_for_one_call(tmp_path, trained):
    study = write_study(tmp_path, cohort(80, 0), {"positive": "Control"}, models=["ridge"])
    results = omicsbench.run(study, tmp_path / "out")
    assert "ROC curve, for finding control." in (results.path / "report.html").read_text()
    for named, positive in ((None, "control"), ("case", "case")):
        found = omicsbench.predict(
            results, NEW[:200], model="ridge", samples=LABELS, positive=named
        )
        calls = found.table["predicted"][(LABELS["status"][:200] == positive).to_numpy()]
        sensitivity = found.scores.set_index("metric")["score"]["sensitivity"]
        assert sensitivity == pytest.approx((calls == positive).mean())
    with pytest.raises(InputError, match=r"'cases'.*'case'"):
        omicsbench.predict(results, NEW[:5], model="ridge", positive="cases")


def test_a_positive_class_needs_two_classes(tmp_path):
    study = layered_study("regression", layered_tables(), {"positive": "high"}, models=["ridge"])
    with pytest.raises(InputError, match="positive names one of two classes"):
        omicsbench.run(study, tmp_path)


def test_each_figure_on_calls_says_its_rule_and_the_studys_f1_is_held_to_its_own(tmp_path, trained):
    """The calls of `predict` at a low prevalence have a far lower F1, and that is no shortfall."""
    study = write_study(tmp_path, cohort(400, 0), models=["ridge"], metric="f1_macro")
    said = " ".join(omicsbench_command("run", study, "-o", tmp_path / "out").stdout.split())
    rule = "predict calls by the classes' prevalence"
    assert rule in said
    assert rule.replace("'", "&#39;") in (tmp_path / "out/report.html").read_text()
    found = omicsbench.predict(
        tmp_path / "out", NEW[:400], samples=LABELS, prevalence={"case": 0.001}
    )
    assert found.scores.set_index("metric")["score"]["f1_macro"] < 0.55
    assert "likeliest class at those shares" in " ".join(found.notes)
    assert "Here the model scores" not in " ".join(found.notes)


class OfAnyScale(BaseEstimator):
    """Its fits rank patients alike, and their log odds differ in size by up to 30 times."""

    def fit(self, x, y):
        self.direction_ = x[y == 1].mean(axis=0) - x[y == 0].mean(axis=0)
        self.scale_ = 0.1 * 30 ** (1000 * abs(self.direction_[0]) % 1)
        return self

    def predict(self, x):
        return self.predict_proba(x).argmax(axis=1)

    def predict_proba(self, x):
        second = expit(self.scale_ * x @ self.direction_)
        return np.c_[1 - second, second]


def test_calibration_ignores_the_scale_of_each_fit(out, tmp_path, trained):
    data, samples = cohort(1000, seed=0)
    results = omicsbench.run(
        data,
        tmp_path,
        samples=samples,
        label="status",
        models={"mine": {"class": OfAnyScale}},
        splits={"folds": 3, "repeats": 1},
    )
    log_odds = results.predictions["probabilities"].map(lambda shares: logit(shares[0]))
    spreads = log_odds.groupby(results.predictions["split"]).std()
    assert spreads.max() > 2 * spreads.min()
    mine = omicsbench.predict(results, NEW[:200]).table["p_case"]
    steady = omicsbench.predict(out, NEW[:200]).table["p_case"]
    np.testing.assert_allclose(mine, steady, atol=0.04)


@pytest.mark.parametrize("repeats", [1, 3])
def test_chances_of_survival_hold_in_another_cohort_of_lymphomas(tmp_path, trained, repeats):
    chop = shared_data("suite/dlbcl_chop")
    rchop = shared_data("suite/dlbcl_rchop")
    results = omicsbench.run(
        data=chop / "expression.csv.gz",
        samples=chop / "samples.csv",
        label={"time": "os_years", "event": "os_event"},
        models=["ridge"],
        splits={"repeats": repeats},
        out=tmp_path,
    )
    table = omicsbench.predict(results, rchop / "expression.csv.gz", unadjusted=True, times=3).table
    outcome = pd.read_csv(rchop / "samples.csv", index_col=0).loc[table["sample"]]
    cox = PHReg(outcome["os_years"].to_numpy(), table[["risk"]].to_numpy(), outcome["os_event"])
    assert 0.7 < cox.fit().params[0] < 1.5
    assert np.ptp(table["survival_3"]) > 0.6
