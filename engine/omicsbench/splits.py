"""Divides a cohort's patients into training, validation and test parts."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import shuffle

from omicsbench.cohorts.cohort import Cohort
from omicsbench.cohorts.names import is_patient_heading
from omicsbench.cohorts.traits import levels
from omicsgraph.errors import InputError, counted, some

PARTS = ("train", "validation", "test")
VALIDATION_SHARE = 0.2
_PLAUSIBLE_CLASSES, _MOST_SITES = 20, 200
_DRAWS = 20


@dataclass(frozen=True, eq=False)
class Split:
    number: int
    train: np.ndarray  # row positions, ascending
    validation: np.ndarray
    test: np.ndarray
    left_out: str | None = None  # the site that is its test part, unless that would name a patient

    @property
    def name(self) -> str:
        return f"split {self.number}" if self.left_out is None else f"the site {self.left_out!r}"


def repeated_splits(cohort: Cohort, *, folds: int, repeats: int, seed: int) -> list[Split]:
    """Stratified k-fold, with a fifth of each class's remaining patients kept for validation.

    Each repeat has its own random stream, so more repeats keep the earlier splits.
    """
    # One patient per test fold, and then at least one each to train and validate on.
    _require_patients(cohort, max(folds, 4), f"{folds} folds need")
    splits: list[Split] = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        for test in _folds(cohort, folds, rng):
            splits.append(_around(cohort, test, len(splits), rng))
    return splits


def leave_out_splits(cohort: Cohort, column: str, *, seed: int) -> list[Split]:
    """Each value of the column, such as a site, is the test part once."""
    sites = levels(column, _split_cells(cohort, column), cohort.samples)
    names = np.unique(sites).tolist()
    if not 2 <= len(names) <= _MOST_SITES:
        raise InputError(
            f"leave_out needs 2 to {_MOST_SITES} sites, and {column!r} has {len(names):,}"
        )
    _require_patients(cohort, 3, "leaving a site out needs")
    splits = [
        _around(cohort, np.flatnonzero(sites == name), n, np.random.default_rng([seed, n]), name)
        for n, name in enumerate(names)
    ]
    splits = [
        replace(split, left_out=None) if names_a_patient(cohort, column, split.test) else split
        for split in splits
    ]
    return [_undivided(cohort, split, f"the column {column!r}") for split in splits]


def names_a_patient(cohort: Cohort, column: str, rows: np.ndarray) -> bool:
    """Whether the value that `rows` share in the column must stay out of the report."""
    return is_patient_heading(column) or len(set(cohort.group_numbers()[rows])) == 1


def ogbench_split(cohort: Cohort) -> Split:
    """OgBench's one unstratified split, which depends on the order of the file's rows."""
    order = shuffle(cohort.file_order, random_state=42)
    cuts = [int(0.7 * len(order)), int((0.7 + 0.15) * len(order))]
    return _fixed(cohort, [np.sort(rows) for rows in np.split(order, cuts)], "OgBench's split")


def column_split(cohort: Cohort, column: str) -> Split:
    """The one split that a column of the sample table spells out."""
    cells = _split_cells(cohort, column)
    if stray := [cell for cell in cells if cell.casefold() not in PARTS]:
        raise InputError(
            f"column {column!r} may hold only train, validation and test, "
            f"but has {some(sorted(set(stray)))} for {counted(len(stray), 'sample')}"
        )
    parts = np.array([cell.casefold() for cell in cells])
    return _fixed(cohort, [np.flatnonzero(parts == part) for part in PARTS], f"column {column!r}")


def lacking_classes(cohort: Cohort, rows: np.ndarray) -> list[str]:
    present = set(cohort.labels[rows].tolist())
    return [name for label, name in enumerate(cohort.classes) if label not in present]


def patients_per_class(cohort: Cohort) -> dict[str, int]:
    groups = cohort.group_numbers()
    return {
        name: len(np.unique(groups[cohort.labels == label]))
        for label, name in enumerate(cohort.classes)
    }


def _require_patients(cohort: Cohort, least: int, who_needs: str) -> None:
    if small := [name for name, size in patients_per_class(cohort).items() if size < least]:
        advice = (
            "is the label a measurement rather than a class?"
            if len(cohort.classes) > _PLAUSIBLE_CLASSES
            else "use classes to drop or merge small ones"
        )
        raise InputError(
            f"{who_needs} {least} {'groups' if cohort.groups else 'patients'} per class, "
            f"and there are fewer in {some(small)}; {advice}"
        )


def _folds(cohort: Cohort, folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    labels, state = cohort.labels, int(rng.integers(2**32))
    if not cohort.groups:
        parts = StratifiedKFold(folds, shuffle=True, random_state=state).split(labels, labels)
    else:
        folding = StratifiedGroupKFold(folds, shuffle=True, random_state=state)
        parts = folding.split(labels, labels, cohort.group_numbers())
    return [held for _, held in parts]


def _around(
    cohort: Cohort, test: np.ndarray, number: int, rng: np.random.Generator, site: str | None = None
) -> Split:
    """The split with this test part."""
    rest = np.setdiff1d(np.arange(len(cohort.samples)), test)
    for _ in range(_DRAWS):
        validation = _draw_validation(cohort, rest, rng)
        train = np.setdiff1d(rest, validation)
        if not (short := lacking_classes(cohort, train) or lacking_classes(cohort, validation)):
            return Split(number, train, validation, test, site)
    raise InputError(
        f"without {repr(site) if site else f'the test part of split {number}'}, too few patients "
        f"of {some(short)} are left to train and validate on"
    )


def _draw_validation(cohort: Cohort, rest: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A fifth of each class's groups. A group of several classes counts for its rarest."""
    groups, labels = cohort.group_numbers()[rest], cohort.labels[rest]
    held: list[int] = []
    sizes, placed = np.bincount(labels), np.array([], groups.dtype)
    # Without groups the classes cannot overlap, and are taken by name.
    for label in np.argsort(sizes, kind="stable") if cohort.groups else range(len(sizes)):
        members = np.setdiff1d(groups[labels == label], placed)
        placed = np.union1d(placed, members)
        least = int(label not in labels[np.isin(groups, held)])
        count = min(max(round(VALIDATION_SHARE * len(members)), least), len(members))
        held += rng.choice(members, count, replace=False).tolist()
    return rest[np.isin(groups, held)]


def _split_cells(cohort: Cohort, column: str) -> tuple[str, ...]:
    if cohort.parts is None:
        raise InputError(f"there is no sample table with the split column {column!r}")
    return cohort.parts


def _fixed(cohort: Cohort, rows: list[np.ndarray], origin: str) -> Split:
    for part, members in zip(PARTS, rows, strict=True):
        if absent := lacking_classes(cohort, members):
            raise InputError(f"{origin} puts no patient of {some(absent)} in {part}")
    return _undivided(cohort, Split(0, rows[0], rows[1], rows[2]), origin)


def _undivided(cohort: Cohort, split: Split, origin: str) -> Split:
    groups = np.array(cohort.groups or cohort.samples)
    train, validation, test = (set(groups[getattr(split, part)].tolist()) for part in PARTS)
    if divided := sorted(train & validation | train & test | validation & test):
        raise InputError(f"{origin} puts samples of the group {some(divided)} into several parts")
    return split
