"""`np.interp` for each row, without the search that takes most of its time among few knots."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def interpolate(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Each row's line starts at its first height, and rises by a step between any two knots."""
    lines = np.empty_like(values)
    for row in range(len(values)):
        lines[row] = heights[row, 0]
        for knot in range(1, knots.shape[1]):
            start = knots[row, knot - 1]
            width = knots[row, knot] - start
            if width == 0:
                continue
            slope = (heights[row, knot] - heights[row, knot - 1]) / width
            for column in range(values.shape[1]):
                run = min(max(values[row, column] - start, np.float32(0)), width)
                lines[row, column] += slope * run
    return lines
