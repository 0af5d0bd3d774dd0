"""Labels that mean nothing, for the nulls of stability and of explanations."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from omicsbench.core import seeds
from omicsbench.core.cohort import Cohort
from omicsbench.core.splits import Split

_DRAWS_PER_PERMUTATION = 100


def permuted_labels(
    cohort: Cohort, splits: list[Split], wanted: int, seed: int
) -> list[np.ndarray]:
    """Those that leave every training part fit to train on. A tiny class may allow too few."""
    drawn = islice(_permutations(cohort, seed), _DRAWS_PER_PERMUTATION * wanted)
    usable = (y for y in drawn if not any(cohort.task.lacking(y[one.train]) for one in splits))
    return list(islice(usable, wanted))


def _permutations(cohort: Cohort, seed: int) -> Iterator[np.ndarray]:
    """Labels move between groups, and within each, so that a group stays as mixed as it was."""
    members, by_size = defaultdict(list), defaultdict(list)
    for row, group in enumerate(cohort.group_numbers().tolist()):
        members[group].append(row)
    for rows in members.values():
        by_size[len(rows)].append(rows)
    pure = [
        rows for rows in members.values() if (cohort.labels[rows] == cohort.labels[rows[0]]).all()
    ]
    for number in count():
        rng = np.random.default_rng([seed, number, seeds.PERMUTATION])
        source = np.arange(len(cohort.labels))  # whose label each sample gets
        if len(pure) == len(members):
            for rows, other in zip(pure, rng.permutation(len(pure)), strict=True):
                source[rows] = pure[other][0]
        else:
            for alike in map(np.array, by_size.values()):
                source[alike] = rng.permuted(rng.permutation(alike), axis=1)
        yield cohort.labels[source]
