"""Divides a cohort's patients into training, validation and test parts."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import shuffle

from omicsbase.errors import InputError, some
from omicsbench.core.cohort import Cohort

PARTS = ("train", "validation", "test")
VALIDATION_SHARE = 0.2  # of the patients who are not tested
_VALIDATION_DRAWS = 20  # tries at a validation part that leaves neither it nor training lacking
# Of each kind, so that one patient each is left to train and validate on beside a test fold.
_LEAST_PATIENTS_FOR_FOLDS = 4
_LEAST_PATIENTS_FOR_SITES = len(PARTS)  # of each kind: one for each part

_FEWEST_OF_A_STRATUM = 2  # in a subset of the patients
# As in OgBench, whose split is reproduced.
_OGBENCH_SEED = 42
OGBENCH_TRAIN_SHARE = 0.7
_OGBENCH_VALIDATION_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class Split:
    number: int
    train: np.ndarray  # row positions, ascending
    validation: np.ndarray
    test: np.ndarray
    left_out: str | None = None  # the site that is its test part, unless that would name a patient

    @property
    def size(self) -> int:
        return len(self.train) + len(self.validation) + len(self.test)

    @property
    def name(self) -> str:
        return f"split {self.number}" if self.left_out is None else f"the site {self.left_out!r}"


def repeated_splits(cohort: Cohort, *, folds: int, repeats: int, seed: int) -> list[Split]:
    """Stratified k-fold, with a fifth of each stratum's remaining patients kept for validation.

    Each repeat has its own random stream, so more repeats keep the earlier splits.
    """
    _require_patients(cohort, max(folds, _LEAST_PATIENTS_FOR_FOLDS), f"{folds} folds need")
    splits: list[Split] = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        for test in _folds(cohort, folds, rng):
            splits.append(split_around(cohort, test, len(splits), rng))
    return splits


def site_splits(cohort: Cohort, sites: np.ndarray, origin: str, *, seed: int) -> list[Split]:
    """Each site is the test part once. `origin` says where the sites come from."""
    _require_patients(cohort, _LEAST_PATIENTS_FOR_SITES, "leaving a site out needs")
    splits = []
    for number, site in enumerate(np.unique(sites).tolist()):
        test = np.flatnonzero(sites == site)
        rng = np.random.default_rng([seed, number])
        splits.append(split_around(cohort, test, number, rng, site))
    return [_undivided(cohort, split, origin) for split in splits]


def ogbench_split(cohort: Cohort) -> Split:
    """OgBench's one unstratified split, which depends on the order of the file's rows."""
    order = shuffle(cohort.file_order, random_state=_OGBENCH_SEED)
    train_end = int(OGBENCH_TRAIN_SHARE * len(order))
    validation_end = int((OGBENCH_TRAIN_SHARE + _OGBENCH_VALIDATION_SHARE) * len(order))
    parts = [np.sort(rows) for rows in np.split(order, [train_end, validation_end])]
    return fixed_split(cohort, parts, "OgBench's split")


def first_repeat(splits: Sequence[Split]) -> list[Split]:
    """The first ones, as long as they test no patient twice."""
    tested: set[int] = set()
    for position, split in enumerate(splits):
        if not tested.isdisjoint(split.test):
            return list(splits[:position])
        tested.update(split.test)
    return list(splits)


def thinned(cohort: Cohort, split: Split, share: float, seed: Sequence[int]) -> Split:
    """With that share of each stratum's groups to train and to validate on. Subsets are nested."""
    groups = cohort.group_numbers()
    strata = cohort.strata()
    lots = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]

    def part_of(rows: np.ndarray) -> np.ndarray:
        drawn: list[int] = []
        for stratum in np.unique(strata[rows]):
            of_stratum = np.unique(lots[rows][strata[rows] == stratum])
            drawn += of_stratum[
                : max(round(share * len(of_stratum)), _FEWEST_OF_A_STRATUM)
            ].tolist()
        return rows[np.isin(lots[rows], drawn)]

    return replace(split, train=part_of(split.train), validation=part_of(split.validation))


def _require_patients(cohort: Cohort, least: int, who_needs: str) -> None:
    counts = cohort.counts()
    if counts.min() < least:
        unit = "groups" if cohort.groups else "patients"
        too_few = cohort.task.too_few(counts, least, unit)
        raise InputError(f"{who_needs} {too_few}{_unless_independent(cohort)}")


