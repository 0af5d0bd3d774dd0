"""Finds the samples that belong to one patient, from their descriptions and their values."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsbase.errors import counted
from omicsbench.core.grouping import connected, first_members, merged_groups, numbered
from omicsbench.core.similarity import Similarity
from omicsbench.io.confounders import mentions_a_batch
from omicsbench.io.descriptions import SAMPLE_NAMES
from omicsbench.io.formats.table import folded
from omicsbench.io.labels import is_blank
from omicsbench.io.names import cut, holds_patients, may_be_ids

_TCGA_PATIENT = r"TCGA[-._]\w\w[-._]\w{4}"
_BEFORE_LAST_LETTER = r"^(.*\d)[-_ ]?[A-Za-z]$"
# As in P01a and P01T2; T01 and N01; V1P01; AK1; 100101.
_STEMS_WITHIN_A_WORD = (
    r"(.*\d)[a-z]+\d*$",
    r"^[a-z]+(\d+)$",
    r"\d([a-z]+\d+)$",
    r"(.+)\d$",
    r"(.+)\d\d$",
)
_MOST_PER_STEM = 8  # of those, since samples that are merely numbered share one in tens
_MOST_WORDS = 8  # of a name, that stems are made from
_FEWEST_GROUPS_PER_CLASS = 3  # fewer are the classes themselves, under another name
_ALIKE = "that share {} and are far more alike than others"


class _Grouping(NamedTuple):
    numbers: np.ndarray  # each sample's group
    why: str


class Relatives(NamedTuple):
    """The groups that the samples' values and descriptions show."""

    groups: tuple[str, ...]  # each named by its first sample
    findings: dict[str, list[str]]  # by a note that names no sample, the samples that it is about


def find_relatives(
    layers: Sequence[np.ndarray], described: pd.DataFrame, batches: Sequence[str], classes: int
) -> Relatives:
    """`layers` are on the scale that models see. `batches` are columns that give no groups."""
    samples, similarities = described.index.to_numpy(), [*map(Similarity, layers)]
    columns = {
        name: ["" if is_blank(cell) else folded(cell) for cell in cells]
        for name, cells in described.to_dict("list").items()
    }
    sure, fewest = [*_named_patients(columns)], _FEWEST_GROUPS_PER_CLASS * classes
    pairs = np.concatenate(
        [np.empty((0, 2), int), *(one.near_duplicates() for one in similarities)]
    )
    duplicates = connected(len(samples), *pairs.T)
    if duplicates.max() + 1 >= fewest or classes == 2:
        sure.append(_Grouping(duplicates, "that are near-duplicates"))
    unfit = {*map(folded, batches), *(folded(name) for name in columns if mentions_a_batch(name))}
    possible = _shared_values({n: cells for n, cells in columns.items() if folded(n) not in unfit})
    # The finest go first: of patients and time points, which cross, the patients are the more.
    finest_first = sorted(possible, key=lambda one: -one.numbers.max())

    groups, findings = np.arange(len(samples)), {}
    for position, (numbers, why) in enumerate([*sure, *finest_first]):
        merged = merged_groups(groups, numbers)
        is_new = merged.max() < groups.max()
        if is_new and position >= len(sure):
            limit = max([np.bincount(groups).max(), *(one.largest_group for one in similarities)])
            is_small = merged.max() + 1 >= fewest and np.bincount(merged).max() <= limit
            is_new = is_small and any(one.are_alike(numbers) for one in similarities)
        if is_new:
            groups, order = merged, np.argsort(numbers, kind="stable")
            members = samples[order[np.bincount(numbers)[numbers[order]] > 1]].tolist()
            findings[f"Found {counted(len(members), 'sample')} {why}."] = members
    return Relatives(tuple(samples[first_members(groups)]), findings)


def _named_patients(columns: dict[str, list[str]]) -> Iterator[_Grouping]:
    """What says outright that samples are one patient's, however unlike they are."""
    yield _Grouping(numbered(columns[SAMPLE_NAMES]), "that are runs of the same sample")
    for name, cells in columns.items():
        if holds_patients(name, cells):
            yield _Grouping(numbered(cells), f"that share a patient in the column {name!r}")
            stems = numbered(cut(cells, _BEFORE_LAST_LETTER))
            if stems.max() < 0.75 * len(set(cells)):
                yield _Grouping(stems, f"whose {name!r} differs only in a last letter")
        yield _Grouping(numbered(cut(cells, f"(?i){_TCGA_PATIENT}")), "that share a TCGA patient")


def _shared_values(columns: dict[str, list[str]]) -> Iterator[_Grouping]:
    """Each column, and each stem of the columns that name the samples, such as P01 of P01_pre."""
    for name, cells in columns.items():
        yield _Grouping(numbered(cells), _ALIKE.format(f"a value of the column {name!r}"))
    for name, cells in reversed(columns.items()):  # from the samples' own names
        if name == SAMPLE_NAMES or may_be_ids(name, cells):
            why = _ALIKE.format(f"a stem in {name if name == SAMPLE_NAMES else repr(name)}")
            for stems in (cut(cells, pattern) for pattern in _STEMS_WITHIN_A_WORD):
                sizes = np.bincount(numbers := numbered(stems))
                if np.median(sizes[numbers]) > 1 and sizes.max() <= _MOST_PER_STEM:
                    yield _Grouping(numbers, why)
            words = [re.findall(r"[^\W_]+", cell) for cell in cells]
            for n in range(1, min(max(map(len, words)), _MOST_WORDS)):
                for part in (slice(-n), slice(n), slice(n, None), slice(n, n + 1)):
                    yield _Grouping(numbered([" ".join(one[part]) for one in words]), why)
