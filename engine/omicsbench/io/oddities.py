"""Finds what is no measurement, by its values alone. None of this reads a label."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbench.core.scales import CALLS_UP_TO, RAW_ABOVE, are_calls, are_whole, typical

_MOST_MARKERS, _LEAST_MARKER_GAP, _HIGH_MARKER = 3, 5, 90
_NINES = [10**digits - 1 for digits in range(2, 10)]
_MOST_CATEGORIES, _MOST_LEVELS = 5, 15  # values of a clinical code, and of a gene near zero
_WHOLE_BY_ROUNDING = 10_000  # tools write large intensities with few digits
_MOST_ODD, _MOST_OFF_SCALE = 50, 12
# How many times larger or smaller than the others. A strong marker gene stays well within these.
_FACTOR, _FACTOR_IF_RAW, _FACTOR_PAST_LOGS, _LARGE_LOG = 10, 100, 3, 20
_TAIL_WIDTHS = 2.5
_GENES_OF_A_PROFILE, _LEAST_GENES_FOR_A_CODE = 1000, 50
_LEAST_OF_A_TISSUE = 4  # a p-value and its adjustments are alike too, but fewer
_QUANTILES = (0, 0.1, 0.5, 0.9, 1)


class _Quantiles(NamedTuple):
    """Of each column, at `_QUANTILES`."""

    floor: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray
    top: np.ndarray


def blank_markers(values: np.ndarray) -> list[float]:
    """Numbers such as -999 that no measurement comes near. They are made NaN in place.

    `values` are a table's, or one sample's.
    """
    if not ((values < 0).any() or (values > _HIGH_MARKER).any()):  # spares most logs a sort
        return []
    distinct, counts = np.unique(values.ravel("K"), return_counts=True)
    distinct, counts = distinct[~np.isnan(distinct)], counts[~np.isnan(distinct)]
    inner = distinct[_MOST_MARKERS:-_MOST_MARKERS]
    low, high = (inner[0], inner[-1]) if len(inner) else (0, CALLS_UP_TO)
    reach, is_whole = max(high - low, _LEAST_MARKER_GAP), are_whole(distinct)
    is_marker = (distinct < min(low - reach, 0)) & (is_whole | (counts > 2))
    # In a table a high marker recurs. In one sample, only its digits tell it from a measurement.
    is_code = (counts > 2) | (np.isin(distinct, _NINES) & (values.ndim == 1))
    is_marker |= (distinct > max(high + reach, _HIGH_MARKER)) & is_whole & is_code & inner.any()
    # Raw values span more than that, and calls less, but neither are negative.
    is_only_negative = (distinct < 0) & is_whole & (counts > 0.9 * counts[distinct < 0].sum())
    is_marker |= is_only_negative & ((high > RAW_ABOVE) | (distinct < -_LEAST_MARKER_GAP))
    for marker in distinct[is_marker]:
        values[values == marker] = np.nan
    return distinct[is_marker].tolist()


def empty_samples(values: np.ndarray) -> np.ndarray:
    """Those with no value, or with a twentieth of the usual genes, or a hundredth of the reads."""
    measured = ~np.isnan(values)
    detected, total = (measured & (values != 0)).sum(axis=1), values.sum(axis=1, where=measured)
    # Once logged, an empty library holds one value that is not 0, as log2(0.001).
    above_floor = (values > np.fmin.reduce(values, axis=None)).sum(axis=1)
    detected, empty = np.minimum(detected, above_floor + 1), ~measured.any(axis=1)
    # In a table of mutations, or another that is mostly zeros, a sample may well have none.
    if are_calls(values) or np.median(detected) < values.shape[1] / 5:
        return empty
    shallow = (total < np.median(total) / 100) & (np.median(total) > RAW_ABOVE * len(values.T) / 10)
    shallow[shallow] = are_whole(values[shallow]).all(axis=1)
    is_faint = detected < np.median(detected) / 20
    if is_faint.any() and (values < 0).sum() > (values > 0).sum() / 2:
        is_faint &= above_floor < np.median(detected) / 20  # among log ratios, 0 means unchanged
    return empty | shallow | is_faint


def unlike_others(values: np.ndarray, *, are_samples: bool = False) -> tuple[np.ndarray, ...]:
    """Whether each column is one of a few of another kind, as codes are; and of another scale."""
    ordered, most = np.sort(values, axis=0), min((values.shape[1] - 1) // 3, _MOST_ODD)
    last = (~np.isnan(ordered)).sum(axis=0) - 1
    columns = np.arange(len(last))
    quantiles = _Quantiles(*(ordered[np.rint(q * last).astype(int), columns] for q in _QUANTILES))
    distinct = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    odd = np.zeros(len(columns), bool)

    above_floor = (ordered > quantiles.floor).sum(axis=0)
    repeating = (distinct > 1) & (distinct <= _MOST_LEVELS) & (2 * distinct <= above_floor + 1)
    is_short = are_samples and len(values) < _LEAST_GENES_FOR_A_CODE  # low counts repeat as well
    if repeating.sum() <= most and not (is_short or are_calls(values)):
        odd |= (
            repeating
            & (distinct <= _MOST_CATEGORIES)
            & (ordered[np.maximum(last - 1, 0), columns] == quantiles.top)
        )

    whole = (last >= 7) & (distinct > 1)
    if np.median(np.nan_to_num(quantiles.top)) > RAW_ABOVE:
        whole &= quantiles.median < _WHOLE_BY_ROUNDING
    whole &= (quantiles.floor != 0) | (distinct > _MOST_CATEGORIES)  # as log2(count + 1) may be
    whole &= are_whole(quantiles.median)
    whole[whole] = are_whole(values[:, whole]).all(axis=0)
    # Among counts, these are merely the deepest samples.
    if 0 < whole.sum() <= most and not (are_samples and are_whole(values).all()):
        odd |= whole

    off_scale = np.zeros_like(odd)
    rest = ~odd & (np.maximum(-quantiles.low, quantiles.high) > 0)
    if rest.sum() > (few := min(most, _MOST_OFF_SCALE + len(columns) // 200)) + 2:
        off_scale[rest] = _off_scale(
            _Quantiles(*(one[rest] for one in quantiles)), few, are_samples
        )
    return odd, off_scale


def unlike_samples(values: np.ndarray) -> np.ndarray:
    """Rows that are unlike the others, or do not share their profile of high and low genes."""
    genes = pd.DataFrame(values[:, :: values.shape[1] // _GENES_OF_A_PROFILE + 1].T)
    ranks = genes.rank(pct=True).fillna(0.5).to_numpy()
    own, profile = ranks - ranks.mean(axis=0), np.median(ranks, axis=1)
    own /= np.linalg.norm(own, axis=0).clip(1e-9)  # so a constant row has a correlation of 0
    agreement = profile @ own / np.linalg.norm(profile - profile.mean()).clip(1e-9)
    usual = np.quantile(agreement, 1 / 3)
    # Where samples agree less, so may a real one, but it stays on their level. A logFC does not.
    low, level, high = genes.quantile([0.25, 0.5, 0.75]).to_numpy()
    is_apart = np.abs(level - typical(level)) > typical(high - low)
    is_strange = (agreement < usual / 2) & (is_apart | (usual > 0.85)) & (usual > 0.3)
    is_strange &= len(ranks) >= 20 and not are_calls(values)
    # Several on that level that share a profile of their own are another tissue.
    kin = np.flatnonzero(is_strange & ~is_apart)
    is_strange[kin] = (own[:, kin[:500]].T @ own[:, kin] > 0.7).sum(axis=0) < _LEAST_OF_A_TISSUE
    return np.logical_or(*unlike_others(values.T, are_samples=True)) | is_strange


def _off_scale(columns: _Quantiles, few: int, are_samples: bool) -> np.ndarray:
    size = np.maximum(-columns.low, columns.high)
    # A gene that is high in some samples only, and ordinary in most, is not too large.
    larger = _excess(np.log(size), few) * (np.abs(columns.median) > np.median(size))
    smaller = _excess(-np.log(np.maximum(-columns.floor, columns.top)), few)
    if np.quantile(columns.top, 0.9) > RAW_ABOVE:  # where a gene may be ever so faint
        return (larger > _FACTOR_IF_RAW) | ((smaller > _FACTOR_IF_RAW) & are_samples)
    is_past_logs = (larger > _FACTOR_PAST_LOGS) & (size > _LARGE_LOG)
    is_a_share = (smaller > _FACTOR / 2) & (columns.top <= 1) & (np.median(columns.low) > 1)
    return is_past_logs | (larger > _FACTOR) | is_a_share


def _excess(logs: np.ndarray, few: int) -> np.ndarray:
    """The factor by which each passes all but a `few`, or 1 if their tail is that long anyway."""
    others = np.sort(logs)[: len(logs) - few]
    tail = np.ptp(others[-max(len(others) // 10, 15) :])
    return np.exp(np.where(logs > others[-1] + _TAIL_WIDTHS * tail, logs - others[-1], 0))
