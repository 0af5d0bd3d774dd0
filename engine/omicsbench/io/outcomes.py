"""From a cohort's label columns to its task and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError, some, suggest
from omicsbench.core.task import LabelSource, Task
from omicsbench.core.tasks import TASK_TYPES, Classification, Regression, Survival
from omicsbench.io.covariates import numbers_and_words, plain_numbers, require_no_marker
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout, ReadingKeys
from omicsbench.io.labels import assign_classes, in_spelling_of, usual_spellings, without_markers
from omicsbench.io.measurements import is_summary
from omicsbench.io.names import words_of

_MOST_CODES = 5  # up to so many distinct numbers are classes
_MOST_GRADES = 20  # more distinct numbers are a measurement
_MOST_CODES_OF_TIME = 2 * _MOST_CODES  # a column with more distinct numbers may be a time

# A blank status is merely unknown, unless there are more than so many for each censored patient.
_UNKNOWN_PER_CENSORED = 5
# Leaving out those with a blank is refused if they are more than one patient in so many,
_PATIENTS_PER_BLANK = 10
# and their shares among those with and without an event differ by more than this.
_MOST_IMBALANCE = 0.5

_EVENT = r"dead|deceased|died|death|event|relapsed?|recurred|recurrence|progress(ed|ion)"
_CENSORED = rf"alive|living|censored|(no|non)[ _-]?({_EVENT})|\w+[ _-]?free"
# cBioPortal's 1: and 0: count unless the words after them say the opposite.
_SAYS_EVENT = re.compile(rf"1:(?! ?({_CENSORED})).*|{_EVENT}")
_SAYS_CENSORED = re.compile(rf"0:(?! ?({_EVENT})$).*|{_CENSORED}")
_YES = re.compile(r"1(\.0*)?|t(rue)?|y(es)?")
_NO = re.compile(r"0(\.0*)?|f(alse)?|no?")
_TURNED_HEADING = re.compile(
    rf"cens|cnsr|alive|living|survived|survivor|^non?[ _.-]|(free|survival)(?!.*(status|{_EVENT}))",
    re.IGNORECASE,
)
_TIME_WORDS = {"time", "times", "day", "days", "weeks", "month", "months", "year", "years"}
_IDLE_WORDS = re.compile(r"events?|status|ind(icator)?|cens(or(ed|ship)?)?|to|in")


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the label columns say of every row, before it is known which rows are measured."""

    keys: ReadingKeys
    task_type: type[Task]
    values: Sequence[object]  # a class, a number, or a time and an event; None if there is none
    notes: Sequence[str]
    event_values: Sequence[str]  # in survival, the cells that were read as an event

    def encode(self, rows: Sequence[int], order: Sequence[str] = ()) -> tuple[Task, np.ndarray]:
        """`order` is that of the classes."""
        source = LabelSource(self.keys.label or "", self.keys.time, order)
        return self.task_type.encode([self.values[row] for row in rows], source)


class _LabelValues(NamedTuple):
    values: Sequence[object]
    notes: Sequence[str] = ()
    event_values: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class _CohortLabels:
    """A `LabelReader` of a cohort's files."""

    joined: Joined
    column: str
    keys: ReadingKeys

    def classes(self) -> _LabelValues:
        cells = self.joined.column(self.column)
        if not self.keys.classes:  # which may list what otherwise means missing
            cells = without_markers(cells, self.keys.missing)
        classes, notes = assign_classes(cells, self.keys.classes)
        return _LabelValues(classes, notes)

    def numbers(self) -> _LabelValues:
        numbers = read_numbers(self.joined, self.column, self.keys)
        return _LabelValues([None if np.isnan(number) else number for number in numbers])

    def times_and_events(self) -> _LabelValues:
        labels = read_survival(self.joined, self.keys)
        _require_both_sides(labels, self.keys)
        values = [None if np.isnan(label).any() else tuple(label) for label in labels]
        cells = known_cells(self.joined, self.column, self.keys)
        events = {cell for cell, event in zip(cells, labels[:, 1], strict=True) if event == 1}
        event_values = sorted(events)
        note = f"An event is {some(event_values)} in the column {self.column!r}."
        return _LabelValues(values, [note], event_values)


def read_outcome(joined: Joined, keys: ReadingKeys) -> Outcome:
    assert keys.label is not None
    task_type = _task_type(joined, keys)
    read = task_type.read_labels(_CohortLabels(joined, keys.label, keys))
    joinable = [
        value if sample and not is_summary(sample) else None  # a row of totals has a number too
        for value, sample in zip(read.values, joined.ids, strict=True)
    ]
    return Outcome(keys, task_type, joinable, read.notes, read.event_values)


def read_numbers(joined: Joined, column: str, keys: Layout) -> np.ndarray:
    """NaN where a cell is blank."""
    numbers, words = numbers_and_words(known_cells(joined, column, keys))
    if words:
        raise InputError(
            f"the column {column!r} must hold numbers, and has {some(sorted(set(words)))}; mend "
            "those cells, or list them under missing"
        )
    require_no_marker(column, np.array(numbers))
    return np.array(numbers, np.float64)


def read_survival(joined: Joined, keys: Layout) -> np.ndarray:
    """[rows, 2]: the time and the event, with NaN where a cell is blank."""
    assert keys.time is not None
    assert keys.label is not None
    times = read_numbers(joined, keys.time, keys)
    if (times < 0).any():
        raise InputError(
            f"the time {keys.time!r} is negative for {some(np.array(joined.runs)[times < 0], 3)}; "
            "mend it, or list the value under missing"
        )
    cells = usual_spellings(known_cells(joined, keys.label, keys))
    events = _event_values(keys.label, sorted(set(cells) - {""}), keys.event_value)
    return np.c_[times, [cell in events if cell else np.nan for cell in cells]]


