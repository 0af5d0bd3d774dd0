"""Puts counts and intensities on a log scale. Each sample is transformed on its own."""

import warnings

import numpy as np

from omicsgraph.errors import InputError

TRANSFORMS = {
    "none": "used as they are",
    "log2": "transformed to log2(x + 1)",
    "log_cpm": "transformed to log2(counts per million + 1)",
}

# No logged value comes near this, and hardly any raw sample stays below it.
_RAW_ABOVE = 100
# So many of a sample's largest values may be strays, such as a count of reads among logs.
_MOST_STRAYS = 3
# Shallow counts pass 100 in very few genes; genotypes and copy numbers stay below this.
_COUNTS_ABOVE = 10
# In a smaller panel, one gene's change would shift the share of every other.
_LEAST_GENES_FOR_SHARES = 500


def choose_transform(values: np.ndarray, asked: str, scale: str | None) -> tuple[str, str | None]:
    """The transform, and a note on it. `scale` is what the file's format says of its values."""
    least = np.fmin.reduce(values, axis=None)
    if asked == "none":
        return asked, None
    if asked != "auto":
        if least < 0:
            raise InputError(
                f"the transform {asked} takes a logarithm, and the values go down to {least:.3g}; "
                "they may be logged already, so use transform: none"
            )
        return asked, f"The values were {TRANSFORMS[asked]}."
    largest, high = _usual_peaks(values)
    raw = high > _RAW_ABOVE or (
        largest > _RAW_ABOVE and high > _COUNTS_ABOVE and _look_like_counts(values)
    )
    if least < 0:
        return "none", "The values are large, but some are negative: not logged." if raw else None
    if scale == "counts" or (raw and scale is None and _look_like_counts(values)):
        return "log_cpm", f"The values look like raw counts, and were {TRANSFORMS['log_cpm']}."
    if raw:
        return "log2", f"The values look like raw intensities, and were {TRANSFORMS['log2']}."
    return "none", None


def transformed(values: np.ndarray, transform: str, share: np.ndarray | float = 1) -> np.ndarray:
    """`share` is the part of each sample's counts that the genes in `values` usually have."""
    if transform == "none":
        return values
    if transform == "log_cpm":
        totals = np.nansum(values, axis=1) / share
        values = values * (1e6 / np.where(totals > 0, totals, np.nan))[:, None]
    return np.log2(values + 1)


def _usual_peaks(values: np.ndarray) -> tuple[float, float]:
    """A sample's largest value, and its largest but for strays.

    By the majority of samples, so that no few held-out ones decide.
    """
    peaks = []
    for row in values:
        if len(found := np.sort(row[~np.isnan(row)])):
            peaks.append(found[[-1, -1 - min(_MOST_STRAYS, len(found) // 10)]])
    largest, high = np.median(peaks, axis=0) if peaks else (0, 0)
    return largest, high


def _look_like_counts(values: np.ndarray) -> bool:
    # Estimated counts are whole for all genes that share no read with another, which is most.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        counted = [np.mean(row[row > 0] % 1 == 0) > 0.5 and (row == 0).any() for row in values]
    return values.shape[1] >= _LEAST_GENES_FOR_SHARES and bool(np.mean(counted) > 0.5)
