"""Drops the genes that are too often missing, or do not vary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from omicsbench.core.layer import Layer
from omicsbench.steps.step import PreparationRules, Step


@dataclass(frozen=True, eq=False)
class GeneFilter(Step):
    genes: Sequence[str]  # that are kept

    stored_as, stored_keys = "filter", ("genes",)

    @classmethod
    def fit(cls, training: Layer, rules: PreparationRules) -> Self:
        usable = varying(training.values) & ~too_sparse(training.values, rules)
        return cls(training.genes).for_genes(np.flatnonzero(usable))

    def transform(self, layer: Layer) -> Layer:
        return layer.take(self.genes)

    def for_genes(self, positions: np.ndarray) -> Self:
        return replace(self, genes=[self.genes[position] for position in positions])


def varying(training: np.ndarray) -> np.ndarray:
    """Whether each column of `training` [patients, genes] takes two or more values."""
    return np.fmax.reduce(training) > np.fmin.reduce(training)


def too_sparse(training: np.ndarray, rules: PreparationRules) -> np.ndarray:
    return np.isnan(training).mean(axis=0) > rules.max_missing
