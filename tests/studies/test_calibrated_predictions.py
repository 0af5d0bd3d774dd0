"""What `predict` says of its probabilities, and of a cohort on which the model fails."""

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import omicsbench
from omicsbench import InputError
from omicsbench.apply.external import positive_class
from omicsbench.apply.recalibration import PlattScaling
from support import make_tables, omicsbench_command, run_here, write_study


def cohort(patients, seed):
    """A quarter are cases."""
    data, samples = make_tables(patients * 3 // 2, genes=12, effect=0.6, seed=seed)
    kept = (samples["status"] == "control") | (np.arange(len(samples)) % 3 == 0)
    return [one[kept].rename(index=lambda name: f"{seed}{name}") for one in (data, samples)]


NEW, LABELS = cohort(2000, seed=1)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Its model is far too timid, and trained as if the classes were equally common."""
    folder, models = tmp_path_factory.mktemp("timid"), {"elastic_net": {"C": 1e-4, "l1_ratio": 0}}
    with run_here():
        omicsbench.run(write_study(folder, cohort(400, seed=0), models=models), folder / "out")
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
    scores = 0.1 * (labels + rng.normal(size=len(labels)))
    raw = np.c_[expit(-scores), expit(scores)]
    peer = LogisticRegression(C=1e12, tol=1e-8).fit(scores[:, None], labels)
    ours = PlattScaling.fit(labels, raw, np.bincount(labels).tolist())
    np.testing.assert_allclose(ours.apply(raw), peer.predict_proba(scores[:, None]), atol=2e-3)


@pytest.mark.parametrize(
    "classes",
    [
        *("node_positive/node_negative", "Primary Tumor/Solid Tissue Normal", "ER+/ER-", "Y/N"),
        *("ERpos/ERneg", "abnormal/normal", "nodular/no", "malignant/benign", "positive/other"),
        *("recurrence/norecurrence", "responder/non_responder", "1/0", "AD/matched control"),
    ],
)
def test_the_positive_class_is_known_by_its_name_though_it_is_the_commoner(classes):
    positive, negative = classes.split("/")
    assert positive_class((negative, positive), [10, 90]) == positive