def _unless_independent(cohort: Cohort) -> str:
    advice = "; some samples seem to be one patient's, and if they are not, set group: none"
    return advice if cohort.found_groups else ""


def _folds(cohort: Cohort, folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The test rows of each fold."""
    strata = cohort.strata(folds)
    state = int(rng.integers(2**32))
    if not cohort.groups:
        folding = StratifiedKFold(folds, shuffle=True, random_state=state)
        parts = folding.split(strata, strata)
    else:
        folding = StratifiedGroupKFold(folds, shuffle=True, random_state=state)
        parts = folding.split(strata, strata, cohort.group_numbers())
    # It warns of a stratum that some folds must do without, such as a few censored patients.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return [test for _, test in parts]


def split_around(
    cohort: Cohort, test: np.ndarray, number: int, rng: np.random.Generator, site: str | None = None
) -> Split:
    """The split with this test part."""
    groups = np.array(cohort.found_groups or cohort.samples)
    rest = np.flatnonzero(~np.isin(groups, groups[test]))
    for _ in range(_VALIDATION_DRAWS):
        validation = _draw_validation(cohort, rest, rng)
        train = np.setdiff1d(rest, validation)
        lacking = cohort.lacking(train) or cohort.lacking(validation)
        if not lacking:
            return Split(number, train, validation, test, site)
    test_name = repr(site) if site else f"the test part of split {number}"
    raise InputError(
        f"without {test_name}, training or validation is left with no {lacking}"
        f"{_unless_independent(cohort)}"
    )


def _draw_validation(cohort: Cohort, rest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A fifth of each stratum's groups. A group of several strata counts for its rarest."""
    groups = cohort.group_numbers()[rest]
    strata = cohort.strata()[rest]
    sizes = np.bincount(strata)
    # Without groups the strata cannot overlap, and are taken in order.
    order = np.argsort(sizes, kind="stable") if cohort.groups else np.arange(len(sizes))
    drawn: list[int] = []
    considered = np.array([], groups.dtype)
    for stratum in order:
        candidates = np.setdiff1d(groups[strata == stratum], considered)
        considered = np.union1d(considered, candidates)
        wanted = round(VALIDATION_SHARE * len(candidates))
        is_represented = stratum in strata[np.isin(groups, drawn)]
        if not is_represented:
            wanted = max(wanted, 1)
        drawn += rng.choice(candidates, min(wanted, len(candidates)), replace=False).tolist()
    return rest[np.isin(groups, drawn)]


def fixed_split(cohort: Cohort, rows: list[np.ndarray], origin: str) -> Split:
    """`rows` has those of each of the `PARTS`."""
    for part, members in zip(PARTS, rows, strict=True):
        lacking = cohort.lacking(members)
        if lacking:
            raise InputError(f"{origin} puts no {lacking} in {part}")
    train, validation, test = rows
    return _undivided(cohort, Split(0, train, validation, test), origin)


def without_relatives(cohort: Cohort, split: Split) -> Split:
    """Each found group stays in its last part only: test before validation before training."""
    groups = np.array(cohort.found_groups or cohort.samples)
    validation = split.validation[~np.isin(groups[split.validation], groups[split.test])]
    held_out = groups[np.r_[validation, split.test]]
    train = split.train[~np.isin(groups[split.train], held_out)]
    return replace(split, train=train, validation=validation)


def kept_apart(cohort: Cohort, split: Split) -> Split:
    """As `without_relatives`, which must leave patients to train and to validate on."""
    split = without_relatives(cohort, split)
    lacking = cohort.lacking(split.train) or cohort.lacking(split.validation)
    if lacking:
        raise InputError(
            f"{split.name} leaves no {lacking} to train or to validate on who is not also held out"
            f"{_unless_independent(cohort)}"
        )
    return split


def _undivided(cohort: Cohort, split: Split, origin: str) -> Split:
    """Refuses a split that divides a group which the study gave, but not one that was found."""
    is_given = cohort.groups and cohort.groups != cohort.found_groups
    groups = np.array(cohort.groups if is_given else cohort.samples)
    train = set(groups[split.train].tolist())
    validation = set(groups[split.validation].tolist())
    test = set(groups[split.test].tolist())
    divided = sorted((train & validation) | (train & test) | (validation & test))
    if divided:
        raise InputError(f"{origin} puts samples of the group {some(divided)} into several parts")
    return split
