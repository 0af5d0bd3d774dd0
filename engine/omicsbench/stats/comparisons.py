"""Every pair of a cohort's models, and each model's drop from validation to test."""

import warnings
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from omicsbench.stats.arms import ArmKey, Arms
from omicsbench.stats.estimate import ALPHA, holm


def comparison_rows(arms: Arms, *, margin: float) -> Iterator[dict[str, Any]]:
    """The better of each pair comes first. Holm's correction is over all pairs."""
    keys = sorted(arms.real(), key=lambda key: -arms.score(key).mean)
    pairs = list(combinations(keys, 2))
    differences = [arms.difference(*pair) for pair in pairs]
    adjusted = holm([difference.p for difference in differences])
    by_seed = {key: arms.by_key[key].chosen.groupby("seed")["test_f1_macro"].mean() for key in keys}
    for (first, second), difference, p_holm in zip(pairs, differences, adjusted, strict=True):
        equivalent = "equivalent" if difference.reach < margin else "inconclusive"
        yield {
            **_named(first),
            **{f"other_{column}": name for column, name in _named(second).items()},
            **difference.columns("difference", -1, 1),
            "p": difference.p,
            "p_holm": p_holm,
            "verdict": "better" if p_holm < ALPHA else equivalent,
            "smallest_detectable": difference.detectable,
            **_over_seeds((by_seed[first] - by_seed[second]).dropna().to_numpy(float)),
        }


def drop_rows(arms: Arms) -> Iterator[dict[str, Any]]:
    for key in arms.real():
        arm = arms.by_key[key]
        validation = arm.chosen.groupby("split")["validation_f1_macro"].mean().to_numpy()
        yield {
            **_named(key),
            "validation_f1_macro": validation.mean(),
            "f1_macro": arms.score(key).mean,
            **arms.design.estimate(validation - arm.scores).columns("drop", -1, 1),
        }


def _named(key: ArmKey) -> dict[str, str]:
    return {"model": key.model, "graph": key.graph}


def _over_seeds(differences: np.ndarray) -> dict[str, float]:
    """These see the noise of training and not that of patients, so no verdict rests on them."""
    t = wilcoxon = np.nan
    if len(differences) > 1 and np.ptp(differences) > 1e-12:
        with warnings.catch_warnings(action="ignore"):  # about small samples
            t, wilcoxon = (
                stats.ttest_1samp(differences, 0).pvalue,
                stats.wilcoxon(differences).pvalue,
            )
    return {"p_t_training_noise_only": t, "p_wilcoxon_training_noise_only": wilcoxon}
