"""The compiled loop of the `rewired` control."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, inline="always")
def _flip(joined: np.ndarray, a: int, b: int) -> None:
    joined[min(a, b), max(a, b) >> 3] ^= 1 << (max(a, b) & 7)


@numba.njit(cache=True, nogil=True, inline="always")
def _is_free(joined: np.ndarray, a: int, b: int) -> bool:
    return a != b and not joined[min(a, b), max(a, b) >> 3] & (1 << (max(a, b) & 7))


@numba.njit(cache=True, nogil=True)
def mark_edges(ends: np.ndarray, joined: np.ndarray) -> None:
    """Set a bit of `joined` [nodes, nodes / 8] for each edge of `ends` [edges, 2]."""
    for edge in range(len(ends)):
        _flip(joined, ends[edge, 0], ends[edge, 1])


@numba.njit(cache=True, nogil=True)
def swap_edges(ends: np.ndarray, joined: np.ndarray, draws: np.ndarray) -> None:
    """Try a-b, c-d -> a-d, c-b for each row of `draws`, which names the edge ends a and c."""
    for attempt in range(len(draws)):
        first, second = draws[attempt, 0], draws[attempt, 1]
        a, b = ends[first >> 1, first & 1], ends[first >> 1, 1 - (first & 1)]
        c, d = ends[second >> 1, second & 1], ends[second >> 1, 1 - (second & 1)]
        if _is_free(joined, a, d) and _is_free(joined, c, b):
            for one, other in ((a, b), (c, d), (a, d), (c, b)):
                _flip(joined, one, other)
            ends[first >> 1, 1 - (first & 1)], ends[second >> 1, 1 - (second & 1)] = d, b
