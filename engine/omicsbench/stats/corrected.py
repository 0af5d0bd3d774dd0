"""The corrected resampled t-test (Nadeau and Bengio 2003)."""

import numpy as np
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW

from omicsbench.stats.estimate import ALPHA, POWER, Estimate


def corrected_estimate(per_split: np.ndarray, *, test_to_train: float) -> Estimate:
    """SE = sqrt((1/J + n_test/n_train) s²) over the J splits that are not NaN, with J - 1 df."""
    values = per_split[~np.isnan(per_split)]
    splits = len(values)
    if splits < 2:
        return Estimate(*values.tolist())
    mean = values.mean()
    if np.ptp(values) < 1e-12:
        # Scores are discrete, so a few splits may agree by luck. The t-test would give p = 0 for
        # that; the sign test does not.
        value = round(float(mean), 12)
        return Estimate(value, value, value, 2.0 ** (1 - splits) if value else 1.0, abs(value), 0.0)
    # Spreading the values by the correction makes the ordinary t-test the corrected one.
    sample = DescrStatsW(mean + (values - mean) * np.sqrt(1 + splits * test_to_train))
    low, high = sample.tconfint_mean(ALPHA)
    return Estimate(
        mean=float(mean),
        low=float(low),
        high=float(high),
        p=float(sample.ttest_mean(0)[1]),
        reach=float(np.abs(sample.tconfint_mean(2 * ALPHA)).max()),
        detectable=float(stats.t.ppf([1 - ALPHA / 2, POWER], splits - 1).sum() * sample.std_mean),
    )
