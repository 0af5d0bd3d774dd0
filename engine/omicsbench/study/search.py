"""A study's `search`: an equal number of sampled configurations for every model."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from math import exp, floor, log
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from omicsbase.errors import InputError
from omicsbase.scalars import typed
from omicsbase.schema import Schema
from omicsbench.models.data import Settings

Seed = Annotated[int, Field(ge=0, lt=2**32)]

# A small grid runs out of new configurations. This many repeats in a row are taken for that.
_REPEATS_BEFORE_GIVING_UP = 2000


class Search(Schema):
    samples: Annotated[int, Field(ge=1, le=10_000)]
    seed: Seed = 0


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool

    def at(self, quantile: float) -> float:
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        low, high = self.low, self.high + 1 if whole else self.high
        value = low + quantile * (high - low)
        if self.log:
            value = exp(log(low) + quantile * log(high / low))
        # Rounded, so that the last digit of another machine's exp cannot change a trial's id.
        rounded = floor(value + 1e-9) if whole else float(f"{value:.4g}")
        return min(max(rounded, self.low), self.high)


Axes = dict[str, list[Any] | Range]


def is_range(given: Any) -> bool:
    return isinstance(given, dict) and {"min", "max"} <= given.keys() <= {"min", "max", "log"}


def with_ends(keys: dict[str, Any]) -> dict[str, Any]:
    """Each range as an axis of its two ends, which can be checked as any values are."""
    return {key: [one["min"], one["max"]] if is_range(one) else one for key, one in keys.items()}


def read_range(key: str, given: dict[str, Any], ends: list[Any]) -> Range:
    """`ends` are its checked `min` and `max`."""
    in_logs = typed(given.get("log", False))
    if len(ends) != 2 or {type(end) for end in ends} - {int, float} or ends[0] >= ends[1]:
        raise InputError(f"{key}: a range needs two numbers, with min below max")
    if not isinstance(in_logs, bool) or (in_logs and ends[0] <= 0):
        raise InputError(f"{key}: log is true or false, and true needs a min above 0")
    return Range(ends[0], ends[1], in_logs)


def sample(
    axes: Axes, search: Search, settle: Callable[[Settings], Settings | None]
) -> list[Settings]:
    """The first distinct draws. `settle` makes a configuration of one, or rejects it.

    Each axis has its own stream, so a larger budget keeps the earlier samples, and models get the
    same values on the axes that they share.
    """
    streams = {key: np.random.default_rng([search.seed, zlib.crc32(key.encode())]) for key in axes}

    def draw(key: str) -> Any:
        axis, quantile = axes[key], streams[key].random()
        return axis.at(quantile) if isinstance(axis, Range) else axis[int(quantile * len(axis))]

    def distinct() -> Iterator[Settings]:
        seen, last_new = set(), 0
        for attempt in count():
            settings = settle({key: draw(key) for key in axes})
            if settings is not None and repr(settings) not in seen:
                seen.add(repr(settings))
                last_new = attempt
                yield settings
            elif attempt - last_new > _REPEATS_BEFORE_GIVING_UP:
                return

    return list(islice(distinct(), search.samples))
