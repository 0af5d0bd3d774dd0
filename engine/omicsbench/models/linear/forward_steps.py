"""Adds terms to a linear model one at a time, each only past a Bonferroni bar."""

import numpy as np
from scipy.stats import norm

from omicsbench.core.estimate import ALPHA

_MOST_TERMS = 5  # they are not shrunk, so each costs a small cohort a degree of freedom
# A term that those before it leave less of, in its sum of squares, repeats them.
_LEAST_SHARE_LEFT = 1e-6


def forward_steps(
    terms: np.ndarray, targets: np.ndarray, groups: np.ndarray, shares: np.ndarray
) -> list[int]:
    """The positions of the terms that are taken, by a score test in which a group counts once.

    `terms` and `targets` have a row per patient, and are what the model leaves of them. `shares`
    divide among the terms the risk of taking any in vain.
    """
    bars = norm.isf(ALPHA * shares / targets.shape[1] / 2)
    _, numbers = np.unique(groups, return_inverse=True)
    first_squares = (terms**2).sum(axis=0)
    taken: list[int] = []
    while len(taken) < _MOST_TERMS:
        evidence = np.max([_evidence(terms, target, numbers) for target in targets.T], axis=0)
        is_new = (terms**2).sum(axis=0) > _LEAST_SHARE_LEFT * first_squares
        excess = np.where(is_new, evidence - bars, -np.inf)
        best = int(excess.argmax())
        if not excess[best] > 0:
            break
        taken.append(best)
        direction = terms[:, best] / np.linalg.norm(terms[:, best])
        terms = terms - np.outer(direction, direction @ terms)
        targets = targets - np.outer(direction, direction @ targets)
    return taken


def _evidence(terms: np.ndarray, target: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each term's score over its standard error, which is the sandwich's and so assumes little."""
    by_group = np.zeros((groups.max() + 1, terms.shape[1]))
    np.add.at(by_group, groups, terms * target[:, None])
    errors = np.linalg.norm(by_group - by_group.mean(axis=0), axis=0)
    return np.abs(by_group.sum(axis=0)) / np.where(errors > 0, errors, np.inf)
