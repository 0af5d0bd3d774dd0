"""One answer over several cohorts, by random effects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

from omicsbench.core.arms import REAL, ArmKey
from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.core.metrics import Metric
from omicsbench.core.plantings import EFFECTS
from omicsbench.core.reasons import Reason
from omicsbench.results.answers import Answer, CohortAnswers, Found, Heterogeneity, PooledVerdict
from omicsbench.stats.judge import claim_p, decide

_MODEL_AND_GRAPH = ["model", "graph"]
_RANKED_DIGITS = 9  # scores that agree in so many share a rank


def pool(estimates: Sequence[Estimate]) -> tuple[Estimate, Heterogeneity]:
    """The mean effect with Hartung and Knapp's error, and the heterogeneity by Paule and Mandel."""
    if len(estimates) == 1:
        return estimates[0], Heterogeneity()
    df = len(estimates) - 1
    values = np.array([estimate.value for estimate in estimates])
    errors = np.array([estimate.standard_error for estimate in estimates])
    # In units of the errors, since its tolerance is fixed. A finer one lets rounding give tau = 0.
    unit = errors.mean()
    with np.errstate(invalid="ignore", divide="ignore"):  # where all values are equal
        fit = combine_effects(values / unit, (errors / unit) ** 2, method_re="pm", maxiter=500)

    quantile = stats.t.isf(ALPHA / 2, df)
    # A few cohorts may agree by luck, so the interval is never narrower than with one fixed effect.
    least_error = fit.sd_eff_w_fe * stats.norm.isf(ALPHA / 2) / quantile
    error = max(fit.sd_eff_w_re_hksj, least_error)
    caution = max(estimate.caution for estimate in estimates)
    mean = Estimate(unit * fit.mean_effect_re, unit * error, df, caution)

    tau = unit * sqrt(fit.tau2)
    i2 = max(1 - df / fit.q, 0) if fit.q else 0.0
    reach = quantile * np.hypot(tau, mean.standard_error)
    return mean, Heterogeneity(tau, i2, mean.value - reach, mean.value + reach)


def pooled_verdicts(
    cohorts: Iterable[CohortAnswers], standings: pd.DataFrame, metric: Metric, *, margin: float
) -> list[PooledVerdict]:
    """One per model and graph, by mean rank. `cohorts` are independent, and have this metric."""
    by_arm = _answers_by_arm(cohorts)
    gains = {}
    spreads = {}
    over_controls = {}
    for arm, answers in by_arm.items():
        gains[arm], spreads[arm] = pool([answer.gain for answer in answers])
        over_controls[arm] = {
            control: pool([answer.over_controls[control] for answer in answers])[0]
            for control in answers[0].over_controls
        }
    p_values = [claim_p(gains[arm], over_controls[arm]) for arm in by_arm]
    p_holm = dict(zip(by_arm, holm(p_values), strict=True))

    verdicts = []
    mean_ranks = standings.groupby(_MODEL_AND_GRAPH)["mean_rank"].first().sort_values()
    for (model, graph), mean_rank in mean_ranks.items():
        arm = ArmKey(model, graph)
        verdict = PooledVerdict(metric, arm, mean_rank)
        if arm in by_arm:
            answer = Answer(
                by_arm[arm][0].asked,
                decide(gains[arm], over_controls[arm], p_holm[arm], margin),
                arm=arm,
                gain=gains[arm],
                over_controls=over_controls[arm],
                p_holm=p_holm[arm],
                found=_found_in_most(by_arm[arm]),
            )
            count = len(by_arm[arm])
            verdict = replace(verdict, cohorts=count, answer=answer, heterogeneity=spreads[arm])
        verdicts.append(verdict)
    return verdicts


def _found_in_most(answers: Sequence[Answer]) -> Found:
    found = {}
    for effect in EFFECTS:
        results = [answer.found[effect] for answer in answers if effect in answer.found]
        if results:
            found[effect] = sum(results) > len(answers) / 2
    return found


def _answers_by_arm(cohorts: Iterable[CohortAnswers]) -> dict[ArmKey, list[Answer]]:
    by_arm = defaultdict(list)
    for cohort in cohorts:
        signal = cohort.answers[0]
        if signal.reason == Reason.BATCH:
            continue  # what a model learns from a batch says nothing about a graph's worth
        for verdict in cohort.verdicts:
            if verdict.speaks_of_its_graph:
                by_arm[verdict.arm].append(verdict.answer)
    return dict(by_arm)


def standings(leaderboard: pd.DataFrame, counted: list[str]) -> pd.DataFrame:
    """Each model's score in each cohort. Those that all `counted` cohorts have are ranked there."""
    table = leaderboard[leaderboard["control"] == REAL].dropna(subset="score")
    # A score over some of the splits cannot be ranked against one over all.
    is_whole = table["splits"] == table.groupby("cohort")["splits"].transform("max")
    is_counted = table["cohort"].isin(counted) & is_whole
    cohorts_of_arm = is_counted.groupby([table["model"], table["graph"]]).transform("sum")
    is_ranked = is_counted & (cohorts_of_arm == len(counted))
    scores = table["score"].round(_RANKED_DIGITS).where(is_ranked)
    table = table.assign(rank=scores.groupby(table["cohort"]).rank(ascending=False))
    return table.assign(mean_rank=table.groupby(_MODEL_AND_GRAPH)["rank"].transform("mean"))
