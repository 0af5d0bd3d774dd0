"""How well a module holds in another cohort (Langfelder, Luo, Oldham and Horvath 2011)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from omicsgraph.measures.association import associations
from omicsgraph.measures.scaling import varies
from omicsgraph.modules.colours import colour
from omicsgraph.wgcna.adjacency import Adjacency

LEAST_GENES = 5

_MOST_GENES, _NULL_POOL = 1000, 3000  # of a module, and of those that the null draws from
_POWER_STEPS = 20
_COLUMNS = ["module", "colour", "genes", "shared", "correlation", "null_correlation"]
_COLUMNS += ["z_density", "z_connectivity", "z_summary", "p"]


class _Profile(NamedTuple):
    """Of one set of genes in one cohort."""

    pairs: np.ndarray  # their correlations, with 0 on the diagonal
    kme: np.ndarray
    connectivity: np.ndarray


def preservation_table(
    adjacency: Adjacency,
    labels: np.ndarray,
    genes: np.ndarray,
    measure: str,
    *,
    permutations: int,
    seed: int,
) -> pd.DataFrame:
    """`genes` is the new cohort, [the network's genes, patients], NaN where it lacks one."""
    rng, is_there = np.random.default_rng(seed), varies(genes)

    def drawn(among: np.ndarray, most: int) -> np.ndarray:
        return np.sort(rng.permutation(np.flatnonzero(among))[:most])

    def in_new_cohort(rows: np.ndarray) -> np.ndarray:
        own = genes[rows]
        upper = np.triu(associations(measure, own, own), 1).astype(np.float32)
        return upper + upper.T

    pool, rows = in_new_cohort(drawn(is_there, _NULL_POOL)), []
    for module in range(1, labels.max() + 1):
        is_member = labels == module
        rows.append([module, colour(module), is_member.sum(), (is_member & is_there).sum()])
        if len(members := drawn(is_member & is_there, _MOST_GENES)) < LEAST_GENES:
            continue
        pairs = adjacency.chunks.among(members)
        np.fill_diagonal(pairs, 0)
        reference = _profile(pairs, adjacency, np.ones(len(members), np.float32))
        found = _statistics(reference, in_new_cohort(members), adjacency)
        draws = (rng.permutation(len(pool))[: len(members)] for _ in range(permutations))
        null = np.array([_statistics(reference, pool[one][:, one], adjacency) for one in draws])
        z = (found - null.mean(axis=0)) / np.maximum(null.std(axis=0, ddof=1), 1e-6)
        density, connectivity = np.median(z[:4]), np.median(z[4:])
        p = (1 + (null[:, 0] >= found[0]).sum()) / (1 + permutations)
        rows[-1] += [found[0], null[:, 0].mean(), density, connectivity]
        rows[-1] += [(density + connectivity) / 2, p]
    return pd.DataFrame([dict(zip(_COLUMNS, row, strict=False)) for row in rows], columns=_COLUMNS)


def _profile(pairs: np.ndarray, adjacency: Adjacency, start: np.ndarray) -> _Profile:
    """The memberships are the leading eigenvector of the correlations, times its value's root."""
    vector = start
    for _ in range(_POWER_STEPS):
        vector = pairs @ vector + vector
        vector /= (value := max(float(np.linalg.norm(vector)), 1e-30))
    weights = adjacency.of_associations(pairs)
    return _Profile(pairs, vector * np.sqrt(value), weights.sum(axis=1) - weights.diagonal())


def _statistics(reference: _Profile, pairs: np.ndarray, adjacency: Adjacency) -> np.ndarray:
    """Four of density, and three of the pattern of connectivity."""
    new, others = _profile(pairs, adjacency, reference.kme), len(pairs) - 1
    return np.array(
        [
            np.vdot(np.sign(reference.pairs), pairs) / (len(pairs) * others),
            new.connectivity.mean() / others,
            (new.kme**2).mean(),
            (np.sign(reference.kme) * new.kme).mean(),
            _correlation(reference.connectivity, new.connectivity),
            _correlation(reference.kme, new.kme),
            _correlation(_off_diagonal(reference.pairs), _off_diagonal(pairs)),
        ]
    )


def _off_diagonal(square: np.ndarray) -> np.ndarray:
    return square.ravel()[1:].reshape(len(square) - 1, -1)[:, :-1]


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(), other - other.mean()
    return np.vdot(one, other) / max(np.linalg.norm(one) * np.linalg.norm(other), 1e-30)
