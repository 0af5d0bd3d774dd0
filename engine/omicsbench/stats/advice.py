"""What an inconclusive difference still says, and what would settle it."""

from math import isfinite

from scipy.stats import norm

from omicsbench.core.arms import ArmKey
from omicsbench.core.estimate import ALPHA, POWER
from omicsbench.results.answers import Advice
from omicsbench.stats.arms import Arms

# With more patients the models steady too, so a difference's error falls faster than a mean's.
_ERROR_FALLS_AS = 0.6
# Repeats are worth their time if endless ones would leave less than this share of the error.
_WORTH_REPEATING = 0.8
# Where the gain is clear and something else is in doubt, such as the shuffled graph.
_LEAST_GROWTH = 1.5


def what_would_settle(arms: Arms, key: ArmKey, rival: ArmKey, *, margin: float) -> Advice | None:
    design = arms.design
    gain = arms.difference(key, rival)
    if not isfinite(gain.standard_error):
        return None

    # The error must fall far enough to bound a gain of nothing under the margin or, if that takes
    # fewer patients, to show this one.
    error_to_bound = margin / (gain.caution * norm.isf(ALPHA) + norm.ppf(POWER))
    error_to_show = abs(gain.value) / (norm.isf(ALPHA / 2) + norm.ppf(POWER))
    growth = (gain.standard_error / max(error_to_bound, error_to_show)) ** (1 / _ERROR_FALLS_AS)
    patients = design.patients_of_cohort * max(growth, _LEAST_GROWTH)

    share_left = design.share_left_by_repeats(arms.by_key[key].scores - arms.by_key[rival].scores)
    may_repeat = design.is_repeatable and gain.standard_error > design.least_error
    is_futile = share_left >= _WORTH_REPEATING  # False after one repeat, which leaves it unknown
    _, largest_difference = arms.task.metric.difference_bounds
    return Advice(
        upper_bound=min(gain.upper_bound, largest_difference),
        more_repeats_help=bool(may_repeat and not is_futile),
        patients_needed=int(float(f"{patients:.2g}")),
    )
