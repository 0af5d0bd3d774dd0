"""What kind of numbers a table [samples, genes] holds. Most samples decide, and no few cells."""

import numpy as np

# No logged value comes near this, and hardly any raw sample stays below it.
RAW_ABOVE = 100
# Mutations, genotypes and copy numbers stay below this, and even shallow counts pass it.
CALLS_UP_TO = 10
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
