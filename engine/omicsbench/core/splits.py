"""Divides a cohort's patients into training, validation and test parts."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import shuffle

from omicsbase.errors import InputError, some
from omicsbench.core.cohort import Cohort

PARTS = ("train", "validation", "test")
VALIDATION_SHARE = 0.2
_DRAWS = 20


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
    # One patient per test fold, and then at least one each to train and validate on.
    _require_patients(cohort, max(folds, 4), f"{folds} folds need")
    splits: list[Split] = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        for test in _folds(cohort, folds, rng):
            splits.append(split_around(cohort, test, len(splits), rng))
    return splits


def site_splits(cohort: Cohort, sites: np.ndarray, origin: str, *, seed: int) -> list[Split]:
    """Each site is the test part once. `origin` says where the sites come from."""
    _require_patients(cohort, 3, "leaving a site out needs")
    splits = [
        split_around(
            cohort, np.flatnonzero(sites == name), n, np.random.default_rng([seed, n]), name
        )
        for n, name in enumerate(np.unique(sites).tolist())
    ]
    return [_undivided(cohort, split, origin) for split in splits]


def ogbench_split(cohort: Cohort) -> Split:
    """OgBench's one unstratified split, which depends on the order of the file's rows."""
    order = shuffle(cohort.file_order, random_state=42)
    cuts = [int(0.7 * len(order)), int((0.7 + 0.15) * len(order))]
    return fixed_split(cohort, [np.sort(rows) for rows in np.split(order, cuts)], "OgBench's split")


def _require_patients(cohort: Cohort, least: int, who_needs: str) -> None:
    if (counts := cohort.counts()).min() < least:
        unit = "groups" if cohort.groups else "patients"
        too_few = cohort.task.too_few(counts, least, unit)
        raise InputError(f"{who_needs} {too_few}{_unless_independent(cohort)}")


def _unless_independent(cohort: Cohort) -> str:
    advice = "; some samples seem to be one patient's, and if they are not, set group: none"
    return advice if cohort.found_groups else ""


def _folds(cohort: Cohort, folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    strata, state = cohort.strata(folds), int(rng.integers(2**32))
    if not cohort.groups:
        parts = StratifiedKFold(folds, shuffle=True, random_state=state).split(strata, strata)
    else:
        folding = StratifiedGroupKFold(folds, shuffle=True, random_state=state)
        parts = folding.split(strata, strata, cohort.group_numbers())
    # It warns of a stratum that some folds must do without, such as a few censored patients.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return [held for _, held in parts]


def split_around(
    cohort: Cohort, test: np.ndarray, number: int, rng: np.random.Generator, site: str | None = None
) -> Split:
    """The split with this test part."""
    groups = np.array(cohort.found_groups or cohort.samples)
    rest = np.flatnonzero(~np.isin(groups, groups[test]))
    for _ in range(_DRAWS):
        validation = _draw_validation(cohort, rest, rng)
        train = np.setdiff1d(rest, validation)
        if not (short := cohort.lacking(train) or cohort.lacking(validation)):
            return Split(number, train, validation, test, site)
    raise InputError(
        f"without {repr(site) if site else f'the test part of split {number}'}, training or "
        f"validation is left with no {short}{_unless_independent(cohort)}"
    )


def _draw_validation(cohort: Cohort, rest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A fifth of each stratum's groups. A group of several strata counts for its rarest."""
    groups, strata = cohort.group_numbers()[rest], cohort.strata()[rest]
    held: list[int] = []
    sizes, placed = np.bincount(strata), np.array([], groups.dtype)
    # Without groups the strata cannot overlap, and are taken in order.
    for stratum in np.argsort(sizes, kind="stable") if cohort.groups else range(len(sizes)):
        members = np.setdiff1d(groups[strata == stratum], placed)
        placed = np.union1d(placed, members)
        least = 0 if stratum in strata[np.isin(groups, held)] else 1
        count = min(max(round(VALIDATION_SHARE * len(members)), least), len(members))
        held += rng.choice(members, count, replace=False).tolist()
    return rest[np.isin(groups, held)]


def fixed_split(cohort: Cohort, rows: list[np.ndarray], origin: str) -> Split:
    for part, members in zip(PARTS, rows, strict=True):
        if absent := cohort.lacking(members):
            raise InputError(f"{origin} puts no {absent} in {part}")
    return _undivided(cohort, Split(0, rows[0], rows[1], rows[2]), origin)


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
    if short := cohort.lacking(split.train) or cohort.lacking(split.validation):
        raise InputError(
            f"{split.name} leaves no {short} to train or to validate on who is not also held out"
            f"{_unless_independent(cohort)}"
        )
    return split


def _undivided(cohort: Cohort, split: Split, origin: str) -> Split:
    """A group that was found causes no refusal."""
    is_given = cohort.groups and cohort.groups != cohort.found_groups
    groups = np.array(cohort.groups if is_given else cohort.samples)
    train, validation, test = (set(groups[getattr(split, part)].tolist()) for part in PARTS)
    if divided := sorted(train & validation | train & test | validation & test):
        raise InputError(f"{origin} puts samples of the group {some(divided)} into several parts")
    return split
