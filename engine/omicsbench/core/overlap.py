"""Whether two cohorts have patients in common, and so are not independent evidence."""

import re
from itertools import product

import numpy as np
import pandas as pd

from omicsbench.core.cohort import Cohort

# With fewer samples or genes in common, two layers' values are not compared.
_FEWEST_SAMPLES = 3
_FEWEST_GENES = 10
_MOST_GENES = 2000  # only so many are compared, the first by name
_LEAST_CORRELATION = 0.5  # above it, two layers are taken to have measured the same patients
_HIGHEST_NUMBER_PER_SAMPLE = 2  # ids that count from 1 may have gaps, up to this times the samples


def share_patients(cohort: Cohort, other: Cohort) -> bool:
    """Ids that both have are the same patients, unless the values say otherwise."""
    shared = sorted(set(cohort.samples).intersection(other.samples))
    correlations = []
    for layer, other_layer in product(cohort.omics.values(), other.omics.values()):
        genes = sorted(set(layer.genes).intersection(other_layer.genes))[:_MOST_GENES]
        if len(shared) < _FEWEST_SAMPLES or len(genes) < _FEWEST_GENES:
            continue
        values = pd.DataFrame(layer.take(genes).values, index=cohort.samples)
        other_values = pd.DataFrame(other_layer.take(genes).values, index=other.samples)
        correlations.append(_median_correlation(values.loc[shared], other_values.loc[shared]))
    if correlations:
        return any(correlation > _LEAST_CORRELATION for correlation in correlations)
    return bool(shared) and not _are_numbered(cohort.samples)


def _median_correlation(values: pd.DataFrame, other_values: pd.DataFrame) -> float:
    """Spearman's, of the median gene, between two tables of the same samples and genes."""
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant gene
        return float(values.rank().corrwith(other_values.rank()).median())


def _are_numbered(samples: tuple[str, ...]) -> bool:
    """As S001, S002 and so on, which any cohort's samples may be called."""
    highest = _HIGHEST_NUMBER_PER_SAMPLE * len(samples)
    matches = [re.fullmatch(r"\D*(\d+)", sample) for sample in samples]
    return all(match and int(match[1]) <= highest for match in matches)
