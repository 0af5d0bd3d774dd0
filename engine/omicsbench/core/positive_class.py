"""Which of two classes is the one to find, for sensitivity, specificity and the ROC curve."""

import re
from collections.abc import Mapping
from enum import IntEnum

_CONTROL = re.compile(
    r"(?<![a-z])(control|ctrl|ctl|normal|healthy|benign|unaffected|alive)", re.IGNORECASE
)
_NEGATED = re.compile(
    r"(?<![a-z])(neg|non|false|no(rec|rel|resp|t?(?![a-z])))|^0|^n$|(neg(ative)?|-)$", re.IGNORECASE
)
_NEGATED_CONTROL = re.compile(rf"(?<![a-z])no[nt][-_ ]+{_CONTROL.pattern}", re.IGNORECASE)
_CASE = re.compile(r"(pos(itive)?|\+)$|^cases?$", re.IGNORECASE)


class _Likeness(IntEnum):
    """Of a class's name to that of a case."""

    CONTROL = -2
    NEGATED = -1  # a weak sign of a control, since a negation may be part of a disease's name
    NEUTRAL = 0
    CASE = 1


def likely_positive(sizes: Mapping[str, int]) -> str:
    """The class that is named most like a case, or else the rarer."""
    return max(sizes, key=lambda name: (_likeness_to_a_case(name), -sizes[name]))


def _likeness_to_a_case(name: str) -> _Likeness:
    if _NEGATED_CONTROL.search(name):
        return _Likeness.CASE
    if _CONTROL.search(name):
        return _Likeness.CONTROL
    if _NEGATED.search(name):
        return _Likeness.NEGATED
    if _CASE.search(name):
        return _Likeness.CASE
    return _Likeness.NEUTRAL