def known_cells(joined: Joined, column: str, keys: Layout) -> list[str]:
    cells = without_markers(joined.column(column), keys.missing)
    return plain_numbers(column, cells, keys.decimal)


def _require_both_sides(times_and_events: np.ndarray, keys: Layout) -> None:
    """Leaving out the blanks of days_to_death would keep only those who died."""
    begun = times_and_events[~np.isnan(times_and_events).all(axis=1)]
    is_unknown = np.isnan(begun[:, 1])
    if is_unknown.sum() <= _UNKNOWN_PER_CENSORED * (begun[:, 1] == 0).sum():
        begun = begun[~is_unknown]
    is_lost = np.isnan(begun).any(axis=1)
    is_event = begun[:, 1] == 1
    if is_lost.sum() <= len(begun) / _PATIENTS_PER_BLANK or is_event.all() or not is_event.any():
        return
    difference = is_lost[is_event].mean() - is_lost[~is_event].mean()
    if abs(difference) > _MOST_IMBALANCE:
        raise InputError(
            f"{keys.time!r} or {keys.label!r} is blank for most patients "
            f"{'with' if difference > 0 else 'without'} an event, and leaving them out would bias "
            "every score; give each a status, and the time of the event or else of the last contact"
        )


def _task_type(joined: Joined, keys: ReadingKeys) -> type[Task]:
    assert keys.label is not None
    if keys.task:
        return TASK_TYPES[keys.task]
    if keys.time:
        return Survival
    _require_no_half_of_survival(joined, keys)
    if keys.classes or len(_distinct_cells(joined, keys.label, keys)) <= _MOST_CODES:
        return Classification  # whatever number a class such as 1,000 stands for
    cells = known_cells(joined, keys.label, keys)
    distinct = set(usual_spellings(cells)) - {""}
    words = set(numbers_and_words(list(distinct))[1])
    numbers = len(distinct - words)
    if numbers <= max(_MOST_CODES, len(words)):
        return Classification
    if numbers > min(_MOST_GRADES, sum(map(bool, cells)) / 2):
        return Regression
    raise InputError(
        f"the {numbers} different numbers of {keys.label!r} could be classes or a measurement; "
        "say which with task: classification or task: regression"
    )


def _require_no_half_of_survival(joined: Joined, keys: Layout) -> None:
    """Either column alone takes a censored patient's outcome for known."""
    label = keys.label or ""
    for heading in (*joined.described, *joined.table.header):
        for time, event in ((heading, label), (label, heading)):
            if not (_share_a_stem(time, event) and _hold_survival(joined, time, event, keys)):
                continue
            if event == label:
                role = f"the event of the time {time!r}"
                task = Classification.name
            else:
                role = f"the time of the event {event!r}"
                task = Regression.name
            raise InputError(
                f"{label!r} seems to be {role}, and a censored patient's outcome is not known; "
                f"give label: {{time: {time}, event: {event}}} (--time and --event), or insist "
                f"with task: {task}"
            )


def _share_a_stem(time: str, event: str) -> bool:
    """As the headings os_months and os_event do, and time and death."""
    time_words = _words(time)
    if not time_words & _TIME_WORDS:
        return False
    event_words = _words(event)
    event_stem = {word for word in event_words if not _SAYS_EVENT.fullmatch(word)}
    return time_words - _TIME_WORDS in (event_words, event_stem)


@lru_cache(maxsize=2)  # the label's, beside each heading in turn
def _words(heading: str) -> frozenset[str]:
    return frozenset(word for word in words_of(heading) if not _IDLE_WORDS.fullmatch(word))


def _hold_survival(joined: Joined, time: str, event: str, keys: Layout) -> bool:
    """Whether one column has many numbers, and the other two values that may say who had it."""
    times = _distinct_cells(joined, time, keys)
    events = _distinct_cells(joined, event, keys)
    _, event_words = numbers_and_words(events)
    signs = (_SAYS_EVENT, _SAYS_CENSORED, _YES, _NO)
    if len(events) != 2 or not all(_says(word, signs) for word in event_words):
        return False
    _, time_words = numbers_and_words(times)
    return len(times) - len(time_words) > _MOST_CODES_OF_TIME


def _distinct_cells(joined: Joined, column: str, keys: Layout) -> list[str]:
    cells = without_markers(joined.column(column), keys.missing)
    return list(set(usual_spellings(cells)) - {""})


def _says(cell: str, signs: Sequence[re.Pattern[str]]) -> bool:
    return any(sign.fullmatch(cell.casefold()) for sign in signs)


def _event_values(column: str, found: list[str], stated: Sequence[str]) -> set[str]:
    """Those of the column's values that mean an event. Any other is censored."""
    if stated:
        spelt = in_spelling_of(stated, found)
        for value in spelt:
            if value not in found:
                raise InputError(f"{column!r} has no value {value!r}; {suggest(value, found)}")
        return set(spelt)
    signs_of_event = [_SAYS_EVENT]
    signs_of_censoring = [_SAYS_CENSORED]
    if not _TURNED_HEADING.search(column):
        signs_of_event.append(_YES)
        signs_of_censoring.append(_NO)
    events = {value for value in found if _says(value, signs_of_event)}
    censored = {value for value in found if _says(value, signs_of_censoring)}
    if events | censored != set(found):
        raise InputError(
            f"the column {column!r} has {some(found)}, which leaves open who had the event; name "
            "the value that is the event with event_value, and list any for unknown under missing"
        )
    return events
