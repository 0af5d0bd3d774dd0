"""Features that a graph makes of z-scores, and the choice of those that carry signal.

With Â = D^-1/2 A D^-1/2, a gene's neighbourhood is (Â z)_i and its product z_i (Â z)_i.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from omicsbench.core.task import Task
from omicsbench.models.data import TrainingData
from omicsbench.models.linear.leaving_out import rows_by_group


def _neighbourhoods(z: np.ndarray, a: sparse.csr_array) -> np.ndarray:
    return z @ a


def _products(z: np.ndarray, a: sparse.csr_array) -> np.ndarray:
    return z * (z @ a)


def _regions(z: np.ndarray, a: sparse.csr_array) -> np.ndarray:
    """Products summed over each gene's surroundings, which stand in for modules."""
    summed = _products(z, a)
    for _ in range(_REGION_HOPS):
        summed = summed + summed @ a
    return summed


def _pooled(z: np.ndarray, a: sparse.csr_array) -> np.ndarray:
    around = z @ a
    return np.c_[(z * around).sum(axis=1), (around**2).sum(axis=1)]


BLOCKS: dict[str, Callable[[np.ndarray, sparse.csr_array], np.ndarray]] = {
    "neighbourhoods": _neighbourhoods,
    "pooled": _pooled,
    "regions": _regions,
    "products": _products,
}

_REGION_HOPS = 4
_WEIGHTS = (0.3, 1.0, 3.0)  # a block's overall spread, over that of the genes
_PENALTIES = np.logspace(-2, 2, 9)
_LEAST_EVIDENCE = 3.0  # standard errors: about 0.05 over all blocks and weights
_CONFIRMATION, _LEAST_GAIN = 2.0, 1e-3
_MOST_PATIENTS = 600


class Block(NamedTuple):
    name: str
    centre: np.ndarray
    scale: np.ndarray

    def of(self, z: np.ndarray, a: sparse.csr_array) -> np.ndarray:
        return (BLOCKS[self.name](z, a) - self.centre) * self.scale


class Targets(NamedTuple):
    """What the ridge model that screens the blocks predicts."""

    values: np.ndarray  # [patients, any]
    weights: np.ndarray  # of the patients
    limits: tuple[float, float]  # of a prediction

    @classmethod
    def of(cls, task: Task, labels: np.ndarray) -> "Targets":
        values = task.targets(labels)
        if not task.classes:
            # With the spread of a class's indicator, which `_LEAST_GAIN` is set for.
            values = (values - values.mean()) / values.std() / 2
            return cls(values, np.ones(len(labels)), (-np.inf, np.inf))
        values = values[:, values.any(axis=0)]
        return cls(values, (values / values.mean(axis=0)).mean(axis=1), (0, 1))


def choose_blocks(data: TrainingData, a: sparse.csr_array) -> list[Block]:
    """Add the best block while that clearly lowers a ridge model's error on unseen patients."""
    if not a.nnz:
        return []
    trained, (values, labels) = len(data.training.labels), data.with_validation
    values = values[:, : data.features.omics].astype(np.float64)
    rows = np.random.default_rng(0).permutation(trained)[:_MOST_PATIENTS]
    seen = np.r_[rows, trained : len(labels)]
    z, targets = values[seen], Targets.of(data.task, labels[seen])
    groups = np.arange(len(seen)) if data.groups is None else data.groups[seen]
    judged = rows_by_group(np.arange(len(rows)), groups)

    def gram_of(values: np.ndarray) -> np.ndarray:
        return values @ values[: len(rows)].T

    names = BLOCKS if data.blocks is None else data.blocks
    candidates = {name: _standardised(name, values[:trained], a) for name in names}
    grams = {name: gram_of(block.of(z, a)) for name, block in candidates.items()}
    gram, chosen = gram_of(z), []
    errors = _errors(gram, targets, judged)
    while grams:
        clear = {}
        for name, weight in product(grams, _WEIGHTS):
            tried = _errors(gram + weight**2 * grams[name], targets, judged)
            if _is_clear(errors - tried, groups, len(rows), linear=name == "neighbourhoods"):
                clear[name, weight] = tried
        if not clear:
            break
        name, weight = min(clear, key=lambda key: clear[key].mean())
        chosen.append(candidates[name]._replace(scale=weight * candidates[name].scale))
        gram, errors = gram + weight**2 * grams.pop(name), clear[name, weight]
    return chosen


def _is_clear(gains: np.ndarray, groups: np.ndarray, trained: int, *, linear: bool) -> bool:
    def exceeds(first: int, errors: float) -> bool:
        part = gains[first:]
        # A group's samples are one piece of evidence.
        error = np.linalg.norm(np.bincount(groups[first:], part - part.mean())) / len(part)
        return bool(part.mean() > max(errors * float(error), _LEAST_GAIN))

    # Genes that were selected by the training labels all lean their way by chance, and averages
    # of them more so. Only validation patients can tell that from signal.
    confirmed = not linear or len(gains) == trained or exceeds(trained, _CONFIRMATION)
    return confirmed and exceeds(0, _LEAST_EVIDENCE)


def _standardised(name: str, z: np.ndarray, a: sparse.csr_array) -> Block:
    values = BLOCKS[name](z, a)
    sd = values.std(axis=0)
    varies = sd > 1e-9
    spread = np.sqrt(z.shape[1] / max(varies.sum(), 1))
    return Block(name, values.mean(axis=0), np.where(varies, spread / np.maximum(sd, 1e-9), 0))


def _errors(gram: np.ndarray, targets: Targets, judged: list[np.ndarray]) -> np.ndarray:
    """Weighted squared errors: of training patients with their group left out, then of the others.

    `gram` has a row per patient and a column per training patient. Those come first.
    """
    trained, (truth, balance, limits) = gram.shape[1], targets
    root = np.sqrt(balance[:trained])
    # The constant is an intercept that is hardly penalised.
    weighted = (gram / max(np.trace(gram) / trained, 1e-12) + 100) * root
    values, vectors = np.linalg.eigh(root[:, None] * weighted[:trained])
    projected = vectors.T @ (root[:, None] * truth[:trained])
    by_group = [(rows, vectors[rows]) for rows in judged]
    errors = []
    for penalty in _PENALTIES:
        inverse = 1 / (values + penalty)
        dual = vectors @ (inverse[:, None] * projected)
        residuals = np.empty_like(dual)
        for rows, own in by_group:
            residuals[rows] = np.linalg.solve((own * inverse) @ own.transpose(0, 2, 1), dual[rows])
        left_out = truth[:trained] - residuals / root[:, None]
        predicted = np.r_[left_out, weighted[trained:] @ dual].clip(*limits)
        errors.append(balance * ((truth - predicted) ** 2).sum(axis=1))
    return min(errors, key=lambda scores: scores[:trained].mean())
