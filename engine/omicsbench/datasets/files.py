"""A built-in cohort, as a cohort from files."""

from typing import Any, NamedTuple


class BuiltInFiles(NamedTuple):
    keys: dict[str, Any]  # as in a study file
    notes: tuple[str, ...] = ()
    leak: str | None = None  # how held-out patients reach the models, whatever the splits
