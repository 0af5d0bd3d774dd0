"""From a cohort's label columns to its task and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from omicsbase.errors import InputError, some, suggest
from omicsbench.core.task import Task
from omicsbench.core.tasks import Classification, Regression, Survival
from omicsbench.io.covariates import numbers_and_words, plain_numbers, require_no_marker
from omicsbench.io.join import Joined
from omicsbench.io.keys import Layout, ReadingKeys
from omicsbench.io.labels import assign_classes, in_spelling_of, usual_spellings, without_markers
from omicsbench.io.measurements import is_summary
from omicsbench.io.names import words_of

# Up to so many distinct numbers are classes, and more than the second are a measurement.
_MOST_CODES, _MOST_GRADES = 5, 20
_LEAST_EVENTS, _LEAST_PATIENTS = 10, 15

_EVENT = r"dead|deceased|died|death|event|relapsed?|recurred|recurrence|progress(ed|ion)"
_CENSORED = rf"alive|living|censored|(no|non)[ _-]?({_EVENT})|\w+[ _-]?free"
# cBioPortal's 1: and 0: count unless the words after them say the opposite.
_SAYS_EVENT = re.compile(rf"1:(?! ?({_CENSORED})).*|{_EVENT}")
_SAYS_CENSORED = re.compile(rf"0:(?! ?({_EVENT})$).*|{_CENSORED}")
_YES, _NO = re.compile(r"1(\.0*)?|t(rue)?|y(es)?"), re.compile(r"0(\.0*)?|f(alse)?|no?")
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
    task: str
    values: Sequence[object]  # a class, a number, or a time and an event; None if there is none
    notes: list[str] = field(default_factory=list)
    event_values: Sequence[str] = ()  # in survival, the cells that were read as an event

    def encode(self, rows: Sequence[int], order: Sequence[str] = ()) -> tuple[Task, np.ndarray]:
        """`order` is that of the classes."""
        column, values = self.keys.label or "", [self.values[row] for row in rows]
        if self.task == Classification.name:
            return Classification.encode(column, [*map(str, values)], order)
        labels = np.array(values, np.float64)
        if self.task == Regression.name:
            if len(labels) < _LEAST_PATIENTS or Regression().lacking(labels):
                raise InputError(
                    f"a regression needs {_LEAST_PATIENTS} samples whose outcomes vary, and "
                    f"{column!r} has {len(set(values)):,} different numbers for {len(values):,}"
                )
            return Regression(), labels
        if (events := int(labels.reshape(-1, 2)[:, 1].sum())) < _LEAST_EVENTS:
            raise InputError(
                f"survival needs {_LEAST_EVENTS} events, and the column {column!r} has {events} "
                "among the measured samples"
            )
        if not np.ptp(labels[:, 0]):
            raise InputError(f"every sample has the same time in the column {self.keys.time!r}")
        return Survival.of(labels), labels


def read_outcome(joined: Joined, keys: ReadingKeys) -> Outcome:
    assert keys.label is not None
    notes: list[str] = []
    events: list[str] = []
    values: Sequence[object]
    if (task := _task(joined, keys)) == Classification.name:
        written = joined.column(keys.label)  # `classes` may list what otherwise means missing
        labels = written if keys.classes else without_markers(written, keys.missing)
        values, notes = assign_classes(labels, keys.classes)
    elif task == Regression.name:
        values = [None if np.isnan(one) else one for one in read_numbers(joined, keys.label, keys)]
    else:
        times_and_events = read_survival(joined, keys)
        _require_both_sides(times_and_events, keys)
        values = [None if np.isnan(one).any() else tuple(one) for one in times_and_events]
        cells = known_cells(joined, keys.label, keys)
        events = sorted({c for c, (_, e) in zip(cells, times_and_events, strict=True) if e == 1})
        notes = [f"An event is {some(events)} in the column {keys.label!r}."]
    joinable = [
        one if sample and not is_summary(sample) else None  # a row of totals has a number too
        for one, sample in zip(values, joined.ids, strict=True)
    ]
    return Outcome(keys, task, joinable, notes, events)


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
    # A blank status is merely unknown, unless hardly anyone is marked as censored.
    if (is_unknown := np.isnan(begun[:, 1])).sum() <= 5 * (begun[:, 1] == 0).sum():
        begun = begun[~is_unknown]
    is_lost, is_event = np.isnan(begun).any(axis=1), begun[:, 1] == 1
    if is_lost.sum() <= len(begun) / 10 or is_event.all() or not is_event.any():
        return
    if abs(difference := is_lost[is_event].mean() - is_lost[~is_event].mean()) > 0.5:
        raise InputError(
            f"{keys.time!r} or {keys.label!r} is blank for most patients "
            f"{'with' if difference > 0 else 'without'} an event, and leaving them out would bias "
            "every score; give each a status, and the time of the event or else of the last contact"
        )


def _task(joined: Joined, keys: ReadingKeys) -> str:
    assert keys.label is not None
    if keys.time or keys.task:
        return keys.task or Survival.name
    _require_no_half_of_survival(joined, keys)
    written = without_markers(joined.column(keys.label), keys.missing)
    if keys.classes or len(set(usual_spellings(written)) - {""}) <= _MOST_CODES:
        return Classification.name  # whatever number a class such as 1,000 stands for
    cells = known_cells(joined, keys.label, keys)
    distinct = set(usual_spellings(cells)) - {""}
    words = set(numbers_and_words([*distinct])[1])
    numbers = len(distinct - words)
    if numbers <= max(_MOST_CODES, len(words)):
        return Classification.name
    if numbers > min(_MOST_GRADES, sum(map(bool, cells)) / 2):
        return Regression.name
    raise InputError(
        f"the {numbers} different numbers of {keys.label!r} could be classes or a measurement; "
        "say which with task: classification or task: regression"
    )


def _require_no_half_of_survival(joined: Joined, keys: Layout) -> None:
    """Either column alone takes a censored patient's outcome for known."""
    label = keys.label or ""
    for heading in (*joined.described, *joined.table.header):
        for time, event in ((heading, label), (label, heading)):
            if _share_a_stem(time, event) and _hold_survival(joined, time, event, keys):
                half, other, task = (
                    ("event", f"time {time!r}", Classification.name)
                    if event == label
                    else ("time", f"event {event!r}", Regression.name)
                )
                raise InputError(
                    f"{label!r} seems to be the {half} of the {other}, and a censored patient's "
                    f"outcome is not known; give label: {{time: {time}, event: {event}}} (--time "
                    f"and --event), or insist with task: {task}"
                )


