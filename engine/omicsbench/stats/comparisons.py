"""Every pair of a cohort's models, and each model's drop from validation to test."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import stats

from omicsbench.core.estimate import ALPHA, Estimate, holm
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms

_ROUNDING = 1e-12  # differences that vary by less are the same under every seed


def comparison_rows(arms: Arms, *, margin: float) -> Iterator[Row]:
    """The better of each pair comes first. Holm's correction is over all pairs."""
    keys = sorted(arms.real(), key=lambda key: -arms.score(key).value)
    pairs = list(combinations(keys, 2))
    differences = [arms.difference(first, second) for first, second in pairs]
    adjusted = holm([difference.p for difference in differences])
    by_seed = {key: arms.score_by_seed(arms.by_key[key].chosen) for key in keys}
    for (first, second), difference, p_holm in zip(pairs, differences, adjusted, strict=True):
        yield {
            **first.named(),
            **second.named("other_"),
            **difference.interval.columns("difference", *arms.task.metric.difference_bounds),
            "p": difference.p,
            "p_holm": p_holm,
            "verdict": _verdict(difference, p_holm, margin),
            "smallest_detectable": difference.smallest_detectable,
            **_over_seeds((by_seed[first] - by_seed[second]).dropna().to_numpy(float)),
        }


def drop_rows(arms: Arms) -> Iterator[Row]:
    metric = arms.task.metric
    column = metric.column("validation")
    for key in arms.real():
        validation = arms.by_key[key].chosen.groupby("split")[column].mean().mean()
        if np.isnan(validation):  # it trained on those patients
            continue
        test = arms.score(key)
        drop = replace(test, value=validation - test.value)
        scores = {column: validation, metric.name: test.value}
        yield key.named() | scores | drop.interval.columns("drop", *metric.difference_bounds)


def _verdict(difference: Estimate, p_holm: float, margin: float) -> str:
    if p_holm < ALPHA:
        return "better"
    return "equivalent" if difference.is_equivalent(margin) else "inconclusive"


def _over_seeds(differences: np.ndarray) -> dict[str, float]:
    """These see the noise of training and not that of patients, so no verdict rests on them."""
    p_t = np.nan
    p_wilcoxon = np.nan
    if len(differences) > 1 and np.ptp(differences) > _ROUNDING:
        with warnings.catch_warnings(action="ignore"):  # about small samples
            p_t = stats.ttest_1samp(differences, 0).pvalue
            p_wilcoxon = stats.wilcoxon(differences).pvalue
    return {"p_t_training_noise_only": p_t, "p_wilcoxon_training_noise_only": p_wilcoxon}
