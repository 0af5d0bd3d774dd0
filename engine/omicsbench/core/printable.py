"""Names, sizes and durations, as a terminal should show them."""

import sys

from omicsbase.errors import counted


def printable(words: str) -> str:
    """Control characters in a name would steer the terminal, and not every one shows Unicode."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = "".join(letter if letter.isprintable() else " " for letter in words)
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def cohort_size(
    samples: int, has_groups: bool, sizes: dict[str, int], genes: dict[str, int], clinical: int
) -> str:
    """`sizes` are those of its classes or the like, and `genes` are by layer."""
    kinds = ", ".join(f"{size} {name}" for name, size in sizes.items())
    parts = [f"{samples:,} {'samples' if has_groups else 'patients'}" + (kinds and f" ({kinds})")]
    parts += [
        f"{n:,} genes" + (f" of {name}" if len(genes) > 1 else "") for name, n in genes.items()
    ]
    return ", ".join(parts + ([counted(clinical, "clinical variable")] if clinical else []))


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes >= 600:
        return f"{minutes / 60:,.0f} h"
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min"
