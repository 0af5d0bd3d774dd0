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


def are_whole(values: np.ndarray) -> np.ndarray:
    """Of each value. A missing one counts as whole."""
    return ~(np.floor(values) < values)


def fractional_samples(values: np.ndarray) -> np.ndarray:
    """Estimated counts are whole for all genes that share no read with another, which is most."""
    return (~are_whole(values)).sum(axis=1) > (np.abs(values) > 0).sum(axis=1) / 2


def peaks(values: np.ndarray) -> np.ndarray:
    """Each sample's largest value but for strays."""
    strays = min(_MOST_STRAYS, values.shape[1] // 10)
    negated = np.negative(values, order="C")  # so that missing values go last
    negated.partition(strays, axis=1)
    return -negated[:, strays]


def typical(of_samples: np.ndarray) -> float:
    known = of_samples[~np.isnan(of_samples)]
    return float(np.median(known)) if len(known) else 0.0


def are_calls(values: np.ndarray) -> bool:
    some = values[:: len(values) // 50 + 1]
    return bool(are_whole(some).mean() > 0.99 and typical(peaks(some)) <= CALLS_UP_TO)


def look_like_counts(values: np.ndarray) -> bool:
    """Whole numbers for many genes. Small ones must also have the long tail that reads have."""
    if values.shape[1] < _LEAST_GENES_FOR_SHARES or fractional_samples(values).mean() >= 0.5:
        return False
    highest = typical(peaks(values))
    if highest > CALLS_UP_TO and typical(np.fmax.reduce(values, axis=1)) > RAW_ABOVE:
        return True
    measured = values[~np.isnan(values)]
    if highest <= CALLS_UP_TO and np.count_nonzero(measured) <= _LEAST_DETECTED * len(measured):
        return False
    is_skewed = measured.mean() > _SKEW_OF_COUNTS * np.median(measured)
    return bool(is_skewed and measured.min() >= 0 and highest < _NEAR_THE_CEILING * measured.max())
