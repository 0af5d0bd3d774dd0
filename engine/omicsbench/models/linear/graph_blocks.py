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

_REGION_HOPS = 4  # how far a gene's region reaches
_WEIGHTS = (0.3, 1.0, 3.0)  # a block's overall spread, over that of the genes
_LEAST_SD = 1e-9  # a feature that varies less is constant, and is set to 0

# The ridge model that screens the blocks.
_MOST_PATIENTS = 600  # of the training patients; its time grows with the cube of their number
_PENALTIES = np.logspace(-2, 2, 9)  # over a patient's mean sum of squares
_LEAST_SUM_OF_SQUARES = 1e-12  # keeps the division by that finite
_INTERCEPT_KERNEL = 100  # added to the kernel, it is an intercept that is hardly penalised

# What a block must gain.
_LEAST_EVIDENCE = 3.0  # standard errors: about 0.05 over all blocks and weights
_LEAST_CONFIRMATION = 2.0  # standard errors on the validation patients alone, if it is linear
_LEAST_GAIN = 1e-3  # in mean squared error, however small the standard error is


def _neighbourhoods(z: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    return z @ adjacency


def _products(z: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    return z * (z @ adjacency)


def _regions(z: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    """Products summed over each gene's surroundings, which stand in for modules."""
    summed = _products(z, adjacency)
    for _ in range(_REGION_HOPS):
        summed = summed + summed @ adjacency
    return summed


def _pooled(z: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
    neighbourhoods = z @ adjacency
    sum_of_products = (z * neighbourhoods).sum(axis=1)
    sum_of_squares = (neighbourhoods**2).sum(axis=1)
    return np.c_[sum_of_products, sum_of_squares]


BLOCKS: dict[str, Callable[[np.ndarray, sparse.csr_array], np.ndarray]] = {
    "neighbourhoods": _neighbourhoods,
    "pooled": _pooled,
    "regions": _regions,
    "products": _products,
}


class Block(NamedTuple):
    name: str
    centre: np.ndarray
    scale: np.ndarray

    def of(self, z: np.ndarray, adjacency: sparse.csr_array) -> np.ndarray:
        return (BLOCKS[self.name](z, adjacency) - self.centre) * self.scale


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
            return cls(values, weights=np.ones(len(labels)), limits=(-np.inf, np.inf))
        indicators = values[:, values.any(axis=0)]
        class_shares = indicators.mean(axis=0)
        balancing_weights = (indicators / class_shares).mean(axis=1)
        return cls(indicators, weights=balancing_weights, limits=(0, 1))


def choose_blocks(data: TrainingData, adjacency: sparse.csr_array) -> list[Block]:
    """Add the best block while that clearly lowers a ridge model's error on unseen patients."""
    if not adjacency.nnz:
        return []
    values, labels = data.with_validation
    values = values[:, : data.features.omics].astype(np.float64)
    training_size = len(data.training.labels)

    # The screen sees a sample of the training patients, followed by all validation patients.
    sampled_rows = np.random.default_rng(0).permutation(training_size)[:_MOST_PATIENTS]
    sample_size = len(sampled_rows)
    rows = np.r_[sampled_rows, training_size : len(labels)]
    z = values[rows]
    targets = Targets.of(data.task, labels[rows])
    groups = np.arange(len(rows)) if data.groups is None else data.groups[rows]
    judged = rows_by_group(np.arange(sample_size), groups)

    def gram_of(features: np.ndarray) -> np.ndarray:
        return features @ features[:sample_size].T

    names = BLOCKS if data.blocks is None else data.blocks
    candidates = {name: _standardised(name, values[:training_size], adjacency) for name in names}
    unused_grams = {name: gram_of(block.of(z, adjacency)) for name, block in candidates.items()}
    gram = gram_of(z)
    errors = _errors(gram, targets, judged)
    chosen = []
    while unused_grams:
        improved_errors = {}
        for name, weight in product(unused_grams, _WEIGHTS):
            new_errors = _errors(gram + weight**2 * unused_grams[name], targets, judged)
            is_linear = name == "neighbourhoods"
            if _is_clear(errors - new_errors, groups, sample_size, linear=is_linear):
                improved_errors[name, weight] = new_errors
        if not improved_errors:
            break
        name, weight = min(improved_errors, key=lambda key: improved_errors[key].mean())
        block = candidates[name]
        chosen.append(block._replace(scale=weight * block.scale))
        gram = gram + weight**2 * unused_grams.pop(name)
        errors = improved_errors[name, weight]
    return chosen


def _is_clear(gains: np.ndarray, groups: np.ndarray, training_size: int, *, linear: bool) -> bool:
    """`gains` has each patient's fall in error. The training patients come first."""
    # Genes that were selected by the training labels all lean their way by chance, and averages
    # of them more so. Only validation patients can tell that from signal.
    if linear and len(gains) > training_size:
        validation = slice(training_size, None)
        if not _exceeds(gains[validation], groups[validation], _LEAST_CONFIRMATION):
            return False
    return _exceeds(gains, groups, _LEAST_EVIDENCE)


def _exceeds(gains: np.ndarray, groups: np.ndarray, standard_errors: float) -> bool:
    """Whether the mean gain is so far above 0. A group's samples are one piece of evidence."""
    mean_gain = gains.mean()
    group_deviations = np.bincount(groups, weights=gains - mean_gain)
    standard_error = float(np.linalg.norm(group_deviations) / len(gains))
    return bool(mean_gain > max(standard_errors * standard_error, _LEAST_GAIN))


def _standardised(name: str, z: np.ndarray, adjacency: sparse.csr_array) -> Block:
    """Scaled so that its features together have the variance that the genes have together."""
    values = BLOCKS[name](z, adjacency)
    sd = values.std(axis=0)
    varies = sd > _LEAST_SD
    target_sd = np.sqrt(z.shape[1] / max(varies.sum(), 1))
    scale = np.where(varies, target_sd / np.maximum(sd, _LEAST_SD), 0)
    return Block(name, centre=values.mean(axis=0), scale=scale)


def _errors(gram: np.ndarray, targets: Targets, judged: list[np.ndarray]) -> np.ndarray:
    """Weighted squared errors: of training patients with their group left out, then of the others.

    `gram` has a row per patient and a column per training patient. Those come first. The errors are
    those of kernel ridge regression, at the penalty that is best for the training patients.
    """
    training_size = gram.shape[1]
    training_targets = targets.values[:training_size]
    root_weights = np.sqrt(targets.weights[:training_size])
    mean_sum_of_squares = max(np.trace(gram) / training_size, _LEAST_SUM_OF_SQUARES)
    kernel = (gram / mean_sum_of_squares + _INTERCEPT_KERNEL) * root_weights
    eigenvalues, eigenvectors = np.linalg.eigh(root_weights[:, None] * kernel[:training_size])
    projected_targets = eigenvectors.T @ (root_weights[:, None] * training_targets)
    eigenvectors_by_group = [(rows, eigenvectors[rows]) for rows in judged]

    errors_by_penalty = []
    for penalty in _PENALTIES:
        inverse_eigenvalues = 1 / (eigenvalues + penalty)
        dual_coef = eigenvectors @ (inverse_eigenvalues[:, None] * projected_targets)
        residuals = np.empty_like(dual_coef)
        for rows, vectors in eigenvectors_by_group:
            # Each group's diagonal block of the inverse of the penalised kernel.
            inverse_blocks = (vectors * inverse_eigenvalues) @ vectors.transpose(0, 2, 1)
            residuals[rows] = np.linalg.solve(inverse_blocks, dual_coef[rows])
        left_out_predictions = training_targets - residuals / root_weights[:, None]
        validation_predictions = kernel[training_size:] @ dual_coef
        predictions = np.r_[left_out_predictions, validation_predictions].clip(*targets.limits)
        squared_errors = ((targets.values - predictions) ** 2).sum(axis=1)
        errors_by_penalty.append(targets.weights * squared_errors)
    return min(errors_by_penalty, key=lambda errors: errors[:training_size].mean())
