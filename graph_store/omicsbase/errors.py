"""The error that users can fix, and the phrases its messages share."""

from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches

_UNITS = {"GB": 10**9, "MB": 10**6, "kB": 10**3}


class InputError(ValueError):
    """Bad input, which the user can mend.

    Parameters
    ----------
    message
        One line that names the offending value and the likely cause.

    Examples
    --------
    >>> import omicsbench
    >>> try:
    ...     omicsbench.run({"cohorts": ["leukaemia"]}, "results/none")
    ... except omicsbench.InputError as error:
    ...     print(error)
    study: cohorts[0]: unknown built-in cohort 'leukaemia'; did you mean 'leukemia'?
    """


def some(names: Iterable[object], limit: int = 5) -> str:
    """Quote the first few names and count the rest."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Name the nearest choice or, if none is near, list them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(wrong.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[near[0]]!r}?"
    return f"choose from {some(by_folded.values(), 15)}" if by_folded else "there are none"


def require_known(name: str, choices: Collection[str], what: str) -> str:
    if name not in choices:
        raise InputError(f"unknown {what} {name!r}; {suggest(name, choices)}")
    return name


def require_unique(names: Iterable[str], complaint: str) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{complaint} {some(repeated)}; keep one of each, or rename them")


def in_bytes(count: int) -> str:
    """To three digits, or to whole gigabytes if there are more."""
    if count >= 10**11:
        return f"{count / 1e9:,.0f} GB"
    rounded = float(f"{count:.3g}")
    unit, size = next((one for one in _UNITS.items() if rounded >= one[1]), ("bytes", 1))
    return f"{rounded / size:g} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
