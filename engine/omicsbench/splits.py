"""Divides a cohort's patients into training, validation and test parts."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedKFold

from omicsbench.cohorts.cohort import Cohort
from omicsgraph.errors import InputError, counted, some

PARTS = ("train", "validation", "test")
VALIDATION_SHARE = 0.2
_PLAUSIBLE_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Split:
    number: int
    train: np.ndarray  # row positions, ascending
    validation: np.ndarray
    test: np.ndarray


def repeated_splits(cohort: Cohort, *, folds: int, repeats: int, seed: int) -> list[Split]:
    """Stratified k-fold, with a fifth of each class's remaining patients kept for validation.

    Each repeat has its own random stream, so more repeats keep the earlier splits.
    """
    # One patient per test fold, and then at least one each to train and validate on.
    least = max(folds, 4)
    if small := [name for name, size in cohort.class_sizes().items() if size < least]:
        advice = (
            "is the label a measurement rather than a class?"
            if len(cohort.classes) > _PLAUSIBLE_CLASSES
            else "use classes to drop or merge small ones"
        )
        raise InputError(
            f"{folds} folds need {least} patients per class, and there are fewer in {some(small)}; "
            f"{advice}"
        )
    splits: list[Split] = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        folding = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**32)))
        for rest, test in folding.split(cohort.labels, cohort.labels):
            members = (rest[cohort.labels[rest] == label] for label in range(len(cohort.classes)))
            held = [
                rng.choice(rows, max(round(VALIDATION_SHARE * len(rows)), 1), replace=False)
                for rows in members
            ]
            validation = np.sort(np.concatenate(held))
            splits.append(Split(len(splits), np.setdiff1d(rest, validation), validation, test))
    return splits


def column_split(cohort: Cohort, column: str) -> Split:
    """The one split that a column of the sample table spells out."""
    if cohort.parts is None:
        raise InputError(f"there is no sample table with the split column {column!r}")
    parts = np.array([part.casefold() for part in cohort.parts])
    if stray := [cell for cell in cohort.parts if cell.casefold() not in PARTS]:
        raise InputError(
            f"column {column!r} may hold only train, validation and test, "
            f"but has {some(sorted(set(stray)))} for {counted(len(stray), 'sample')}"
        )
    rows = [np.flatnonzero(parts == part) for part in PARTS]
    for part, members in zip(PARTS, rows, strict=True):
        present = set(cohort.labels[members])
        if absent := [name for label, name in enumerate(cohort.classes) if label not in present]:
            raise InputError(f"column {column!r} puts no patient of {some(absent)} in {part}")
    return Split(0, *rows)
