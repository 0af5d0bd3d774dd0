"""The compiled loop of the `rewired` control."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, inline="always")
def _bit_of(a: int, b: int) -> tuple[np.uint32, np.uint32, int]:
    """Its row, column and mask. Unsigned positions spare a check for negative ones."""
    return np.uint32(min(a, b)), np.uint32(max(a, b) >> 3), 1 << (max(a, b) & 7)


@numba.njit(cache=True, nogil=True, inline="always")
def _flip(joined: np.ndarray, a: int, b: int, is_wanted: bool) -> None:
    row, column, mask = _bit_of(a, b)
    joined[row, column] ^= mask * is_wanted


@numba.njit(cache=True, nogil=True, inline="always")
def _is_free(joined: np.ndarray, a: int, b: int) -> bool:
    row, column, mask = _bit_of(a, b)
    return (a != b) & (joined[row, column] & mask == 0)


@numba.njit(cache=True, nogil=True)
def mark_edges(ends: np.ndarray, joined: np.ndarray) -> None:
    """Set a bit of `joined` [nodes, nodes / 8] for each edge of `ends` [edges, 2]."""
    for edge in range(len(ends)):
        _flip(joined, ends[edge, 0], ends[edge, 1], True)


@numba.njit(cache=True, nogil=True)
def swap_edges(ends: np.ndarray, joined: np.ndarray, draws: np.ndarray) -> None:
    """Try a-b, c-d -> a-d, c-b for each row of `draws`, which names the edge ends a and c.

    It has no branch, since no processor could predict which swaps are possible.
    """
    flat = ends.reshape(-1)
    for attempt in range(len(draws)):
        first = draws[attempt, 0]
        second = draws[attempt, 1]
        a = flat[np.uint64(first)]
        b = flat[np.uint64(first ^ 1)]
        c = flat[np.uint64(second)]
        d = flat[np.uint64(second ^ 1)]
        is_possible = _is_free(joined, a, d) & _is_free(joined, c, b)
        _flip(joined, a, b, is_possible)
        _flip(joined, c, d, is_possible)
        _flip(joined, a, d, is_possible)
        _flip(joined, c, b, is_possible)
        flat[np.uint64(first ^ 1)] = b + (d - b) * is_possible
        flat[np.uint64(second ^ 1)] = d + (b - d) * is_possible
