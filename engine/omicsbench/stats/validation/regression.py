"""Hazard ratios, odds ratios or differences, each adjusted for all the others."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.estimate import ALPHA, Interval
from omicsbench.results.tables import SCORE, Row
from omicsbench.stats.design import SHARED_GENES
from omicsbench.stats.validation.endpoints import Endpoint
from omicsbench.stats.validation.patients import PatientRows
from omicsbench.steps.clinical import log_floor

# With fewer, the rows would be single patients' values.
_LEAST_PATIENTS = 20
_LEAST_IN_A_ROW = 3
_MOST_CODES = 6  # a variable with no more distinct numbers is shown by its categories
_LEAST_IN_A_REFERENCE = 10  # patients; every other level's interval would show a lack of them
_WIDEST = 20  # an interval of a log ratio per SD. A wider one is that of a fit without an optimum
_COLLINEAR_BELOW = 1e-7  # of a column's length: what the columns before it leave


class Coefficient(NamedTuple):
    interval: Interval = Interval(np.nan, np.nan, np.nan)
    p: float = np.nan


class _Term(NamedTuple):
    variable: str
    level: str  # a category, or the step of a number
    values: np.ndarray
    reference: str | None = None  # of a category


def coefficients(
    endpoint: Endpoint, labels: np.ndarray, groups: np.ndarray, columns: np.ndarray
) -> list[Coefficient]:
    """One is blank if earlier columns determine its own, or if it grows without bound."""
    found = [Coefficient()] * columns.shape[1]
    kept = _independent(columns)
    if not kept or len(labels) <= len(kept) + 1:
        return found
    sds = columns[:, kept].std(axis=0)
    z = (columns[:, kept] - columns[:, kept].mean(axis=0)) / sds
    clusters = groups if len(set(groups.tolist())) < len(groups) else None
    with warnings.catch_warnings(action="ignore"):  # of separation, which the widths show
        try:
            results = endpoint.regression(labels, z, clusters)
            table = np.c_[results.params, results.conf_int(ALPHA), results.pvalues][-len(kept) :]
        except np.linalg.LinAlgError:
            return found
    for column, sd, (value, low, high, p) in zip(kept, sds, table, strict=True):
        if high - low < _WIDEST or not endpoint.is_probability:
            found[column] = Coefficient(Interval(value / sd, low / sd, high / sd), p)
    return found


def adjusted_rows(
    endpoint: Endpoint,
    patients: PatientRows,
    score: np.ndarray | None = None,
    *,
    is_cross_validated: bool = False,
) -> Iterator[Row]:
    """Of the patients who have every clinical value. Without a score, of those values alone."""
    is_complete = patients.clinical.notna().all(axis=1).to_numpy()
    if is_complete.sum() < _LEAST_PATIENTS:
        return
    labels = patients.labels[is_complete]
    terms = []
    if score is not None:
        score = score[is_complete]
        terms.append(_Term(SCORE, "per SD", score / (score.std(ddof=1) or 1)))
    for variable, cells in patients.clinical[is_complete].items():
        terms += _terms(str(variable), cells, endpoint, labels)

    # A level without events has a ratio of 0, and in that limit tells nothing of the other terms.
    is_fitted = np.ones(len(labels), bool)
    for term in terms:
        if term.reference and not endpoint.has_finite_effect(labels[term.values > 0]):
            is_fitted &= term.values == 0

    columns = np.reshape([term.values for term in terms], (-1, len(labels))).T[is_fitted]
    groups = patients.groups[is_complete][is_fitted]
    found = coefficients(endpoint, labels[is_fitted], groups, columns)
    for term, (interval, p) in zip(terms, found, strict=True):
        row: Row = {"label": endpoint.label or None, "measure": endpoint.measure, "p": p}
        row |= {"variable": term.variable, "level": term.level, "reference": term.reference}
        row["patients"] = int(term.values.sum()) if term.reference else len(labels)
        if row["patients"] < _LEAST_IN_A_ROW:
            continue
        row |= _as_effect(interval, endpoint).columns("effect")
        if is_cross_validated and term is terms[0]:
            wider = interval.value + SHARED_GENES**0.5 * (np.array(interval) - interval.value)
            _, row["widened_low"], row["widened_high"] = _as_effect(Interval(*wider), endpoint)
        yield row


def _as_effect(coefficient: Interval, endpoint: Endpoint) -> Interval:
    with np.errstate(over="ignore"):  # for a step of 1 in a number that varies by far less
        return Interval(*np.exp(coefficient)) if endpoint.is_probability else coefficient


def _terms(variable: str, cells: pd.Series, endpoint: Endpoint, labels: np.ndarray) -> list[_Term]:
    if cells.dtype.kind != "f":
        levels = sorted(cells.unique(), key=_natural_order)
    elif cells.nunique() <= _MOST_CODES:
        levels = [f"{code:.12g}" for code in np.unique(cells)]
        cells = cells.map("{:.12g}".format)
    elif floor := log_floor(cells.to_numpy()):
        return [_Term(variable, "per doubling", np.log2(cells.to_numpy().clip(floor)))]
    else:
        return [_Term(variable, "per 1", cells.to_numpy())]

    members = {level: (cells == level).to_numpy() for level in levels}

    def fitness(level: str) -> tuple[bool, int]:
        size = min(members[level].sum(), _LEAST_IN_A_REFERENCE)
        return endpoint.has_finite_effect(labels[members[level]]), size

    reference = max(levels, key=fitness)  # the first of the fittest
    levels.remove(reference)
    return [_Term(variable, level, members[level].astype(float), reference) for level in levels]


def _natural_order(level: str) -> list[str | int]:
    """So that T2 comes before T10."""
    parts = re.split(r"(\d+)", level.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]


def _independent(columns: np.ndarray) -> list[int]:
    """The positions of those that a constant and the earlier ones do not determine."""
    kept: list[int] = []
    for position, column in enumerate(columns.T if len(columns) else ()):
        centred = column - column.mean()
        earlier = columns[:, kept] - columns[:, kept].mean(axis=0)
        left = centred - earlier @ np.linalg.lstsq(earlier, centred)[0]
        if np.ptp(column) and np.linalg.norm(left) > _COLLINEAR_BELOW * np.linalg.norm(centred):
            kept.append(position)
    return kept
