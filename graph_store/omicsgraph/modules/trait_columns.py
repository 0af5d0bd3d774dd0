"""What each column of a sample table is: a number, categories, or half of a survival outcome."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import InputError, require_known, require_unique, some

FEWEST = 5  # patients in a category and outside it, and events

_TIME = re.compile(r"(.*?)[ _.]?(time|days?|months?|years?)", re.IGNORECASE)
_EVENT = r"[ _.]?(event|status|censor\w*)?"
_HAPPENED = re.compile(r"1(:.*)?|true|yes|dead|deceased|died|event", re.IGNORECASE)
_CENSORED = re.compile(r"0(:.*)?|false|no|alive|living|censored", re.IGNORECASE)


class Trait(NamedTuple):
    name: str
    values: np.ndarray  # NaN where unknown; for a category 1 or 0, and for survival the times
    level: str = ""
    events: np.ndarray | None = None


def read_traits(
    samples: pd.DataFrame, survival: Sequence[Sequence[str]], patients: np.ndarray
) -> tuple[list[Trait], list[str]]:
    """The traits, and notes on what cannot be tested. `patients` numbers each row's."""
    samples = samples.rename(columns=str)
    require_unique(samples.columns, "the sample table repeats the column")
    traits = [_outcome(samples, one) for one in survival]
    taken, notes, idle = {name for one in survival for name in one[:2]}, [], []
    for pair in _survival_pairs(samples.drop(columns=[*taken])):
        taken.update(pair)
        try:
            traits.append(_outcome(samples, pair))
            notes.append(f"Took {pair[0]!r} and {pair[1]!r} for a survival time and its event.")
        except InputError as error:
            notes.append(f"Left out {pair[0]!r} and {pair[1]!r}: {error}.")
    for name, cells in samples.drop(columns=[*taken]).items():
        traits += (own := [*_of_column(name, cells, patients)])
        idle += [] if own else [name]
    if idle:
        notes.append(f"Left out {some(idle, 12)}: a test needs {FEWEST} patients on each side.")
    return traits, notes


def _of_column(name: str, cells: pd.Series, patients: np.ndarray) -> Iterator[Trait]:
    def enough(rows: pd.Series) -> bool:
        return len(set(patients[rows.to_numpy(bool, na_value=False)])) >= FEWEST

    if cells.dtype.kind in "biuf":
        values = pd.Series(cells.to_numpy(float, na_value=np.nan))
        values = values.where(np.isfinite(values))
        if enough(values.notna()) and enough(values.notna() & (values != values.mode()[0])):
            yield Trait(name, values.to_numpy())
        return
    cells = cells.map(str, na_action="ignore").astype(object)
    levels = sorted(set(cells.dropna()))
    for level in levels[1:] if len(levels) == 2 else levels:
        if enough(cells == level) and enough(cells.notna() & (cells != level)):
            yield Trait(name, np.where(cells.notna(), cells == level, np.nan), level)


def _survival_pairs(samples: pd.DataFrame) -> list[tuple[str, str]]:
    """A time, and a column of two values with its stem: os_months and os_event, OS.time and OS."""
    return [
        (time, event)
        for time, cells in samples.items()
        if (stem := _TIME.fullmatch(time)) and cells.dtype.kind in "iuf" and cells.nunique() > 2
        for event in samples
        if re.fullmatch(re.escape(stem[1]) + _EVENT, event, re.IGNORECASE)
        if samples[event].nunique() <= 2
    ]


def _outcome(samples: pd.DataFrame, columns: Sequence[str]) -> Trait:
    if isinstance(columns, str) or len(columns) not in (2, 3):
        raise InputError("survival takes a time, an event and, if in doubt, the event's value")
    time, event = (require_known(name, [*samples], "column") for name in columns[:2])
    if samples[time].dtype.kind not in "iuf" or (samples[time] < 0).any():
        raise InputError(f"the times in {time!r} must be numbers, and none negative")
    cells = samples[event].map(lambda cell: str(cell).removesuffix(".0"), na_action="ignore")
    values = sorted(set(cells.dropna()))
    happened = [*filter(_HAPPENED.fullmatch, values)]
    if len(columns) == 3:
        happened = [require_known(str(columns[2]), values, f"value of {event!r}")]
    elif "censor" in event.casefold() or not all(
        one in happened or _CENSORED.fullmatch(one) for one in values
    ):
        raise InputError(
            f"it is not clear which of {some(values)} in {event!r} is the event; "
            "give survival as TIME,EVENT,VALUE"
        )
    times = np.where(cells.notna(), samples[time].to_numpy(float, na_value=np.nan), np.nan)
    events = cells.isin(happened).to_numpy() & np.isfinite(times)
    if events.sum() < FEWEST:
        raise InputError(f"{event!r} has fewer than {FEWEST} events")
    return Trait(time, times, event, events)
