"""The largest inputs that are read."""

from omicsbase.errors import InputError

MAX_BYTES = 8 * 10**9
MAX_CELLS = 500_000_000

_BYTES_PER_CELL = 48  # at the peak of reading and checking a table
_SURELY_FITS = 2**29  # asking for the limit loads dask.distributed, which takes a while


def require_size(origin: str, rows: int, columns: int) -> None:
    size = f"{origin} has about {rows:,} x {columns:,} cells"
    if rows * columns > MAX_CELLS:
        raise InputError(f"{size}, and the limit is {MAX_CELLS:,}")
    require_memory(size, rows * columns * _BYTES_PER_CELL)


def fits_in_memory(needed: int) -> bool:
    return needed <= _SURELY_FITS or needed <= memory_limit()


def require_memory(what: str, needed: int) -> None:
    if not fits_in_memory(needed):
        sizes = f"{needed / 1e9:.1f} GB of memory, and there are {memory_limit() / 1e9:.1f} GB"
        raise InputError(f"{what}, which need {sizes}")


def memory_limit() -> int:
    """The machine's, or the lower one of a container or a job."""
    from distributed import system

    return system.memory_limit()
