"""Why an answer, a verdict or a recommendation is what it is. report/words.py words these."""

from enum import StrEnum

YES = "yes"
NO = "no"
INCONCLUSIVE = "inconclusive"
CONFOUNDED = "confounded"


class Reason(StrEnum):
    """Result folders hold these values as `reason_code`, so they never change."""

    # No test was made.
    UNFINISHED = "unfinished"
    TOO_FEW_PATIENTS = "too_few_patients"
    NOT_USED = "not_used"
    NO_CONTROL = "no_control"
    TOO_FEW_EDGES = "too_few_edges"

    # What the test found.
    AHEAD = "ahead"
    BEHIND = "behind"
    EQUIVALENT = "equivalent"
    UNDER_MARGIN = "under_margin"
    WITHIN_NOISE = "within_noise"
    SHUFFLE_NOT_BEATEN = "shuffle_not_beaten"
    LOST_TO_CORRECTION = "lost_to_correction"
    NO_REMAINDER = "no_remainder"
    TOO_FEW_COMPLETE = "too_few_complete"

    # What overruled the test.
    AT_CHANCE = "at_chance"
    BATCH = "batch"
    MAY_BE_BATCH = "may_be_batch"
    SIGNAL_CONFOUNDED = "signal_confounded"
    RANKS_WELL = "ranks_well"
    METRIC_MAY_HIDE = "metric_may_hide"
    NO_SHUFFLE = "no_shuffle"

    # What the positive controls made of no gain.
    NOTHING_TO_TAKE = "nothing_to_take"
    MISSED_PLANTED = "missed_planted"
    NO_POSITIVE_CONTROL = "no_positive_control"

    # Why a model that beats no other is recommended.
    SIMPLEST = "simplest"
    NOTHING_TO_ADD = "nothing_to_add"
    ONLY_MODEL = "only_model"
    SIMPLEST_AT_CHANCE = "simplest_at_chance"

    @property
    def answer(self) -> str:
        """What answers.csv says for it."""
        return _ANSWERS.get(self, INCONCLUSIVE)

    @property
    def verdict(self) -> str:
        """What verdicts.csv and pooled.csv say for it."""
        return _VERDICTS.get(self, INCONCLUSIVE)


UNTESTED = frozenset(
    {
        Reason.UNFINISHED,
        Reason.TOO_FEW_PATIENTS,
        Reason.NOT_USED,
        Reason.NO_CONTROL,
        Reason.TOO_FEW_EDGES,
    }
)
# The verdicts that leave no room for a gain.
NO_GAIN = frozenset({Reason.UNDER_MARGIN, Reason.EQUIVALENT, Reason.BEHIND, Reason.NOT_USED})
# A gain was found, and did not hold within batches.
OF_A_BATCH = frozenset({Reason.BATCH, Reason.MAY_BE_BATCH})

_ANSWERS = {
    Reason.AHEAD: YES,
    Reason.UNDER_MARGIN: NO,
    Reason.NOTHING_TO_TAKE: NO,
    Reason.BATCH: CONFOUNDED,
    Reason.SIGNAL_CONFOUNDED: CONFOUNDED,
}
_VERDICTS = {
    Reason.AHEAD: "helps",
    Reason.BEHIND: "hurts",
    Reason.EQUIVALENT: "no_difference",
    Reason.UNDER_MARGIN: "no_gain",
    Reason.NOT_USED: "not_used",
}
