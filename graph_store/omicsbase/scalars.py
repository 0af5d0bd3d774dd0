"""A study file's values are read as text. Those that no schema describes are typed here."""

import re
from typing import Any

_WORDS = {"true": True, "True": True, "false": False, "False": False, "None": None}
_INTEGER = re.compile(r"[+-]?(0|[1-9]\d*)")
_REAL = re.compile(r"[+-]?((\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d+[eE][+-]?\d+)")


class Unquoted(str):
    """A scalar that stood without quotes, and so may be a number or a truth value."""


def typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {typed(key): typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if _INTEGER.fullmatch(value):
        return int(value)
    return float(value) if _REAL.fullmatch(value) else _WORDS.get(value, str(value))
