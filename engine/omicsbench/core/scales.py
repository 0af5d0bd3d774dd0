"""What kind of numbers a table [samples, genes] holds. Most samples decide, and no few cells."""

import numpy as np

# No logged value comes near this, and hardly any raw sample stays below it.
RAW_ABOVE = 100
# Mutations, genotypes and copy numbers stay below this, and all but the shallowest counts pass it.
CALLS_UP_TO = 10
# In a smaller panel, one gene's change would shift the share of every other.
_LEAST_GENES_FOR_SHARES = 50
# A sample's mean over its median. Copy numbers and rounded logs stay near 1.
_SKEW_OF_COUNTS = 1.3
# Of the table's largest value. Most samples reach the ceiling of percentages, scores or genotypes.
_NEAR_THE_CEILING = 0.9
_LEAST_DETECTED = 0.2  # of the genes. Mutations are rarer
# So many of a sample's largest values may be strays, such as a count of reads among logs.
_MOST_STRAYS = 3
_GENES_PER_STRAY = 10  # in a small panel, at most one gene in so many is taken for a stray
_SAMPLES_CHECKED_FOR_CALLS = 50  # at most, evenly spaced
_WHOLE_SHARE_OF_CALLS = 0.99  # more of the values must be whole; a few cells do not decide


def are_whole(values: np.ndarray) -> np.ndarray:
    """Of each value. A missing one counts as whole."""
    return ~(np.floor(values) < values)


def fractional_samples(values: np.ndarray) -> np.ndarray:
    """Estimated counts are whole for all genes that share no read with another, which is most."""
    fractional = (~are_whole(values)).sum(axis=1)
    detected = (np.abs(values) > 0).sum(axis=1)
    return fractional > detected / 2


def peaks(values: np.ndarray) -> np.ndarray:
    """Each sample's largest value but for strays."""
    strays = min(_MOST_STRAYS, values.shape[1] // _GENES_PER_STRAY)
    negated = np.negative(values, order="C")  # so that missing values go last
    negated.partition(strays, axis=1)
    return -negated[:, strays]


def typical(of_samples: np.ndarray) -> float:
    """The median of those that are known, or 0 if none is."""
    known = of_samples[~np.isnan(of_samples)]
    return float(np.median(known)) if len(known) else 0.0


def are_calls(values: np.ndarray) -> bool:
    """Small whole numbers, as mutations, genotypes and copy numbers are."""
    stride = len(values) // _SAMPLES_CHECKED_FOR_CALLS + 1
    checked = values[::stride]
    is_whole = are_whole(checked).mean() > _WHOLE_SHARE_OF_CALLS
    return bool(is_whole and typical(peaks(checked)) <= CALLS_UP_TO)


def look_like_counts(values: np.ndarray) -> bool:
    """Whole numbers for many genes. Small ones must also have the long tail that reads have."""
    if values.shape[1] < _LEAST_GENES_FOR_SHARES:
        return False
    if fractional_samples(values).sum() >= len(values) / 2:
        return False
    typical_peak = typical(peaks(values))
    if typical_peak > CALLS_UP_TO:
        maxima = np.fmax.reduce(values, axis=1)
        if typical(maxima) > RAW_ABOVE:
            return True
    measured = values[~np.isnan(values)]
    if typical_peak <= CALLS_UP_TO:
        detected = np.count_nonzero(measured)
        if detected <= _LEAST_DETECTED * len(measured):
            return False
    is_skewed = measured.mean() > _SKEW_OF_COUNTS * np.median(measured)
    if not is_skewed or measured.min() < 0:
        return False
    return bool(typical_peak < _NEAR_THE_CEILING * measured.max())
