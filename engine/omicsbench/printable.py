"""Users' names, made safe for a terminal."""

import sys


def printable(words: str) -> str:
    """Control characters in a name would steer the terminal, and not every one shows Unicode."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = "".join(letter if letter.isprintable() else " " for letter in words)
    return plain.encode(encoding, "backslashreplace").decode(encoding)
