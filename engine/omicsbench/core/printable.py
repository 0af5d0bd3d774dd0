"""Names, sizes and durations, as a terminal should show them."""

import sys

from omicsbase.errors import counted

_SECONDS_SHOWN_BELOW = 90  # a longer duration is rounded to minutes
_MINUTES_SHOWN_BELOW = 600  # a longer one is rounded to hours


def printable(words: str) -> str:
    """Control characters in a name would steer the terminal, and not every one shows Unicode."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = "".join(letter if letter.isprintable() else " " for letter in words)
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def cohort_size(
    samples: int, has_groups: bool, sizes: dict[str, int], genes: dict[str, int], clinical: int
) -> str:
    """`sizes` are those of its classes or the like, and `genes` are by layer."""
    unit = "samples" if has_groups else "patients"
    total = f"{samples:,} {unit}"
    if sizes:
        kinds = ", ".join(f"{size} {name}" for name, size in sizes.items())
        total += f" ({kinds})"
    parts = [total]
    for layer, count in genes.items():
        of_layer = f" of {layer}" if len(genes) > 1 else ""
        parts.append(f"{count:,} genes{of_layer}")
    if clinical:
        parts.append(counted(clinical, "clinical variable"))
    return ", ".join(parts)


def duration(seconds: float) -> str:
    if seconds < _SECONDS_SHOWN_BELOW:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    if minutes < 60:
        return f"{minutes} min"
    if minutes < _MINUTES_SHOWN_BELOW:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes / 60:,.0f} h"
