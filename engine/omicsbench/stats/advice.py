"""What an inconclusive difference still says, and what would settle it."""

from collections.abc import Mapping
from math import isfinite, nan
from typing import Any

import pandas as pd
from scipy.stats import norm

from omicsbench.core.estimate import ALPHA, POWER
from omicsbench.results.tables import Row
from omicsbench.stats.arms import ArmKey, Arms

# With more patients the models steady too, so a difference's error falls faster than a mean's.
_ERROR_FALLS_AS = 0.6
_WORTH_REPEATING = 0.8  # if endless repeats would leave less of the error


def what_would_settle(arms: Arms, key: ArmKey, rival: ArmKey, *, margin: float) -> Row:
    design, gain = arms.design, arms.difference(key, rival)
    if not isfinite(gain.standard_error):
        return {}
    # Enough to bound a gain of nothing under the margin or, if that takes fewer, to show this one.
    to_bound = margin / (gain.caution * norm.isf(ALPHA) + norm.ppf(POWER))
    to_show = abs(gain.value) / (norm.isf(ALPHA / 2) + norm.ppf(POWER))
    times = (gain.standard_error / max(to_bound, to_show)) ** (1 / _ERROR_FALLS_AS)
    # Where the gain is clear and something else is in doubt, such as the shuffled graph.
    patients = design.patients_of_cohort * max(times, 1.5)
    left = design.share_left_by_repeats(arms.by_key[key].scores - arms.by_key[rival].scores)
    may_repeat = design.is_repeatable and gain.standard_error > design.least_error
    return {
        "upper_bound": min(gain.upper_bound, arms.task.metric.difference_bounds[1]),
        "more_repeats_help": bool(may_repeat and not left >= _WORTH_REPEATING),
        "patients_needed": int(float(f"{patients:.2g}")),
    }


def advice_sentence(row: Mapping[str, Any], subject: str) -> str:
    if pd.isna(row.get("patients_needed", nan)):
        return ""
    repeats = "would" if row["more_repeats_help"] else "would hardly"
    return (
        f"{subject} adds at most {row['upper_bound']:z.2f}. More repeats {repeats} narrow that, "
        f"and about {row['patients_needed']:,.0f} patients would settle it."
    )
