"""New patients' survival times, in the unit of the study's."""

from omicsbench.io.names import words_of

_DAYS_IN = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}


def factor_to_study(of_new: str, of_study: str, stated: float | None) -> tuple[float, list[str]]:
    """What the new times are multiplied by, and notes. The first two are their headings."""
    if stated is not None:
        return stated, [f"The times were multiplied by {stated:g}."]
    new_unit = _unit(of_new)
    study_unit = _unit(of_study)
    if not (new_unit and study_unit) or new_unit == study_unit:
        return 1, []
    note = (
        f"The times of {of_new!r} were converted from {new_unit}s to the {study_unit}s of the "
        f"study's {of_study!r}; --time-factor 1 takes them as they are."
    )
    return _DAYS_IN[new_unit] / _DAYS_IN[study_unit], [note]


def _unit(heading: str) -> str | None:
    """After a number, as in os_5_years, a unit says how long patients were followed."""
    words = words_of(heading)
    units = {
        word.removesuffix("s")
        for before, word in zip(["", *words], words, strict=False)
        if not before.isdigit()
    }
    named = units & _DAYS_IN.keys()
    return named.pop() if len(named) == 1 else None
