"""Whether the chances that `predict` gives hold for patients whom the study never saw.

A calibration slope of 1 is right. Above it the chances are too timid, and below it too bold.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

import omicsbench
from harness import verdict
from other_outcomes import ON_OUR_FOLDS, ON_PUBLISHED_FOLDS
from suite import CLASSES, cohort_keys, read

SURVIVAL = [
    (cohort, outcome)
    for cohort, outcome in (*ON_PUBLISHED_FOLDS, *ON_OUR_FOLDS)
    if outcome in ("os", "dss", "drfs")
]
YEARS = 3
DRAWS = 3  # of the two thirds. One draw's slope is mostly luck


def cox_slope(risks, times, events):
    return PHReg(times, risks.to_numpy()[:, None], events, ties="efron").fit().params[0]


def logistic_slope(table, labels):
    """The mean over the classes, each against the rest."""
    slopes = []
    for name in labels.unique():
        log_odds = logit(table[[f"p_{name}"]].clip(1e-9, 1 - 1e-9))
        slopes.append(LogisticRegression(C=1e9).fit(log_odds, labels == name).coef_.item())
    return np.mean(slopes)


def kaplan_meier(times, events, at, side="right"):
    curve = SurvfuncRight(times, events)
    return np.r_[1, curve.surv_prob][np.searchsorted(curve.surv_times, at, side)]


def brier_score(chances, times, events):
    """At `YEARS`, with each patient weighted by the inverse chance of still being followed."""
    died = (times <= YEARS) & (events == 1)
    followed_until_death = kaplan_meier(times, 1 - events, times, "left")
    followed_throughout = kaplan_meier(times, 1 - events, YEARS)
    of_dead = np.where(died, chances**2 / followed_until_death, 0)
    of_living = np.where(times > YEARS, (1 - chances) ** 2 / followed_throughout, 0)
    return np.mean(of_dead + of_living)


def across_cohorts(suite, out):
    """From lymphomas that were treated with CHOP to those treated with R-CHOP."""
    _, trained_on = read(suite, "dlbcl_chop")
    expression, samples = read(suite, "dlbcl_rchop")
    outcome = samples["os_years"], samples["os_event"]
    without_genes = kaplan_meier(trained_on["os_years"], trained_on["os_event"], YEARS)
    rows = {}
    for repeats in (1, 3, 8):
        cohorts = [cohort_keys(suite, "dlbcl_chop", "os")]
        study = {"cohorts": cohorts, "splits": {"repeats": repeats}, "controls": []}
        results = omicsbench.run(study, out / "lymphoma", device="cpu")
        found = omicsbench.predict(results, expression, unadjusted=True, times=YEARS)
        table = found.table.set_index("sample").loc[samples.index]
        chances = table[f"survival_{YEARS}"]
        rows[repeats] = {
            "model": results.recommendations["model"][0],
            "slope": cox_slope(table["risk"], *outcome),
            "lowest": chances.min(),
            "highest": chances.max(),
            "brier": brier_score(chances, *outcome),
            "brier_without_genes": brier_score(without_genes, *outcome),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("repeats")


def within_cohort(suite, cohort, outcome, draw, out):
    """The default study on two thirds of the patients, and its recommended model on the rest."""
    keys = cohort_keys(suite, cohort, outcome)
    expression, samples = read(suite, cohort)
    is_survival = isinstance(keys["label"], dict)
    columns = [*keys["label"].values()] if is_survival else [outcome]
    samples = samples.dropna(subset=columns)
    strata = samples[columns[-1]]
    training, test = train_test_split(samples, test_size=1 / 3, stratify=strata, random_state=draw)
    keys |= {"data": expression.loc[training.index], "samples": training}
    study = {"cohorts": [keys], "controls": []}
    results = omicsbench.run(study, out / f"{cohort}-{outcome}-{draw}", device="cpu")
    model = results.recommendations["model"][0]
    row = {"outcome": keys["name"], "draw": draw, "model": model, "slope": np.nan}
    if pd.isna(model):
        return row
    table = omicsbench.predict(results, expression.loc[test.index]).table.set_index("sample")
    table = table.dropna()
    test = test.loc[table.index]
    if is_survival:
        return row | {"slope": cox_slope(table["risk"], *(test[name] for name in columns))}
    return row | {"slope": logistic_slope(table, test[outcome])}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/calibrated_predictions"))
    suite, out = vars(parser.parse_args()).values()
    lymphoma = across_cohorts(suite, out)
    print(lymphoma.round(3).to_string(), flush=True)
    table = pd.DataFrame(
        within_cohort(suite, *outcome, draw, out) | {"task": task}
        for draw in range(DRAWS)
        for task, outcomes in (("survival", SURVIVAL), ("classes", CLASSES))
        for outcome in outcomes
    )
    slopes = table.pivot(index=["task", "outcome"], columns="draw", values="slope")
    print(slopes.round(2).to_string())
    print(table.groupby("task")["slope"].describe().round(2).to_string())
    print(table["slope"].describe().round(2).to_string())
    median = table["slope"].median()
    beats_the_curve = lymphoma["brier"] < lymphoma["brier_without_genes"]
    met = [
        verdict("slopes of 0.7 to 1.5 on R-CHOP", lymphoma["slope"].between(0.7, 1.5).all()),
        verdict("Brier scores under the Kaplan-Meier curve's", beats_the_curve.all()),
        verdict(f"a median slope of {median:.2f}, for 0.8 to 1.25", 0.8 <= median <= 1.25),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
