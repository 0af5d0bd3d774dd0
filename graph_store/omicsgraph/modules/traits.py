"""Eigengenes against a sample table's traits."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.stats.multitest import fdrcorrection

from omicsbase.errors import InputError, counted, require_unique, some
from omicsgraph.modules.trait_columns import Trait, read_traits

_COLUMNS = [
    "module",
    "colour",
    "trait",
    "level",
    "samples",
    "statistic",
    "estimate",
    "low",
    "high",
    "p",
    "p_rank",
]
_Z = stats.norm.isf(0.025)


def trait_table(
    eigengenes: pd.DataFrame,
    samples: pd.DataFrame,
    survival: Sequence[Sequence[str]],
    groups: pd.Series,
) -> pd.DataFrame:
    """`eigengenes` has a column per module, in order. All three are indexed by sample."""
    require_unique(samples.index, "the sample table repeats the sample")
    if not (is_listed := eigengenes.index.isin(samples.index)).any():
        raise InputError(
            f"the sample table's index has {some(samples.index[:2])}, "
            f"and that of the measurements {some(eigengenes.index[:2])}"
        )
    notes, eigengenes = [*eigengenes.attrs["notes"]], eigengenes[is_listed]
    if unlisted := int((~is_listed).sum()):
        notes.append(f"Left out {counted(unlisted, 'sample')} that the sample table lacks.")
    patients = pd.factorize(groups[is_listed])[0]
    if patients.min() < 0:
        raise InputError("some samples have no group")
    traits, left_out = read_traits(samples.loc[eigengenes.index], survival, patients)
    if not traits:
        raise InputError(" ".join(["the sample table has no trait to test.", *left_out]))
    rows = [
        (module, colour, trait.name, trait.level, *_test(eigengene.to_numpy(), trait, patients))
        for module, (colour, eigengene) in enumerate(eigengenes.items(), 1)
        for trait in traits
        if eigengene[np.isfinite(trait.values)].nunique() > 1
    ]
    table = pd.DataFrame(rows, columns=_COLUMNS)
    # One extreme patient can make a correlation, so the ranks must show it too.
    table["fdr"] = fdrcorrection(table[["p", "p_rank"]].fillna(1).max(axis=1).astype(float))[1]
    table.attrs["notes"] = notes + left_out
    return table


def _test(eigengene: np.ndarray, trait: Trait, patients: np.ndarray) -> tuple[object, ...]:
    known = np.isfinite(trait.values)
    x, y = eigengene[known], trait.values[known]
    # Kish's effective size, as if a patient's samples were copies of each other.
    size = len(x) ** 2 / (np.bincount(patients[known]) ** 2).sum()
    if trait.events is None:
        *ends, p = _correlation(x, y, size)
        return len(x), "r", *ends, p, _correlation(stats.rankdata(x), stats.rankdata(y), size)[-1]
    *ends, p = _hazard_ratio(x, y, trait.events[known], size)
    by_rank = _hazard_ratio(stats.rankdata(x), y, trait.events[known], size)
    return len(x), "hazard_ratio", *ends, p, by_rank[-1]


def _correlation(x: np.ndarray, y: np.ndarray, size: float) -> tuple[float, ...]:
    """Pearson's, with Fisher's interval and Student's p."""
    r = np.corrcoef(x, y)[0, 1].clip(-1 + 1e-15, 1 - 1e-15)
    if size <= 3:
        return r, -1, 1, 1
    low, high = np.tanh(np.arctanh(r) + np.array([-_Z, _Z]) / np.sqrt(size - 3))
    return r, low, high, 2 * stats.t.sf(abs(r) * np.sqrt((size - 2) / (1 - r**2)), size - 2)


def _hazard_ratio(
    x: np.ndarray, times: np.ndarray, events: np.ndarray, size: float
) -> tuple[float, ...]:
    """Cox's, per SD, with Wald's interval and p. NaN where the fit has no finite answer."""
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = PHReg(times, stats.zscore(x, ddof=1)[:, None], events, ties="efron").fit()
        except np.linalg.LinAlgError:
            return (np.nan,) * 4
        slope, error = fit.params[0], fit.bse[0] * np.sqrt(len(x) / size)
        ends = np.exp([slope, slope - _Z * error, slope + _Z * error])
    return *ends, 2 * stats.norm.sf(abs(slope / error))