def _share_a_stem(time: str, event: str) -> bool:
    """As the headings os_months and os_event do, and time and death."""
    if not (own := _words(time)) & _TIME_WORDS:
        return False
    stem = _words(event)
    return own - _TIME_WORDS in (stem, {one for one in stem if not _SAYS_EVENT.fullmatch(one)})


@lru_cache(maxsize=2)  # the label's, beside each heading in turn
def _words(heading: str) -> frozenset[str]:
    return frozenset(one for one in words_of(heading) if not _IDLE_WORDS.fullmatch(one))


def _hold_survival(joined: Joined, time: str, event: str, keys: Layout) -> bool:
    """Whether one column has many numbers, and the other two values that may say who had it."""
    times, events = (
        set(usual_spellings(without_markers(joined.column(name), keys.missing))) - {""}
        for name in (time, event)
    )
    signs = (_SAYS_EVENT, _SAYS_CENSORED, _YES, _NO)
    words = numbers_and_words([*events])[1]
    return (
        len(events) == 2
        and all(any(sign.fullmatch(one.casefold()) for sign in signs) for one in words)
        and len(times) - len(numbers_and_words([*times])[1]) > 2 * _MOST_CODES
    )


def _event_values(column: str, found: list[str], stated: Sequence[str]) -> set[str]:
    """Those of the column's values that mean an event. Any other is censored."""
    if stated:
        for value in (events := in_spelling_of(stated, found)):
            if value not in found:
                raise InputError(f"{column!r} has no value {value!r}; {suggest(value, found)}")
        return set(events)
    signs = [
        (_SAYS_EVENT, _SAYS_CENSORED),
        *([] if _TURNED_HEADING.search(column) else [(_YES, _NO)]),
    ]

    def meaning(side: int) -> set[str]:
        return {one for one in found if any(pair[side].fullmatch(one.casefold()) for pair in signs)}

    if meaning(0) | meaning(1) != set(found):
        raise InputError(
            f"the column {column!r} has {some(found)}, which leaves open who had the event; name "
            "the value that is the event with event_value, and list any for unknown under missing"
        )
    return meaning(0)
