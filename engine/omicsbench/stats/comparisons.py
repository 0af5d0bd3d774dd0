"""Every pair of a cohort's models, and each model's drop from validation to test."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy import stats

from omicsbench.core.estimate import ALPHA, holm
from omicsbench.results.tables import Row
from omicsbench.stats.arms import Arms


def comparison_rows(arms: Arms, *, margin: float) -> Iterator[Row]:
    """The better of each pair comes first. Holm's correction is over all pairs."""
    keys = sorted(arms.real(), key=lambda key: -arms.score(key).value)
    pairs = list(combinations(keys, 2))
    differences = [arms.difference(*pair) for pair in pairs]
    adjusted = holm([difference.p for difference in differences])
    by_seed = {key: arms.score_by_seed(arms.by_key[key].chosen) for key in keys}
    for (first, second), difference, p_holm in zip(pairs, differences, adjusted, strict=True):
        equivalent = "equivalent" if difference.is_equivalent(margin) else "inconclusive"
        yield {
            **first.named(),
            **second.named("other_"),
            **difference.interval.columns("difference", *arms.task.metric.difference_bounds),
            "p": difference.p,
            "p_holm": p_holm,
            "verdict": "better" if p_holm < ALPHA else equivalent,
            "smallest_detectable": difference.smallest_detectable,
            **_over_seeds((by_seed[first] - by_seed[second]).dropna().to_numpy(float)),
        }


def drop_rows(arms: Arms) -> Iterator[Row]:
    metric, column = arms.task.metric, arms.task.metric.column("validation")
    for key in arms.real():
        arm = arms.by_key[key]
        validation = arm.chosen.groupby("split")[column].mean().mean()
        if np.isnan(validation):  # it trained on those patients
            continue
        test = arms.design.estimate(arm.scores)
        drop = replace(test, value=validation - test.value)
        scores = {column: validation, metric.name: arms.score(key).value}
        yield key.named() | scores | drop.interval.columns("drop", *metric.difference_bounds)


def _over_seeds(differences: np.ndarray) -> dict[str, float]:
    """These see the noise of training and not that of patients, so no verdict rests on them."""
    t = wilcoxon = np.nan
    if len(differences) > 1 and np.ptp(differences) > 1e-12:
        with warnings.catch_warnings(action="ignore"):  # about small samples
            t = stats.ttest_1samp(differences, 0).pvalue
            wilcoxon = stats.wilcoxon(differences).pvalue
    return {"p_t_training_noise_only": t, "p_wilcoxon_training_noise_only": wilcoxon}
