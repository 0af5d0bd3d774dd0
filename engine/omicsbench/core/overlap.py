"""Whether two cohorts have patients in common, and so are not independent evidence."""

import re

import numpy as np
import pandas as pd

from omicsbench.core.cohort import Cohort

_FEWEST_GENES, _MOST_GENES, _LEAST_CORRELATION = 10, 2000, 0.5


def share_patients(one: Cohort, other: Cohort) -> bool:
    """Ids that both have are the same patients, unless the values say otherwise."""
    shared = sorted(set(one.samples).intersection(other.samples))
    genes = sorted(set(one.layer.genes).intersection(other.layer.genes))[:_MOST_GENES]
    if len(shared) < 3 or len(genes) < _FEWEST_GENES:
        return bool(shared) and not _are_numbered(one.samples)
    ranks = [
        pd.DataFrame(own.layer.take(genes).values, own.samples).loc[shared].rank()
        for own in (one, other)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant gene
        return bool(ranks[0].corrwith(ranks[1]).median() > _LEAST_CORRELATION)


def _are_numbered(samples: tuple[str, ...]) -> bool:
    """As S001, S002 and so on, which any cohort's samples may be called."""
    found = [re.fullmatch(r"\D*(\d+)", sample) for sample in samples]
    return all(one and int(one[1]) <= 2 * len(samples) for one in found)
