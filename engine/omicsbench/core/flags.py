"""What a trial may have to say about how it went."""

from enum import StrEnum


class Flag(StrEnum):
    """Records hold these values, so they never change."""

    DIVERGED = "diverged"
    NOT_CONVERGED = "not_converged"
    ONE_CLASS = "one_class"  # it gave all its held-out patients the same call
    UNFUSED_ATTENTION = "unfused_attention"  # slower, and no less right


# A score that rests on a trial with one of these deserves a second look.
DOUBTFUL = frozenset({Flag.DIVERGED, Flag.NOT_CONVERGED, Flag.ONE_CLASS})
