"""Which samples and genes are measured well enough, by the rule of R's `goodSamplesGenes`."""

from typing import NamedTuple

import numpy as np

from omicsbase.errors import InputError
from omicsgraph.measures.scaling import varies

_LEAST = 4  # samples, genes, and values of each


class Usable(NamedTuple):
    """A mask of each."""

    samples: np.ndarray
    genes: np.ndarray


def screen(values: np.ndarray) -> Usable:
    """`values` is [samples, genes]. Leaving out samples can disqualify genes, and the reverse."""
    measured = ~np.isnan(values)
    samples = np.ones(values.shape[0], bool)
    genes = np.ones(values.shape[1], bool)
    while True:
        genes &= varies(values[samples].T) & _mostly_measured(measured[samples].T)
        # Without enough genes every sample would fail, and the refusal would blame them.
        _require_enough(samples, genes)
        sparse = samples & ~_mostly_measured(measured[:, genes])
        if not sparse.any():
            return Usable(samples, genes)
        samples &= ~sparse
        _require_enough(samples, genes)


def _mostly_measured(measured: np.ndarray) -> np.ndarray:
    """Of each row. Exactly half is too little."""
    counts = measured.sum(axis=1)
    return (2 * counts > measured.shape[1]) & (counts >= _LEAST)


def _require_enough(samples: np.ndarray, genes: np.ndarray) -> None:
    if min(samples.sum(), genes.sum()) < _LEAST:
        raise InputError(
            "modules need four patients and four genes that vary, all mostly measured; "
            f"there are {samples.sum():,} and {genes.sum():,}"
        )
