"""Whether two cohorts have patients in common, and so are not independent evidence."""

import re
from itertools import product

import numpy as np
import pandas as pd

from omicsbench.core.cohort import Cohort
from omicsbench.core.layer import Layer

_FEWEST_GENES, _MOST_GENES, _LEAST_CORRELATION = 10, 2000, 0.5


def share_patients(one: Cohort, other: Cohort) -> bool:
    """Ids that both have are the same patients, unless the values say otherwise."""
    shared = sorted(set(one.samples).intersection(other.samples))
    found = [
        _correlation([one.samples, other.samples], layers, shared)
        for layers in product(one.omics.values(), other.omics.values())
    ]
    if known := [correlation for correlation in found if correlation is not None]:
        return any(correlation > _LEAST_CORRELATION for correlation in known)
    return bool(shared) and not _are_numbered(one.samples)


def _correlation(
    samples: list[tuple[str, ...]], layers: tuple[Layer, Layer], shared: list[str]
) -> float | None:
    """Of the median gene, between two layers over the `shared` samples. None if too few."""
    genes = sorted(set(layers[0].genes).intersection(layers[1].genes))[:_MOST_GENES]
    if len(shared) < 3 or len(genes) < _FEWEST_GENES:
        return None
    ranks = [
        pd.DataFrame(layer.take(genes).values, own).loc[shared].rank()
        for layer, own in zip(layers, samples, strict=True)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant gene
        return float(ranks[0].corrwith(ranks[1]).median())


def _are_numbered(samples: tuple[str, ...]) -> bool:
    """As S001, S002 and so on, which any cohort's samples may be called."""
    found = [re.fullmatch(r"\D*(\d+)", sample) for sample in samples]
    return all(one and int(one[1]) <= 2 * len(samples) for one in found)
