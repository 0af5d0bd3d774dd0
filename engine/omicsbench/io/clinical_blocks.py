"""Finds clinical numbers by place: they come in blocks, and look unlike measurements."""

import re
import warnings
from typing import NamedTuple

import numpy as np

from omicsbench.io.formats.table import RawTable

_WORDY = re.compile(r"(?!orf)[a-z]{3}|[ (\[%]")
_PLAIN_WORD = re.compile(r"\D*[a-z]{4}\D*")
_PHRASE = re.compile(r"[ %]|[)\]]$")  # but not a tRNA such as tA(AGC)D
_LARGEST_BLOCK = 100
_RARE = 1 / 3
_LOOK_AHEAD = 10
# Of the genes in a table's middle. With more, a gene near an end would too often show the oddity.
_ALL_BUT_ABSENT = 0.001
_LARGEST_LOG = 40
_WHOLE_BY_ROUNDING = 10_000  # tools write large intensities with few digits


class _ValueProfile(NamedTuple):
    """Of each feature's values."""

    whole: np.ndarray
    binary: np.ndarray
    off_scale: np.ndarray
    centre: np.ndarray


def beside(anchors: set[int], genes: list[int], table: RawTable) -> set[int]:
    """What lies between clinical columns and a near end, or looks odd right next to either."""
    width = len(table.header)
    found: set[int] = set()
    for anchor in anchors:
        before, after = range(anchor), range(anchor + 1, width)
        if len(block := min(before, after, key=len)) <= min(_LARGEST_BLOCK, width / 2):
            found.update(block if len(set(block).intersection(genes)) < len(genes) * _RARE else ())
    odd = dict(zip(genes, _unlike_most(table, genes), strict=True))
    for start in (-1, *anchors, width):
        for step in (-1, 1):
            column = start + step
            while 0 <= column < width and odd.get(column, True):
                found.add(column)
                column += step
    return found.intersection(genes)


def in_telling_blocks(
    anchors: set[int], genes: list[int], kept: set[int], table: RawTable
) -> set[int]:
    """From each end and anchor, all up to the last nearby column that looks as no gene does."""
    width = len(table.header)
    odd = {c for c, oddity in zip(genes, _unlike_all(table, genes), strict=True) if oddity} - kept
    found: set[int] = set()
    for start in (-1, *anchors, width) if odd else ():
        for step in (-1, 1):
            last = start
            while ahead := [n for n in range(1, _LOOK_AHEAD + 1) if last + n * step in odd]:
                last += ahead[-1] * step
            found.update(range(start + step, last + step, step))
    return found.intersection(genes)


def _unlike_most(table: RawTable, genes: list[int]) -> np.ndarray:
    profile, wordy = _profile(table, genes), _named_like(_WORDY, table, genes)
    # Raw intensities span orders of magnitude, so there scale tells nothing.
    oddities = (
        (profile.whole, _RARE / 2),
        (profile.binary, _RARE / 2),
        (wordy, _RARE),
        (profile.off_scale, 0.01),
    )
    rare = [oddity for oddity, share in oddities if oddity.sum() <= max(share * len(genes), 1)]
    return np.any([np.zeros(len(genes), bool), *rare], axis=0)


def _unlike_all(table: RawTable, genes: list[int]) -> np.ndarray:
    profile, middle = _profile(table, genes), slice(len(genes) // 4, len(genes) - len(genes) // 4)
    oddities = [profile.whole & (profile.centre < _WHOLE_BY_ROUNDING), profile.binary]
    # Names in lower case, as mice and metabolites have them, include words and phrases.
    if _named_like(_WORDY, table, genes)[middle].mean() < 0.05:
        oddities.append(_named_like(_PHRASE, table, genes))
        oddities.append(np.array([bool(_PLAIN_WORD.fullmatch(table.header[c])) for c in genes]))
    # Unlogged values have a long tail, which sorting by abundance brings to one end.
    large = np.abs(profile.centre) > _LARGEST_LOG
    if not large[middle].any() and large.sum() <= _LOOK_AHEAD:
        oddities.append(profile.off_scale)
    telling = [oddity for oddity in oddities if oddity[middle].mean() <= _ALL_BUT_ABSENT]
    return np.any([np.zeros(len(genes), bool), *telling], axis=0)


def _named_like(pattern: re.Pattern[str], table: RawTable, genes: list[int]) -> np.ndarray:
    return np.array([bool(pattern.search(table.header[column])) for column in genes])


def _profile(table: RawTable, genes: list[int]) -> _ValueProfile:
    values = table.values[:200][:, genes]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty columns
        centre, spread = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        low, high = np.nanquantile(centre, [0.25, 0.75])
        fence = 10 * (np.nanquantile(spread, 0.75) + high - low)
        whole = ~(values % 1 > 0).any(axis=0) & (spread > 0) & (np.nanmedian(values, axis=0) != 0)
        binary = np.isin(values, (0, 1)).all(axis=0) & (spread > 0.2)
        off_scale = (centre < low - fence) | (centre > high + fence) | (spread > fence)
    return _ValueProfile(whole, binary, off_scale, centre)
