"""Labels that mean nothing, for the nulls of stability and of explanations."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import Split

_DRAWS_PER_PERMUTATION = 100  # ends the search where hardly any permutation is usable


def permuted_labels(
    cohort: Cohort, splits: list[Split], wanted: int, seed: int
) -> list[np.ndarray]:
    """Those that leave every training part fit to train on. A tiny class may allow too few."""
    drawn = islice(_permutations(cohort, seed), _DRAWS_PER_PERMUTATION * wanted)
    usable = (labels for labels in drawn if _can_train_on(labels, cohort, splits))
    return list(islice(usable, wanted))


def _can_train_on(labels: np.ndarray, cohort: Cohort, splits: list[Split]) -> bool:
    return not any(cohort.task.lacking(labels[split.train]) for split in splits)


def _permutations(cohort: Cohort, seed: int) -> Iterator[np.ndarray]:
    groups = cohort.group_numbers()
    for number in count():
        rng = np.random.default_rng([seed, number, seeds.PERMUTATION])
        yield cohort.labels[donors(cohort.labels, groups, rng)]


def donors(labels: np.ndarray, group_numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whose label each sample gets.

    Labels move between groups, and within each, so that a group stays as mixed as it was.
    """
    rows_by_group = defaultdict(list)
    for row, group in enumerate(group_numbers.tolist()):
        rows_by_group[group].append(row)
    groups = list(rows_by_group.values())
    source = np.arange(len(labels))
    if all((labels[rows] == labels[rows[0]]).all() for rows in groups):
        for rows, donor in zip(groups, rng.permutation(len(groups)), strict=True):
            source[rows] = groups[donor][0]
        return source

    groups_by_size = defaultdict(list)
    for rows in groups:
        groups_by_size[len(rows)].append(rows)
    for same_size in groups_by_size.values():
        members = np.array(same_size)  # [groups, their size]
        source[members] = rng.permuted(rng.permutation(members), axis=1)
    return source
