"""How each gene by itself goes with an outcome."""

from typing import NamedTuple

import numpy as np

_NEWTON_STEPS = 12  # for every gene, with no test of convergence
_LARGEST_STEP = 0.5  # of a log hazard ratio per SD
# These keep a constant gene from dividing by zero.
_LEAST_VARIANCE = 1e-12
_LEAST_CURVATURE = 1e-9


class Effects(NamedTuple):
    direction: np.ndarray  # of each gene, in words
    effect: np.ndarray  # of each gene
    measure: str  # what the effects are


def cohens_d(is_member: np.ndarray, z: np.ndarray) -> np.ndarray:
    """For each gene of [patients, genes], of the members against the rest."""
    members = z[is_member]
    rest = z[~is_member]
    squares = len(members) * members.var(axis=0) + len(rest) * rest.var(axis=0)
    pooled_variance = squares / (len(z) - 2)
    difference = members.mean(axis=0) - rest.mean(axis=0)
    return difference / np.sqrt(pooled_variance.clip(_LEAST_VARIANCE))


def cox_coefficients(labels: np.ndarray, z: np.ndarray) -> np.ndarray:
    """A Cox model for each gene, all fitted at once, with Breslow's handling of ties."""
    latest_first = np.argsort(-labels[:, 0])
    z = z[latest_first]
    times, is_event = labels[latest_first].T
    events = np.flatnonzero(is_event)
    last_at_risk = np.searchsorted(-times, -times[events], side="right") - 1

    def sum_at_risk(terms: np.ndarray) -> np.ndarray:
        return terms.cumsum(axis=0)[last_at_risk]

    coefficients = np.zeros(z.shape[1])
    for _ in range(_NEWTON_STEPS):
        hazards = np.exp(z * coefficients)
        total = sum_at_risk(hazards)
        mean = sum_at_risk(hazards * z) / total
        mean_square = sum_at_risk(hazards * z**2) / total
        slope = (z[events] - mean).sum(axis=0)
        curvature = (mean_square - mean**2).sum(axis=0)
        step = slope / curvature.clip(_LEAST_CURVATURE)
        coefficients += np.clip(step, -_LARGEST_STEP, _LARGEST_STEP)
    return coefficients
