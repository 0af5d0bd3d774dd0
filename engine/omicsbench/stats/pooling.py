"""One answer over several cohorts, by random effects."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from omicsbench.core.arms import EMPTY, REAL
from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.core.metrics import Metric
from omicsbench.results.manifest import CohortFacts
from omicsbench.results.tables import Row
from omicsbench.stats.verdicts import Gains, claim_p, decide, evidence

ARM = ["model", "graph"]


def independent_cohorts(cohorts: Mapping[str, CohortFacts]) -> list[str]:
    """Those without a leak and, of those that share patients, only the largest."""
    counted: list[str] = []
    for name in sorted(cohorts, key=lambda one: -cohorts[one].patients):
        if not cohorts[name].leak and not set(cohorts[name].shares_patients_with).intersection(
            counted
        ):
            counted.append(name)
    return [name for name in cohorts if name in counted]


def pool(estimates: list[Estimate]) -> tuple[Estimate, Row]:
    """The mean effect with Hartung and Knapp's error, and the heterogeneity by Paule and Mandel."""
    if (count := len(estimates)) == 1:
        return estimates[0], {}
    values, errors = np.array([(one.value, one.standard_error) for one in estimates]).T
    # In units of the errors, since its tolerance is fixed. A finer one lets rounding give tau = 0.
    unit = errors.mean()
    with np.errstate(invalid="ignore", divide="ignore"):  # where all values are equal
        found = combine_effects(values / unit, (errors / unit) ** 2, method_re="pm", maxiter=500)
    quantile = stats.t.isf(ALPHA / 2, count - 1)
    # A few cohorts may agree by luck, so the interval is never narrower than with one fixed effect.
    least = found.sd_eff_w_fe * stats.norm.isf(ALPHA / 2) / quantile
    error, caution = max(found.sd_eff_w_re_hksj, least), max(one.caution for one in estimates)
    mean = Estimate(unit * found.mean_effect_re, unit * error, count - 1, caution)
    tau = unit * sqrt(found.tau2)
    reach = quantile * np.hypot(tau, mean.standard_error)
    ends = {"prediction_low": mean.value - reach, "prediction_high": mean.value + reach}
    return mean, {"tau": tau, "i2": max(1 - (count - 1) / found.q, 0) if found.q else 0.0, **ends}


def pooled_rows(
    gains: Mapping[str, Gains], standings: pd.DataFrame, metric: Metric, *, margin: float
) -> list[Row]:
    """A row per model and graph. `gains` are those of independent cohorts with the same metric."""
    collected: dict[tuple[str, str], dict[str, list[Estimate]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for of_cohort in gains.values():
        for key, by_control in of_cohort.items():
            for control, estimate in by_control.items():
                collected[key.model, key.graph][control].append(estimate)
    pooled = {arm: {name: pool(own) for name, own in one.items()} for arm, one in collected.items()}
    means = {arm: {name: own[0] for name, own in one.items()} for arm, one in pooled.items()}
    adjusted = dict(zip(means, holm([*map(claim_p, means.values())]), strict=True))
    rows = []
    for arm, rank in standings.groupby(ARM)["mean_rank"].first().sort_values().items():
        row: Row = dict(zip(ARM, arm, strict=True)) | {"mean_rank": rank, "cohorts": 0}
        if versus := means.get(arm):
            row["verdict"], row["reason"] = decide(versus, adjusted[arm], margin)
            row |= {"cohorts": len(collected[arm][EMPTY]), "p_holm": adjusted[arm]}
            row |= (
                versus[EMPTY].interval.columns("difference", *metric.difference_bounds)
                | pooled[arm][EMPTY][1]
            )
            row |= {
                "p": versus[EMPTY].p,
                "upper_bound": min(versus[EMPTY].upper_bound, metric.difference_bounds[1]),
            }
            for control, estimate in versus.items():
                row |= evidence(control, estimate, metric)
        rows.append(row)
    return rows


def standings(leaderboard: pd.DataFrame, counted: list[str]) -> pd.DataFrame:
    """Each model's score in each cohort. Those that all `counted` cohorts have are ranked there."""
    table = leaderboard[leaderboard["control"] == REAL].dropna(subset="score")
    # A score over some of the splits cannot be ranked against one over all.
    is_whole = table["splits"] == table.groupby("cohort")["splits"].transform("max")
    is_counted = table["cohort"].isin(counted) & is_whole
    everywhere = is_counted.groupby([table[key] for key in ARM]).transform("sum") == len(counted)
    scores = table["score"].round(9).where(is_counted & everywhere)
    table = table.assign(rank=scores.groupby(table["cohort"]).rank(ascending=False))
    return table.assign(mean_rank=table.groupby(ARM)["rank"].transform("mean"))
