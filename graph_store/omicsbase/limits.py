"""The largest inputs that are read."""

from omicsbase.errors import InputError

MAX_BYTES = 8 * 10**9
MAX_CELLS = 500_000_000


def require_size(origin: str, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{origin} has about {rows:,} x {columns:,} cells, and the limit is {MAX_CELLS:,}"
        )
