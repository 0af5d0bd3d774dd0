"""The batches and covariates of samples."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from omicsbase.errors import InputError, some
from omicsbase.text.numbers import NumberStyle, decimal_mark, parse_number
from omicsbench.io.labels import is_blank, usual_spellings

_WITH_UNIT = re.compile(r"-?[\d.,]+(\D+)")
_MOST_LEVELS = 10  # such as doses


def levels(name: str, cells: Sequence[str], samples: Sequence[str]) -> np.ndarray:
    """The categories of a column that must have no blank."""
    if blank := [sample for sample, cell in zip(samples, cells, strict=True) if is_blank(cell)]:
        raise InputError(f"the column {name!r} is blank for {some(blank, 3)}")
    return np.array(usual_spellings(cells))


def plain_numbers(name: str, cells: Sequence[str], decimal: str | None) -> list[str]:
    """The cells with a decimal point, and without separators of thousands.

    Another program may have saved the data, so `decimal` settles only what the column leaves open.
    """
    rows, remedy = [[cell] for cell in cells], "set decimal to the decimal mark"
    try:
        mark = decimal_mark(f"the column {name!r}", rows, remedy)
    except InputError:
        if decimal is None:
            raise
        mark = decimal
    style = NumberStyle.with_thousands(mark)

    def plain(cell: str) -> str:
        number = style.parse(cell) if cell else None
        return cell if number in (None, NumberStyle().parse(cell)) else str(number)

    return [*map(plain, cells)]


def numbers_and_words(cells: Sequence[str]) -> tuple[list[float | None], list[str]]:
    """Each cell's number, and the cells that hold none."""
    numbers = [np.nan if is_blank(cell) else parse_number(cell) for cell in cells]
    return numbers, [c for c, n in zip(cells, numbers, strict=True) if n is None or np.isinf(n)]


def require_no_marker(name: str, numbers: np.ndarray) -> None:
    """A code for "unknown" would spoil the clinical model, and the omics would seem to add."""
    is_nines = np.isin(numbers, (-9, -99, 99, 999, 9999, 99999))
    if len(others := np.unique(numbers[~is_nines & ~np.isnan(numbers)])) < 2:
        return
    is_far = is_nines & (np.abs(numbers - numbers.clip(others[0], others[-1])) > np.ptp(others))
    if is_far.sum() > 1:
        raise InputError(
            f"the column {name!r} has {numbers[is_far][0]:g} far from all its other values, as a "
            "code for unknown would be; list it under missing"
        )


def numbers_or_categories(name: str, cells: Sequence[str]) -> np.ndarray:
    """A cell without a value must already be empty."""
    numbers, words = numbers_and_words(cells)
    if not words:
        require_no_marker(name, np.array(numbers))
        return np.array(numbers)
    # A few words among many numbers, such as ">89" among ages, would make each number a category.
    if len(set(cells) - {"", *words}) > max(len(set(words)), 5):
        raise InputError(
            f"the column {name!r} holds numbers, and also {some(sorted(set(words)))}; mend those "
            "cells, or list them under missing"
        )
    units = Counter(found[1] for word in set(words) if (found := _WITH_UNIT.fullmatch(word)))
    if max(units.values(), default=0) > _MOST_LEVELS:
        raise InputError(
            f"the column {name!r} holds numbers with a unit, such as {some(sorted({*words}), 2)}, "
            "and each would be a category; remove the unit"
        )
    return np.array(usual_spellings(cells))
