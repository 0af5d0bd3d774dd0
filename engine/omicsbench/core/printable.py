"""Names and durations, as a terminal should show them."""

import sys


def printable(words: str) -> str:
    """Control characters in a name would steer the terminal, and not every one shows Unicode."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = "".join(letter if letter.isprintable() else " " for letter in words)
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes >= 600:
        return f"{minutes / 60:,.0f} h"
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
